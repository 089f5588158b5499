"""Replaces a long conversation with a shorter view of it. Knows no provider: it is handed a writer."""

from ...core.errors import NightdeskError
from .default import DefaultEngine
from .engine import Compaction, ContextEngine

__all__ = ["Compaction", "ContextEngine", "DefaultEngine", "load_engine"]

GROUP = "nightdesk.context_engines"


def load_engine(name: str) -> ContextEngine:
    """Build the default engine, or one that an installed package offers under this name."""
    if name == "default":
        return DefaultEngine()
    from importlib.metadata import entry_points  # Slow to import, and seldom needed.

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
