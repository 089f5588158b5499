"""A memory service outside Nightdesk. It gets no secret, and its outage costs a turn one short wait."""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol

from ..core.errors import needs_extra
from ..core.events import Notice, Sink
from ..core.text import encodable, one_line
from ..guard.secrets import mask

_PAUSE_SECONDS = 60
_WRITE_SECONDS, _CLOSING_SECONDS = 30, 3
_MOST_WAITING = 100


class MemoryProvider(Protocol):
    """Its methods may raise anything, and take any time."""

    async def recall(self, prompt: str) -> str: ...

    async def record(self, session_id: str, prompt: str, reply: str) -> None: ...

    async def close(self) -> None: ...


class OutsideMemory:
    def __init__(self, name: str, connect: Callable[[], MemoryProvider], emit: Sink) -> None:
        """`connect` runs in a thread, and imports the SDK, which the extra called `name` installs."""
        self._name, self._emit = name, emit
        self._provider = asyncio.create_task(asyncio.to_thread(connect))
        self._writes: set[asyncio.Task[None]] = set()
        self._in_order = asyncio.Lock()
        self._paused_until = 0.0
        self._failing: set[str] = set()

    async def recall(self, prompt: str, timeout: float) -> str:
        if time.monotonic() < self._paused_until:
            return ""
        try:
            provider = await asyncio.shield(self._provider)
            query = await asyncio.to_thread(_masked, prompt)
            recalled = await asyncio.wait_for(provider.recall(query), timeout)
        except Exception as error:
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            self._report("recalled nothing", error)
            return ""
        self._failing.discard("recalled nothing")
        return encodable(recalled)

    def record(self, session_id: str, prompt: str, reply: str) -> None:
        if len(self._writes) < _MOST_WAITING:
            task = asyncio.create_task(self._write(session_id, prompt, reply))
            self._writes.add(task)
            task.add_done_callback(self._writes.discard)

    async def close(self) -> None:
        if self._writes:
            await asyncio.wait(self._writes, timeout=_CLOSING_SECONDS)
        if self._writes:
            self._report("missed a turn", TimeoutError())
        for task in self._writes:
            task.cancel()
        await asyncio.wait([self._provider, *self._writes])
        if not self._provider.exception():
            await self._provider.result().close()

    async def _write(self, session_id: str, prompt: str, reply: str) -> None:
        try:
            async with self._in_order, asyncio.timeout(_WRITE_SECONDS):
                provider = await asyncio.shield(self._provider)
                said = await asyncio.to_thread(lambda: (_masked(prompt), _masked(reply)))
                await provider.record(session_id, *said)
        except Exception as error:
            self._report("missed a turn", error)
        else:
            self._failing.discard("missed a turn")

    def _report(self, trouble: str, error: Exception) -> None:
        """Tell the user, once for each outage."""
        cause = one_line(mask(str(error)), 200).rstrip(".") or "it did not answer in time"
        what = needs_extra(self._name.lower()) if isinstance(error, ImportError) else f"{trouble}: {cause}."
        if not self._failing:
            self._emit(Notice(message=f"{self._name} {what}"))
        self._failing.add(trouble)


def _masked(text: str) -> str:
    return mask(encodable(text))
