"""One running command."""

import asyncio
from collections.abc import Callable
from typing import cast

from .output import Output
from .tracing import Tracer

_DRAIN_SECONDS = 0.1
_REPORT_SECONDS = 0.1
_UNATTENDED_BYTES = 1_000_000


class Job(asyncio.SubprocessProtocol):
    transport: asyncio.SubprocessTransport

    def __init__(
        self, number: int, output: Output, tracer: Tracer | None, report: Callable[[Output], None] | None
    ) -> None:
        self.number, self.pid = number, 0
        self.output = output
        self._tracer, self.report = tracer, report
        """Called when there is new output, a few times a second at most."""
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._awaited, self._paused_at = False, 0
        self.exited: asyncio.Future[None] = self._loop.create_future()
        self.closed: asyncio.Future[None] = self._loop.create_future()
        """The command has exited, and so has all that shared its output."""

    async def wait(self, timeout: float | None) -> bool:
        """Whether it exited in time. A daemon that keeps the output open is not waited for."""
        self._awaited = True
        try:
            await asyncio.wait([self.exited], timeout=timeout)
            if self.exited.done() and not self.closed.done():
                await asyncio.wait([self.closed], timeout=_DRAIN_SECONDS)
        finally:
            self._awaited = False
        return self.exited.done()

    @property
    def status(self) -> int:
        """As a shell gives it: 128 plus the number of the signal that ended it."""
        code = self.transport.get_returncode()
        return -1 if code is None else code if code >= 0 else 128 - code

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.SubprocessTransport, transport)
        self.pid = self.transport.get_pid()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output.add(self._tracer.take_marks(data) if self._tracer else data)
        if self.report and not self._timer:
            self._timer = self._loop.call_later(_REPORT_SECONDS, self._report_now)
        if not self._awaited and self.output.size - self._paused_at > _UNATTENDED_BYTES:
            # Endless output that nobody waits for must not keep a core busy.
            self._paused_at = self.output.size
            pipe = cast(asyncio.ReadTransport, self.transport.get_pipe_transport(fd))
            pipe.pause_reading()
            self._loop.call_later(_REPORT_SECONDS, pipe.resume_reading)

    def _report_now(self) -> None:
        self._timer = None
        if self.report:
            self.report(self.output)

    def process_exited(self) -> None:
        self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.transport.close()
        self.closed.set_result(None)
