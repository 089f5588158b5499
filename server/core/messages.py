"""The conversation, in a form that belongs to no provider."""

from functools import cached_property
from typing import Any, Literal

from msgspec import Struct, field

from .shape import Shape

Outcome = Literal["ok", "failed", "rejected", "skipped", "interrupted"]
"""A `skipped` call never ran. An `interrupted` one began, and may have had some effect."""


class ToolSpec(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: str
    """JSON text as the model wrote it, so possibly broken."""


class Image(Shape):
    media_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
    data: str
    """Base64."""


class Native(Struct, frozen=True):
    """A reply in the provider's own blocks, reasoning included. Replayed exactly, and only to `model`."""

    model: str
    blocks: list[dict[str, Any]]


class Message(Struct, kw_only=True, omit_defaults=True, dict=True):
    """One entry of a conversation. Only `id` is ever assigned to; for the rest, make a copy."""

    role: Literal["user", "assistant", "tool"]
    id: int = 0
    """Set by the session log; 0 for a message that is not in it."""
    text: str = ""
    """For a user message, exactly what the person typed. Whatever else we send goes into `appended`."""
    appended: str = ""
    images: tuple[Image, ...] = ()
    calls: tuple[ToolCall, ...] = ()
    native: Native | None = None
    context_tokens: int = 0
    """The provider's count of the conversation up to and including this reply."""
    call_id: str = ""
    outcome: Outcome = "ok"
    evidence: tuple[str, ...] = field(default=(), name="proof")
    """Text that code vouches for and a lesson may quote, such as a command that did work and succeeded."""
    changed: tuple[str, ...] = ()
    """Files that this tool result changed, relative to the workspace."""
    skills: dict[str, str] = {}
    """Skills loaded by this message, with their text."""
    hinted: tuple[str, ...] = ()
    """Skills that this message names without loading them."""
    briefed: tuple[str, ...] = ()
    """Files of which this message's briefing holds excerpts."""
    steers: bool = False
    """Whether the user sent it into a turn that was under way."""
    facts: dict[str, str] = {}
    """What `appended` tells the model, by topic, so that it is told again only when it changes."""

    @property
    def content(self) -> str:
        """What the model reads."""
        return (
            f"{self.text}\n\n{self.appended}" if self.text and self.appended else self.text or self.appended
        )

    @cached_property
    def wire(self) -> dict[str, bytes]:
        """Encodings that adapters keep, so that a step costs its new messages and not the whole history."""
        return {}


class Usage(Shape):
    input_tokens: int = 0
    """Those neither read from nor written to the cache."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    """US dollars; 0 for a local model."""
    estimated_cost: float = 0.0
    """The part of `cost` that rests on a default price, because the model has no listed one."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: getattr(self, name) + getattr(other, name) for name in self.__struct_fields__})
