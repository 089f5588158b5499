"""What the three protocols share in writing a request."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import msgspec

from ..core.messages import Image, Message, ToolSpec
from ..core.ports import Request
from ..core.text import encodable
from .choice import Choice
from .draft import PartialReply

Json = dict[str, Any]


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

    def encode(self, request: Request, window: int) -> bytes:
        parameters = {"model": self.choice.model, "stream": True} | self.parameters(request, window)
        if request.tools:
            parameters["tools"] = [self.tool(tool) for tool in request.tools]
        sent = {name: value for name, value in parameters.items() if name not in self.declined}
        owner = self.owner
        encoded = [message.wire.get(owner) or self._encode_message(message) for message in request.messages]
        parts = self.arrange(request, encoded)
        parts[0] = to_json(sent | {self.conversation_field: []})[:-2] + parts[0]
        parts[-1] += b"]}"
        return b",".join(parts)

    def drop_option_named_in(self, complaint: str) -> bool:
        named = {name for name in self.optional if re.search(rf"\b{name}\b", complaint)} - self.declined
        self.declined |= named
        return bool(named)

    def drop_reasoning(self, messages: Sequence[Message]) -> bool:
        """From now on, send these messages without their native blocks. False if that changes nothing."""
        changed = False
        for message in messages:
            if message.native:
                plain = to_json(self.items(message))[1:-1]
                changed |= message.wire[self.owner] != plain
                message.wire[self.owner] = plain
        return changed

    def _encode_message(self, message: Message) -> bytes:
        native = message.native
        items = self.replay(native.blocks) if native and native.model == self.owner else self.items(message)
        encoded = message.wire[self.owner] = to_json(items)[1:-1]
        return encoded

    @abstractmethod
    def parameters(self, request: Request, window: int) -> Json: ...

    @abstractmethod
    def tool(self, tool: ToolSpec) -> Json: ...

    @abstractmethod
    def items(self, message: Message) -> list[Json]:
        """A message, from its provider-neutral fields alone."""

    def replay(self, blocks: list[Json]) -> list[Json]:
        return blocks

    def arrange(self, request: Request, encoded: list[bytes]) -> list[bytes]:
        """The entries of the conversation, given each message's encoding."""
        return encoded


def to_json(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return encodable(json.dumps(value, ensure_ascii=False, separators=(",", ":"))).encode()


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.data}"
