"""What the three protocols share in reading a reply."""

import json
import secrets
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec.structs import replace

from ..core.events import Reasoning, Sink, Text
from ..core.messages import Message, Native, ToolCall, ToolSpec, Usage
from ..core.ports import Request
from ..core.text import encodable
from ..core.tokens import IMAGE_TOKENS
from .failures import AttemptError, Kind
from .history import safe_id
from .prices import Bill
from .text_calls import written_calls
from .think_tags import ThinkTags, after_unopened_thinking

Finish = Literal["done", "length", "refusal"]
_BYTES_PER_TOKEN = 4


@dataclass
class PartialCall:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class PartialReply(ABC):
    """A reply while it streams in."""

    def __init__(self, emit: Sink) -> None:
        self._emit = emit
        self._thought = 0
        self._tags = ThinkTags(self._answer, self.think)
        self._rewritten = False
        self.heard = False
        """The server has begun to stream, so it has taken the request on."""
        self.text: list[str] = []
        self.calls: list[PartialCall] = []
        self.usage = Usage()
        self.hourly_writes = 0
        self.cost: float | None = None
        """The server's own figure."""
        self.reasoning_unseen = False
        """The model is reasoning, and the server may have nothing to send for minutes."""
        self.finish: Finish | None = None
        """Set once the server has said that the reply is whole."""

    @property
    def started(self) -> bool:
        return bool(self.text or self.calls or self._thought)

    @property
    def written(self) -> int:
        """The characters of output so far."""
        pieces = (self.text, *(call.arguments for call in self.calls))
        return self._thought + sum(len(piece) for group in pieces for piece in group)

    def feed(self, data: bytes) -> None:
        if data == b"[DONE]":
            self.finish = self.finish or "done"
            return
        try:
            # Unlike msgspec, json takes an emoji that is split between two events.
            self.read(json.loads(data.decode(errors="replace")))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise AttemptError(Kind.GARBLED, data[:2000].decode(errors="replace")) from None
        self.heard = True

    def say(self, text: str | None) -> None:
        self._tags.feed(text or "")

    def _answer(self, text: str) -> None:
        if text:
            self._emit(Text(text=encodable(text)))
            self.text.append(text)

    def think(self, text: str) -> None:
        if text:
            self._emit(Reasoning(text=encodable(text)))
            self._thought += len(text)

    def check(self) -> None:
        """Raise unless the stream has made a reply."""
        if not self.finish:
            raise AttemptError(Kind.CUT)
        self._tags.end()
        if not self._thought:
            self.text = [after_unopened_thinking(joined(self.text))]
        if self.finish != "refusal" and not self.calls and not "".join(self.text).strip():
            raise AttemptError(Kind.NO_ROOM if self.finish == "length" else Kind.EMPTY)

    def take_written_calls(self, tools: Sequence[ToolSpec]) -> None:
        """Treat calls that the model wrote as text like those that the server recognised."""
        if tools and not self.calls and self.finish == "done":
            text, calls = written_calls(joined(self.text), tools)
            self.text, self.calls = [text], [PartialCall("", name, [arguments]) for name, arguments in calls]
            self._rewritten = bool(calls)

    def bill(self, request: Request, body: bytes) -> Bill:
        return Bill(self._billed_tokens(request, body), self.hourly_writes, self.cost)

    def _billed_tokens(self, request: Request, body: bytes) -> Usage:
        """The server's own counts, which are whole only at the end. What it has not given is estimated."""
        if self.usage.tokens and self.finish:
            return self.usage
        output = max(self.usage.output_tokens, 1 + self.written // _BYTES_PER_TOKEN)
        if self.usage.tokens:
            return replace(self.usage, output_tokens=output)
        images = [len(image.data) for message in request.messages for image in message.images]
        text = max(len(body) - sum(images), 0)
        return Usage(input_tokens=text // _BYTES_PER_TOKEN + IMAGE_TOKENS * len(images), output_tokens=output)

    def message(self, owner: str, used_ids: set[str]) -> Message:
        text = joined(self.text)
        calls = tuple(_finish_call(call, used_ids) for call in self.calls)
        blocks = [] if self._rewritten else self.native_blocks(text, calls)
        return Message(
            role="assistant",
            text=text,
            calls=calls,
            native=Native(owner, _storable(blocks)) if blocks else None,
            # An estimate is good enough to meter, but must not pass for the provider's count.
            context_tokens=self.usage.tokens,
        )

    @abstractmethod
    def read(self, event: dict[str, Any]) -> None: ...

    @abstractmethod
    def native_blocks(self, text: str, calls: tuple[ToolCall, ...]) -> list[dict[str, Any]]:
        """The reply as it must be replayed; empty if the text and the calls say it all."""


def joined(pieces: list[str]) -> str:
    """Rejoins halves of a surrogate pair, and replaces those that stay alone."""
    text = "".join(pieces)
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def openai_usage(prompt: int | None, details: dict[str, Any] | None, output: int | None) -> Usage:
    """OpenAI counts cached tokens among the input."""
    read, written = (int((details or {}).get(name) or 0) for name in ("cached_tokens", "cache_write_tokens"))
    return Usage(
        input_tokens=max(int(prompt or 0) - read - written, 0),
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=int(output or 0),
    )


def _finish_call(call: PartialCall, used_ids: set[str]) -> ToolCall:
    call_id = str(call.id)
    if call_id in used_ids or call_id != safe_id(call_id):
        call_id = f"call_{secrets.token_hex(12)}"
    used_ids.add(call_id)
    return ToolCall(call_id, encodable(str(call.name)), joined(call.arguments))


def _storable(blocks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    cleaned: list[dict[str, Any]] = json.loads(joined([json.dumps(blocks, ensure_ascii=False)]))
    return cleaned
