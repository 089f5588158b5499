"""What a context engine is, and how one is found."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from ...core.errors import NightdeskError
from ...core.messages import Message
from ...core.ports import Writer

GROUP = "nightdesk.context_engines"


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
        """Asked before every step, so it must be quick."""
        ...

    async def compress(self, job: Compaction) -> list[Message]:
        """The new view. A new message has id 0, and an altered copy keeps its id."""
        ...


def load_engine(name: str) -> ContextEngine:
    if name == "default":
        from .default import DefaultEngine

        return DefaultEngine()
    from importlib.metadata import entry_points

    installed = entry_points(group=GROUP)
    if name not in installed.names:
        choices = ", ".join(sorted({"default", *installed.names}))
        raise NightdeskError(f"context.engine is {name!r}, which is not installed. Choose from: {choices}.")
    try:
        engine = installed[name].load()()
    except Exception as error:
        raise NightdeskError(f"The context engine {name!r} cannot be loaded: {error!r}.") from error
    if not isinstance(engine, ContextEngine):
        raise NightdeskError(f"The context engine {name!r} needs both should_compress and compress.")
    return engine
