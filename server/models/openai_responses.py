"""OpenAI's Responses API, with nothing stored on its side."""

import hashlib

from ..core.events import Sink
from ..core.messages import Message, ToolCall, ToolSpec
from ..core.ports import Request
from .draft import PartialCall, PartialReply, openai_usage
from .failures import from_event
from .history import safe_arguments, safe_content, safe_id, safe_name
from .images import data_url
from .quirks import Quirk
from .wire import Json, Wire


class ResponsesDraft(PartialReply):
    def __init__(self, emit: Sink) -> None:
        super().__init__(emit)
        self._items: list[Json] = []
        self._refused = False
        self._streamed_text = False
        self._open_call: PartialCall | None = None

    @property
    def started(self) -> bool:
        return super().started or self._open_call is not None

    @property
    def written(self) -> int:
        return super().written + sum(map(len, self._open_call.arguments if self._open_call else ()))

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self._streamed_text = True
                self.say(event["delta"])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self.think(event["delta"])
            case "response.reasoning_summary_part.done":
                self.think("\n\n")
            case "response.function_call_arguments.delta" if self._open_call:
                self._open_call.arguments.append(event["delta"])
            case "response.output_item.added":
                self._open(event["item"])
            case "response.output_item.done":
                self._close(event["item"])
            case "response.completed" | "response.incomplete":
                self._end(event["response"], event["type"] == "response.completed")
            case "response.failed":
                raise from_event(event["response"].get("error") or "the response failed")
            case kind if kind == "error" or event.get("error"):
                raise from_event(event.get("error") or event)

    def _open(self, item: Json) -> None:
        self.reasoning_unseen = item["type"] == "reasoning"
        if item["type"] == "function_call":
            self._open_call = PartialCall(item.get("call_id") or "", item.get("name") or "")
        elif item["type"] == "message" and self.text:
            self.say("\n\n")

    def _close(self, item: Json) -> None:
        """Only a finished item holds all of its encrypted reasoning."""
        self._items.append(item)
        if item["type"] == "function_call":
            self._open_call, arguments = None, str(item.get("arguments") or "")
            self.calls.append(PartialCall(item.get("call_id") or "", item["name"], [arguments]))
        elif item["type"] == "message":
            self._refused |= any(part["type"] == "refusal" for part in item["content"])
            if not self._streamed_text:
                self.say(_text(item))

    def _end(self, response: Json, completed: bool) -> None:
        for item in (response.get("output") or [])[len(self._items) :]:
            self._close(item)
        if self._open_call:
            self.calls.append(self._open_call)
            self._open_call = None
        usage = response.get("usage") or {}
        self.usage = openai_usage(
            usage.get("input_tokens"), usage.get("input_tokens_details"), usage.get("output_tokens")
        )
        reason = (response.get("incomplete_details") or {}).get("reason")
        if self._refused or reason == "content_filter":
            self.finish = "refusal"
        else:
            self.finish = "done" if completed and not reason else "length"

    def native_blocks(self, text: str, calls: tuple[ToolCall, ...]) -> list[Json]:
        if self._open_call or not any(
            item["type"] == "reasoning" or item.get("phase") for item in self._items
        ):
            return []
        remaining = iter(calls)
        blocks = []
        for item in self._items:
            if item["type"] == "function_call":
                blocks.append(item | _function_call(next(remaining)))
            elif item["type"] == "message":
                if _text(item).strip():
                    blocks.append(item)
            # A bare id would refer to a stored item, and nothing is stored.
            elif item.get("encrypted_content") or item.get("content"):
                blocks.append(item)
        while blocks and blocks[-1]["type"] == "reasoning":
            blocks.pop()
        return blocks


class OpenAIResponses(Wire):
    path = "responses"
    conversation_field = "input"
    optional = ("include", "prompt_cache_key", "reasoning.summary", "reasoning summaries")
    draft = ResponsesDraft

    def parameters(self, request: Request, window: int) -> Json:
        parameters: Json = {
            "store": False,
            "include": ["reasoning.encrypted_content"],
            # An imported session's id can be of any length, and can say more than the provider should know.
            "prompt_cache_key": hashlib.sha256(request.cache_key.encode(errors="replace")).hexdigest()[:32],
        }
        reasoning: Json = {"effort": self.effort} if self.effort else {}
        reasons = self.effort != "none" if self.effort else Quirk.HIDES_THINKING in self.quirks
        if reasons and not self.declined & {"reasoning.summary", "reasoning summaries"}:
            reasoning["summary"] = "auto"
        if reasoning:
            parameters["reasoning"] = reasoning
        if request.system.strip():
            parameters["instructions"] = request.system
        return parameters

    def tool(self, tool: ToolSpec) -> Json:
        # Strict mode, the default, would make every optional argument required.
        described = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        return {"type": "function", **described, "strict": False}

    def items(self, message: Message) -> list[Json]:
        if message.role == "assistant":
            said = {"type": "message", "role": "assistant", "content": message.content}
            return [*([said] if message.content.strip() else []), *map(_function_call, message.calls)]
        text = safe_content(message)
        images = [{"type": "input_image", "image_url": data_url(i), "detail": "auto"} for i in message.images]
        content = [*images, {"type": "input_text", "text": text}] if images else text
        if message.role == "tool":
            return [{"type": "function_call_output", "call_id": safe_id(message.call_id), "output": content}]
        return [{"type": "message", "role": "user", "content": content}]


def _function_call(call: ToolCall) -> Json:
    return {
        "type": "function_call",
        "call_id": safe_id(call.id),
        "name": safe_name(call),
        "arguments": safe_arguments(call),
    }


def _text(item: Json) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in item["content"])
