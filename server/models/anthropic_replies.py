"""Reads a streamed reply of Anthropic's Messages API."""

import json

from ..core.events import Sink
from ..core.messages import ToolCall
from .draft import Finish, PartialCall, PartialReply, joined
from .failures import AttemptError, Kind, from_event
from .history import safe_id, safe_input, safe_name
from .wire import Json

_THINKING = ("thinking", "redacted_thinking")
_OUT_OF_WINDOW = "model_context_window_exceeded"
_FINISHES: dict[str, Finish] = {"max_tokens": "length", _OUT_OF_WINDOW: "length", "refusal": "refusal"}
_USAGE_FIELDS = {
    "input_tokens": "input_tokens",
    "cache_read_input_tokens": "cache_read_tokens",
    "cache_creation_input_tokens": "cache_write_tokens",
    "output_tokens": "output_tokens",
}


class AnthropicDraft(PartialReply):
    def __init__(self, emit: Sink) -> None:
        super().__init__(emit)
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[int, list[str]] = {}
        self._parted = False
        """A progress note is a thinking block of its own, and is shown as a paragraph of its own."""

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                self._extend(event["index"], event["delta"])
            case "content_block_start":
                self._open(event["index"], event["content_block"])
            case "message_start":
                self._count(event["message"].get("usage") or {})
            case "message_delta":
                self._count(event.get("usage") or {})
                self._end(event["delta"])
            case "message_stop":
                self.finish = self.finish or "done"
            case kind if kind == "error" or event.get("error"):
                raise from_event(event.get("error") or event)

    def _open(self, index: int, block: Json) -> None:
        self._blocks[index] = block
        pieces = self._pieces[index] = []
        if block["type"] == "tool_use":
            if block.get("input"):
                pieces.append(json.dumps(block["input"]))
            self.calls.append(PartialCall(block.get("id") or "", block["name"], pieces))
        elif block["type"] in ("text", "thinking"):
            kind = block["type"]
            self._parted = kind == "thinking" and bool(self._thought)
            self._extend(index, {"type": f"{kind}_delta", kind: block.get(kind) or ""})

    def _extend(self, index: int, delta: Json) -> None:
        match delta["type"]:
            case "text_delta":
                self.say(delta["text"])
                self._pieces[index].append(delta["text"] or "")
            case "thinking_delta":
                if self._parted and delta["thinking"]:
                    self._parted = False
                    self.think("\n\n")
                self.think(delta["thinking"])
                self._pieces[index].append(delta["thinking"] or "")
            case "input_json_delta":
                self._pieces[index].append(str(delta["partial_json"] or ""))
            case "signature_delta":
                self._blocks[index]["signature"] = delta["signature"]

    def _count(self, usage: Json) -> None:
        for theirs, ours in _USAGE_FIELDS.items():
            if usage.get(theirs):
                setattr(self.usage, ours, int(usage[theirs]))
        if hourly := (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens"):
            self.hourly_writes = int(hourly)

    def _end(self, delta: Json) -> None:
        reason = delta.get("stop_reason")
        if reason == _OUT_OF_WINDOW and not (self.text or self.calls):
            raise AttemptError(Kind.OVERFLOW)
        if reason == "refusal" and not self.text:
            self.say((delta.get("stop_details") or {}).get("explanation") or "")
        if reason:
            self.finish = _FINISHES.get(reason, "done")

    def native_blocks(self, text: str, calls: tuple[ToolCall, ...]) -> list[Json]:
        if not any(block["type"] in _THINKING for block in self._blocks.values()):
            return []
        remaining = iter(calls)
        blocks = []
        for index, block in self._blocks.items():
            kind, streamed = block["type"], joined(self._pieces[index])
            if kind == "tool_use":
                blocks.append(block | tool_use(next(remaining)))
            elif kind not in ("text", "thinking"):
                blocks.append(block)
            elif kind == "thinking" or streamed.strip():
                blocks.append(block | {kind: streamed})
        while blocks and blocks[-1]["type"] in _THINKING:
            blocks.pop()
        return blocks


def tool_use(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": safe_id(call.id), "name": safe_name(call), "input": safe_input(call)}
