"""OpenAI-compatible chat, as Ollama, llama.cpp, vLLM, OpenRouter and others speak it."""

import json

from ..core.events import Sink
from ..core.messages import Message, ToolCall, ToolSpec
from ..core.ports import Request
from .draft import Finish, PartialCall, PartialReply, joined, openai_usage
from .failures import from_event
from .history import safe_arguments, safe_content, safe_id, safe_name
from .wire import Json, Wire, data_url, to_json

_FINISHES: dict[str, Finish] = {"length": "length", "model_length": "length", "content_filter": "refusal"}
_REASONING_FIELDS = ("reasoning_content", "reasoning")


class ChatDraft(PartialReply):
    def __init__(self, emit: Sink) -> None:
        super().__init__(emit)
        self._refused = False
        self._reasoning: dict[str, list[str]] = {}
        self._details: list[Json] = []
        self._position_by_index: dict[int | None, int] = {}
        self._extras: dict[int, Json] = {}

    def read(self, event: Json) -> None:
        if event.get("error") or event.get("object") == "error":
            raise from_event(event.get("error") or event)
        if usage := event.get("usage"):
            self.usage = openai_usage(
                usage.get("prompt_tokens"), usage.get("prompt_tokens_details"), usage.get("completion_tokens")
            )
            if isinstance(cost := usage.get("cost"), int | float):
                self.usage.cost = cost
        for choice in event.get("choices") or ():
            self._read_delta(choice.get("delta") or {})
            if reason := choice.get("finish_reason"):
                if reason in ("error", "abort", "insufficient_system_resource"):
                    raise from_event(choice.get("error") or f"the reply ended with {reason}")
                self.finish = "refusal" if self._refused else _FINISHES.get(reason, "done")

    def _read_delta(self, delta: Json) -> None:
        for name in _REASONING_FIELDS:
            if thought := delta.get(name):
                self.think(thought)
                self._reasoning.setdefault(name, []).append(thought)
                break
        for detail in delta.get("reasoning_details") or ():
            self._read_detail(detail)
        content = delta.get("content")
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        self.say(content or "")
        if refusal := delta.get("refusal"):
            self._refused = True
            self.say(refusal)
        for part in delta.get("tool_calls") or ():
            self._read_call(part)

    def _read_detail(self, detail: Json) -> None:
        """OpenRouter streams a signed reasoning block in pieces, and wants it back whole."""
        last = self._details[-1] if self._details else {}
        name = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
        if name and all(last.get(key) == detail.get(key) for key in ("type", "index")):
            text = (last.get(name) or "") + (detail.get(name) or "")
            last |= {key: value for key, value in detail.items() if value} | {name: text}
        else:
            self._details.append(detail)

    def _read_call(self, part: Json) -> None:
        index, call_id, function = part.get("index"), part.get("id") or "", part.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments") or ""
        position = self._position_by_index.get(index)
        if position is None or (name and _is_another_call(self.calls[position], call_id, arguments)):
            position = self._position_by_index[index] = len(self.calls)
            self.calls.append(PartialCall())
        call = self.calls[position]
        call.id, call.name = call.id or call_id, call.name or name
        call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        if extra := part.get("extra_content"):
            self._extras[position] = extra

    def native_blocks(self, text: str, calls: tuple[ToolCall, ...]) -> list[Json]:
        if not (self._reasoning or self._details or self._extras):
            return []
        item: Json = _assistant(text, calls) | {
            name: joined(pieces) for name, pieces in self._reasoning.items()
        }
        if self._details:
            item["reasoning_details"] = self._details
        for position, extra in self._extras.items():
            item["tool_calls"][position]["extra_content"] = extra
        return [item]


def _is_another_call(current: PartialCall, call_id: str, arguments: object) -> bool:
    """Some servers give all calls one index, or none; others repeat a call's name in each of its pieces."""
    if not current.name:
        return False
    if call_id and call_id != current.id:
        return True
    try:
        json.loads("".join(current.arguments))
    except ValueError:
        return False
    return bool(arguments) or not call_id


class ChatCompletions(Wire):
    path = "chat/completions"
    optional = ("stream_options", "cache_control")
    draft = ChatDraft

    def parameters(self, request: Request, window: int) -> Json:
        parameters: Json = {"stream_options": {"include_usage": True}}
        if self.choice.effort:
            parameters["reasoning_effort"] = self.choice.effort
        # Through a gateway, Claude caches only when asked to.
        if request.tools and self.choice.model.startswith("anthropic/"):
            parameters["cache_control"] = {"type": "ephemeral"}
        return parameters

    def tool(self, tool: ToolSpec) -> Json:
        function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        return {"type": "function", "function": function}

    def arrange(self, request: Request, encoded: list[bytes]) -> list[bytes]:
        if request.system.strip():
            encoded.insert(0, to_json({"role": "system", "content": request.system}))
        return encoded

    def items(self, message: Message) -> list[Json]:
        if message.role == "assistant":
            return [_assistant(message.content, message.calls)]
        text = safe_content(message)
        if message.role == "tool":
            return [{"role": "tool", "tool_call_id": safe_id(message.call_id), "content": text}]
        images = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in message.images]
        return [{"role": "user", "content": [*images, {"type": "text", "text": text}] if images else text}]


def _assistant(text: str, calls: tuple[ToolCall, ...]) -> Json:
    item: Json = {"role": "assistant", "content": text if text.strip() else None}
    if calls:
        item["tool_calls"] = [
            {
                "id": safe_id(call.id),
                "type": "function",
                "function": {"name": safe_name(call), "arguments": safe_arguments(call)},
            }
            for call in calls
        ]
    return item
