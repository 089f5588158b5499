import asyncio
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
_SMALL_CHARACTERS = 30_000


async def offload(size: int, work: Callable[[], T]) -> T:
    """Work on a text in a thread, unless it is so small that the hop would cost more than the work."""
    return work() if size <= _SMALL_CHARACTERS else await asyncio.to_thread(work)
