"""Writes requests for Anthropic's Messages API."""

from collections.abc import Sequence

from ..core.messages import Message, ToolSpec
from ..core.ports import Request
from .anthropic_replies import AnthropicDraft, tool_use
from .history import last_step, safe_content, safe_id
from .quirks import Quirk
from .wire import Json, Wire, cache_mark, to_json

_OUTPUT_TOKENS = 32_000
_OUTPUT_TOKENS_AT_TOP_EFFORT = 64_000
_LOOK_BACK = 20
"""The blocks before a cache mark in which Claude looks for an earlier one."""


class AnthropicMessages(Wire):
    path = "messages"
    optional = ("ttl", "cache_control", "eager_input_streaming", "display", "adaptive")
    draft = AnthropicDraft

    def parameters(self, request: Request, window: int) -> Json:
        limit = _OUTPUT_TOKENS_AT_TOP_EFFORT if self.effort in ("xhigh", "max") else _OUTPUT_TOKENS
        parameters: Json = {"max_tokens": min(limit, window // 3)}
        if self.effort == "none":
            parameters["thinking"] = {"type": "disabled"}
        elif self.effort or Quirk.HIDES_THINKING in self.quirks:
            if "adaptive" not in self.declined:
                shown = {} if "display" in self.declined else {"display": "summarized"}
                parameters["thinking"] = {"type": "adaptive"} | shown
            if self.effort:
                parameters["output_config"] = {"effort": self.effort}
        mark = cache_mark(request, self.declined)
        if request.system.strip():
            parameters["system"] = [{"type": "text", "text": request.system} | mark]
        return parameters if Quirk.NO_AUTOMATIC_CACHE in self.quirks else parameters | mark

    def tool(self, tool: ToolSpec) -> Json:
        # Otherwise the server is silent until a whole argument is written, which looks like a stall.
        eager = {} if "eager_input_streaming" in self.declined else {"eager_input_streaming": True}
        return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters} | eager

    def arrange(self, request: Request, encoded: list[bytes]) -> list[bytes]:
        """All results for one reply go into one user message."""
        if mark := cache_mark(request, self.declined):
            for position in self._to_mark(request.messages):
                encoded[position] = _marked(request.messages[position], encoded[position], mark)
        entries: list[bytes] = []
        results: list[bytes] = []
        for message, data in zip(request.messages, encoded, strict=True):
            if message.role == "tool":
                results.append(data)
                continue
            if results:
                entries.append(_user_message(results))
                results = []
            entries.append(data)
        return [*entries, _user_message(results)] if results else entries

    def _to_mark(self, messages: Sequence[Message]) -> list[int]:
        """The messages that need a cache mark of their own."""
        positions = [len(messages) - 1] if Quirk.NO_AUTOMATIC_CACHE in self.quirks else []
        step = last_step(messages)
        # After a large step, the end of the last request is out of sight of the mark that ends this one.
        if len(step) < len(messages) and sum(map(_most_blocks, step)) >= _LOOK_BACK:
            positions.append(len(messages) - len(step) - 1)
        return [position for position in positions if messages[position].role != "assistant"]

    def replay(self, blocks: list[Json]) -> list[Json]:
        return [{"role": "assistant", "content": blocks}]

    def items(self, message: Message) -> list[Json]:
        if message.role == "assistant":
            said = [{"type": "text", "text": message.content}] if message.content.strip() else []
            return self.replay([*said, *map(tool_use, message.calls)])
        images = [
            {"type": "image", "source": {"type": "base64", "media_type": i.media_type, "data": i.data}}
            for i in message.images
        ]
        blocks = [*images, {"type": "text", "text": safe_content(message)}]
        if message.role == "user":
            return [{"role": "user", "content": blocks}]
        content = blocks if images else safe_content(message)
        result: Json = {"type": "tool_result", "tool_use_id": safe_id(message.call_id), "content": content}
        return [result if message.outcome == "ok" else result | {"is_error": True}]


def _most_blocks(message: Message) -> int:
    return len(message.native.blocks) if message.native else 1 + len(message.calls) + len(message.images)


def _marked(message: Message, encoded: bytes, mark: Json) -> bytes:
    """The encoding with `mark` among the fields of its last block."""
    ending = b"}" if message.role == "tool" else b"}]}"
    return b"%b,%b%b" % (encoded.removesuffix(ending), to_json(mark)[1:-1], ending)


def _user_message(blocks: list[bytes]) -> bytes:
    return b'{"role":"user","content":[%b]}' % b",".join(blocks)
