"""Tells other processes that a command is running, and after a kill, until when it ran."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

_BEAT_SECONDS = 0.2
_GRACE_NS = 10**9
"""How long a command may outlive the last beat of a killed process."""


class Heartbeat:
    """A lock that dies with the process, and a file whose time is kept fresh."""

    def __init__(self, folder: Path) -> None:
        self.token = os.urandom(8).hex()
        self._path = folder / self.token
        self._lock = FileLock(f"{self._path}.lock", blocking=False, thread_local=False)
        self._lock.acquire()
        self._path.touch()
        self._timer = asyncio.get_running_loop().call_later(_BEAT_SECONDS, self._beat)

    def now(self) -> int:
        """The time by the clock that stamps files, which lags the usual one."""
        self._path.stat()  # Recent Linux kernels stamp a file more finely once its time has been read.
        self._path.touch()
        return self._path.stat().st_mtime_ns

    def stop(self) -> None:
        self._timer.cancel()
        self._lock.release()

    def _beat(self) -> None:
        with suppress(OSError):
            os.utime(self._path)
        self._timer = asyncio.get_running_loop().call_later(_BEAT_SECONDS, self._beat)


def died_at(folder: Path, token: str) -> int | None:
    """The latest time at which a command can have been running; None if it still is."""
    try:
        with FileLock(folder / f"{token}.lock", blocking=False):
            return (folder / token).stat().st_mtime_ns + _GRACE_NS
    except Timeout:
        return None
    except FileNotFoundError:
        return 0


def remove(folder: Path, token: str) -> None:
    for name in (token, f"{token}.lock"):
        with suppress(OSError):
            (folder / name).unlink()
