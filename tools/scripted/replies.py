"""What the scripted server sends, in each wire protocol."""

import base64
import json
import secrets
import struct
import zlib

from .requests import seal

_ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}


def stream_events(say, seen, prefix_digest):
    """The events that carry the content, and those that end the stream."""
    ids = say.ids or [f"call_{secrets.token_hex(8)}" for _ in say.calls]
    calls = [
        (call_id, name, arguments if isinstance(arguments, str) else json.dumps(arguments))
        for call_id, (name, arguments) in zip(ids, say.calls, strict=True)
    ]
    written = 1 + (len(say.text) + len(say.reasoning) + sum(len(call[2]) for call in calls)) // 4
    write = {"openai-compatible": _chat, "openai": _responses, "anthropic": _anthropic}[seen.protocol]
    return write(say, calls, seal(prefix_digest, say.reasoning), seen, written)


def encode_event(event):
    if event == "[DONE]":
        return b"data: [DONE]\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def encode_aws_event(event):
    """The event in the binary frame that Bedrock streams."""
    fields = {b":message-type": b"event", b":event-type": b"chunk"}
    head = b"".join(
        struct.pack(f">B{len(k)}sBH{len(v)}s", len(k), k, 7, len(v), v) for k, v in fields.items()
    )
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    prelude = struct.pack(">II", 16 + len(head) + len(payload), len(head))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def error_body(protocol, status, message, code=None):
    error = {"type": _ERROR_TYPES.get(status, "api_error"), "message": message or f"Scripted error {status}"}
    body = {"type": "error", "error": error} if protocol == "anthropic" else {"error": error | {"code": code}}
    return json.dumps(body).encode()


def overflow_body(protocol, tokens, window):
    message = {
        "anthropic": f"prompt is too long: {tokens} tokens > {window} maximum",
        "openai": "Your input exceeds the context window of this model. Please adjust your input.",
        "openai-compatible": f"This model's maximum context length is {window} tokens. "
        f"However, your messages resulted in {tokens} tokens.",
    }[protocol]
    return error_body(protocol, 400, message, "context_length_exceeded")


def _chat(say, calls, _signature, seen, written):
    def chunk(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {"id": "chatcmpl-1", "object": "chat.completion.chunk", "choices": [choice]}

    events = [chunk({"role": "assistant", "content": None})]
    events += [chunk({"reasoning_content": piece}) for piece in _pieces(say.reasoning)]
    events += [chunk({"content": piece}) for piece in _pieces(say.text)]
    for index, (call_id, name, arguments) in enumerate(calls):
        opening = {"id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
        parts = [opening, *({"function": {"arguments": piece}} for piece in _pieces(arguments))]
        events += [chunk({"tool_calls": [{"index": index} | part]}) for part in parts]
    if say.finish == "error":
        return events, [{"error": {"message": "Overloaded", "code": 503}}]
    reasons = {"done": "tool_calls" if calls else "stop", "length": "length", "refusal": "content_filter"}
    ending = [chunk({}, reasons[say.finish])]
    if seen.body.get("stream_options", {}).get("include_usage"):
        usage = {"prompt_tokens": seen.tokens, "completion_tokens": written}
        ending.append(
            {"choices": [], "usage": usage | {"prompt_tokens_details": {"cached_tokens": seen.cached}}}
        )
    return events, [*ending, "[DONE]"]


def _responses(say, calls, signature, seen, written):
    events, output = [{"type": "response.created", "response": {"status": "in_progress"}}], []

    def add(item, kind, text):
        item["id"] = f"{item['type']}_{secrets.token_hex(8)}"
        place = {"output_index": len(output)}
        opening = {"type": item["type"], "id": item["id"]}
        events.append({"type": "response.output_item.added", "item": opening} | place)
        events.extend({"type": f"response.{kind}.delta", "delta": piece} | place for piece in _pieces(text))
        events.append({"type": "response.output_item.done", "item": item} | place)
        output.append(item)

    if say.reasoning:
        summary = [{"type": "summary_text", "text": say.reasoning}]
        item = {"type": "reasoning", "summary": summary, "encrypted_content": signature}
        add(item, "reasoning_summary_text", say.reasoning)
    if say.text:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        item = {"type": "message", "role": "assistant", "status": "completed", "content": content}
        add(item | {"phase": "commentary" if calls else "final_answer"}, "output_text", say.text)
    for call_id, name, arguments in calls:
        item = {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}
        add(item, "function_call_arguments", arguments)
    usage = {"input_tokens": seen.tokens, "output_tokens": written, "total_tokens": seen.tokens + written}
    usage["input_tokens_details"] = {"cached_tokens": seen.cached, "cache_write_tokens": 0}
    status, more = {
        "done": ("completed", {}),
        "length": ("incomplete", {"incomplete_details": {"reason": "max_output_tokens"}}),
        "refusal": ("incomplete", {"incomplete_details": {"reason": "content_filter"}}),
        "error": ("failed", {"error": {"code": "server_error", "message": "Overloaded"}}),
    }[say.finish]
    response = {
        "id": f"resp_{secrets.token_hex(8)}",
        "status": status,
        "output": output,
        "usage": usage,
    } | more
    return events, [{"type": f"response.{status}", "response": response}]


def _anthropic(say, calls, signature, seen, written):
    usage = {"input_tokens": seen.tokens - seen.cached, "cache_read_input_tokens": seen.cached}
    if seen.cache_seconds:
        new, kind = usage["input_tokens"], "1h" if seen.cache_seconds == 3600 else "5m"
        usage |= {"input_tokens": 0, "cache_creation_input_tokens": new}
        usage["cache_creation"] = {f"ephemeral_{kind}_input_tokens": new}
    message = {"role": "assistant", "content": [], "usage": usage | {"output_tokens": 1}}
    events, blocks = [{"type": "message_start", "message": message}, {"type": "ping"}], []
    if say.reasoning:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in _pieces(say.reasoning)]
        deltas.append({"type": "signature_delta", "signature": signature})
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if say.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(say.text)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for call_id, name, arguments in calls:
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(arguments)]
        blocks.append(({"type": "tool_use", "id": call_id, "name": name, "input": {}}, deltas))
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    if say.finish == "error":
        return events, [{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}]
    reasons = {"done": "tool_use" if calls else "end_turn", "length": "max_tokens", "refusal": "refusal"}
    closing = {"delta": {"stop_reason": reasons[say.finish]}, "usage": {"output_tokens": written}}
    return events, [{"type": "message_delta"} | closing, {"type": "message_stop"}]


def _pieces(text):
    half = len(text) // 2
    return [piece for piece in (text[:half], text[half:]) if piece]
