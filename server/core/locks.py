"""Locks between processes. The system drops one when its holder dies, so none is ever stale."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import NightdeskError

_POLL_SECONDS = 0.2


@asynccontextmanager
async def exclusively(path: Path, *, busy: str = "") -> AsyncIterator[None]:
    """Waits for the lock, or with `busy` raises that message instead."""
    lock = FileLock(path, blocking=False, thread_local=False)
    while True:
        with suppress(Timeout):
            lock.acquire()
            break
        if busy:
            raise NightdeskError(busy)
        await asyncio.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()
