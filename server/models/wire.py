"""What the three protocols share in writing a request."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import msgspec
from msgspec.structs import replace

from ..core.messages import Message, ToolSpec
from ..core.ports import Request
from ..core.settings import Effort
from ..core.text import encodable
from .choice import Choice
from .draft import PartialReply
from .images import fitted
from .quirks import Quirk, known_quirks

Json = dict[str, Any]

_LEFT_OUT = {
    "images": "(An image is left out here, because this model's server did not take it.)",
    "result": "(This result is left out, because the provider's content filter refused it.)",
}


class Wire(ABC):
    """The conversation comes last in the body, so each request's bytes extend those of the one before."""

    path: ClassVar[str]
    conversation_field: ClassVar[str] = "messages"
    optional: ClassVar[tuple[str, ...]]
    """Parameters to stop sending if a server objects to them."""
    draft: ClassVar["type[PartialReply]"]

    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        self.owner = f"{choice.provider}:{choice.model}"
        """Marks the native blocks and cached encodings that belong to this model in this protocol."""
        self.declined: set[str] = set()
        self.quirks = known_quirks(choice)
        self.effort: Effort | None = choice.effort
        if self.effort == "none" and Quirk.ALWAYS_REASONS in self.quirks:
            self.effort = "low"

    @property
    def _key(self) -> str:
        return " ".join([self.owner, *sorted(quirk.name for quirk in self.quirks)])

    def encode(self, request: Request, window: int) -> bytes:
        """The request's body. Blocks if there are new images."""
        parameters = {"model": self.choice.model, "stream": True} | self.parameters(request, window)
        if request.tools:
            parameters["tools"] = [self.tool(tool) for tool in request.tools]
        sent = {name: value for name, value in parameters.items() if name not in self.declined}
        key = self._key
        encoded = [message.wire.get(key) or self._encode_message(message) for message in request.messages]
        parts = self.arrange(request, encoded)
        parts[0] = to_json(sent | {self.conversation_field: []})[:-2] + parts[0]
        parts[-1] += b"]}"
        return b",".join(parts)

    def has_new_images(self, messages: Sequence[Message]) -> bool:
        return any(message.images and self._key not in message.wire for message in messages)

    def drop_option_named_in(self, complaint: str) -> bool:
        """Stop sending the first option that the complaint names. False if it names none."""
        for name in self.optional:
            if name not in self.declined and re.search(rf"\b{name}\b", complaint):
                self.declined.add(name)
                return True
        return False

    def leave_out(self, part: str, messages: Sequence[Message]) -> bool:
        """From now on, send these messages without their `native` blocks, `images` or `result`.

        False if that changes nothing.
        """
        changed = [message for message in messages if not self._lacks(message, part)]
        for message in changed:
            message.wire[f"{self.owner} without {part}"] = b""
            message.wire.pop(self._key, None)
        return bool(changed)

    def put_back(self, part: str, messages: Sequence[Message]) -> None:
        """Undo `leave_out`, where it did not help."""
        for message in messages:
            if message.wire.pop(f"{self.owner} without {part}", None) is not None:
                message.wire.pop(self._key, None)

    def _lacks(self, message: Message, part: str) -> bool:
        has = {
            "native": message.native and message.native.model == self.owner,
            "images": message.images,
            "result": message.role == "tool",
        }
        return not has[part] or f"{self.owner} without {part}" in message.wire

    def _encode_message(self, message: Message) -> bytes:
        if message.native and not self._lacks(message, "native"):
            items = self.replay(message.native.blocks)
        else:
            items = self.items(self._as_sent(message))
        encoded = message.wire[self._key] = to_json([self.adapt(item) for item in items])[1:-1]
        return encoded

    def _as_sent(self, message: Message) -> Message:
        if message.role == "tool" and self._lacks(message, "result"):
            return replace(message, text=_LEFT_OUT["result"], appended="", images=())
        if not message.images:
            return message
        if self._lacks(message, "images"):
            return replace(message, text=message.content, appended=_LEFT_OUT["images"], images=())
        return replace(message, images=tuple(map(fitted, message.images)))

    @abstractmethod
    def parameters(self, request: Request, window: int) -> Json: ...

    @abstractmethod
    def tool(self, tool: ToolSpec) -> Json: ...

    @abstractmethod
    def items(self, message: Message) -> list[Json]:
        """A message, from its provider-neutral fields alone."""

    def replay(self, blocks: list[Json]) -> list[Json]:
        return blocks

    def adapt(self, item: Json) -> Json:
        """The item as this model's quirks want it."""
        return item

    def arrange(self, request: Request, encoded: list[bytes]) -> list[bytes]:
        """The entries of the conversation, given each message's encoding."""
        return encoded


def to_json(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return encodable(json.dumps(value, ensure_ascii=False, separators=(",", ":"))).encode()


def cache_mark(request: Request, declined: set[str]) -> Json:
    """Claude's `cache_control` field, or nothing."""
    # A write to the cache costs extra, and a request without tools has no next step to read it.
    if not request.tools or "cache_control" in declined:
        return {}
    lifetime = {"ttl": "1h"} if request.may_pause and "ttl" not in declined else {}
    return {"cache_control": {"type": "ephemeral"} | lifetime}
