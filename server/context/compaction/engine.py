"""The interface of a context engine, and the job that it is given."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from ...core.messages import Message
from ...core.ports import Writer


@dataclass(frozen=True)
class Compaction:
    """One job for an engine."""

    session_id: str
    messages: Sequence[Message]
    """The present view."""
    history: Sequence[Message]
    """Every original, including those that earlier compactions took out of view."""
    budget: int
    """The most that the new view should take, as `core.tokens.estimate_messages` counts."""
    writer: Callable[[], Awaitable[Writer]]
    """Gives the auxiliary model."""
    focus: str = ""


@runtime_checkable
class ContextEngine(Protocol):
    def should_compress(self, tokens: int, window: int) -> bool:
        """Whether to compact now. Asked before every step, so it must be quick."""
        ...

    async def compress(self, job: Compaction) -> list[Message]:
        """Build the new view. A new message has id 0, and an altered copy keeps its id."""
        ...
