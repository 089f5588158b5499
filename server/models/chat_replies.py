"""Reads a streamed reply of OpenAI-compatible chat."""

import json

from ..core.events import Sink
from ..core.messages import ToolCall
from .draft import Finish, PartialCall, PartialReply, joined, openai_usage
from .failures import from_event
from .history import safe_arguments, safe_id, safe_name
from .wire import Json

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
            self._count(usage)
        for choice in event.get("choices") or ():
            self._read_delta(choice.get("delta") or {})
            if reason := choice.get("finish_reason"):
                if reason in ("error", "abort", "insufficient_system_resource"):
                    raise from_event(choice.get("error") or f"the reply ended with {reason}")
                self.finish = "refusal" if self._refused else _FINISHES.get(reason, "done")

    def _count(self, usage: Json) -> None:
        prompt = int(usage.get("prompt_tokens") or 0)
        # Gemini counts its thinking in the total alone.
        output = max(int(usage.get("completion_tokens") or 0), int(usage.get("total_tokens") or 0) - prompt)
        self.usage = openai_usage(prompt, usage.get("prompt_tokens_details"), output)
        if isinstance(cost := usage.get("cost"), int | float):
            self.cost = cost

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
            for part in content:  # Mistral's form.
                self.think("".join(piece.get("text", "") for piece in part.get("thinking") or ()))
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
        item: Json = assistant_item(text, calls) | {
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


def assistant_item(text: str, calls: tuple[ToolCall, ...]) -> Json:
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
