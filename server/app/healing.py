"""The calls that a turn or a command makes before it relies on what was learned."""

import asyncio

from ..core.events import Sink
from ..skills.library import Library


async def heal_stores(library: Library, *, first_use: bool = False) -> None:
    """Restore or mend the stores if need be, mirror hand edits, and tell the user what was repaired.

    With no home there is nothing to restore from, and only a `first_use` creates one.
    """
    if first_use or await asyncio.to_thread(library.places.home.exists):
        await asyncio.to_thread(_heal, library)
        library.places.notices.deliver()


async def prepare_library(library: Library, emit: Sink) -> None:
    """Heal the stores before a turn, and name, once, each skill or memory entry that the guard keeps out."""
    await heal_stores(library, first_use=True)
    for problem in await asyncio.to_thread(library.untold_refusals):
        emit(problem.notice())


def _heal(library: Library) -> None:
    if library.may_have_a_store():
        from ..skills.health import heal  # A workspace that has learned nothing need not load the store.

        heal(library)
