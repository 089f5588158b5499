"""Makes sure that no process outlives a cancel, or us."""

import os
import subprocess
import sys
from contextlib import suppress

from . import reaper

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE
    _EXTENDED_LIMITS, _KILL_ON_CLOSE, _SET_QUOTA_AND_TERMINATE = 9, 0x2000, 0x0101

    class Trees:
        """A job object for each command. Windows ends its processes when the handle closes."""

        def __init__(self, scratch: str) -> None:
            self._jobs: dict[int, wintypes.HANDLE] = {}

        def variables(self, number: int) -> dict[str, str]:
            return {}

        def adopt(self, pid: int) -> None:
            job = self._jobs[pid] = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
            limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION; the fifth is its flags.
            limits[4] = _KILL_ON_CLOSE
            _kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
            process = wintypes.HANDLE(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
            _kernel.AssignProcessToJobObject(job, process)
            _kernel.CloseHandle(process)

        def forget_ended(self) -> None:
            """A handle never comes to mean another job, so there is nothing to forget."""

        def end(self, number: int, pid: int) -> None:
            if job := self._jobs.pop(pid, None):
                _kernel.CloseHandle(job)

        def close(self) -> None:
            while self._jobs:
                _kernel.CloseHandle(self._jobs.popitem()[1])

else:
    # While it waits, the watchdog is only a small shell. Its input closes however we end.
    _WATCHDOG = 'while read -r line; do groups=$line; done; exec "$@" $groups'

    class Trees:
        def __init__(self, scratch: str) -> None:
            """If we are killed, the folder `scratch` is removed as well."""
            self._mark = os.urandom(8).hex()
            self._groups: set[int] = set()
            reap = [sys.executable, "-I", "-S", reaper.__file__, self._mark, scratch]
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, "nightdesk-watchdog", *reap],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                cwd="/",
                env={"PATH": os.defpath},
                start_new_session=True,
            )

        def variables(self, number: int) -> dict[str, str]:
            # A command may itself be a Nightdesk; the inherited marks keep its commands in the outer tree.
            outer = f" {reaper.MARK}={os.environ[reaper.MARK]}" if reaper.MARK in os.environ else ""
            return {reaper.MARK: f"{self._mark}.{number}.{outer}"}

        def adopt(self, pid: int) -> None:
            self._groups.add(pid)
            self.forget_ended()

        def forget_ended(self) -> None:
            """The id of an empty group may go to a stranger, so it must not stay on the list."""
            self._groups = set(filter(_has_members, self._groups))
            assert self._watchdog.stdin
            with suppress(BrokenPipeError):
                self._watchdog.stdin.write(" ".join(map(str, self._groups)).encode() + b"\n")

        def end(self, number: int, pid: int) -> None:
            reaper.end_trees(f"{self._mark}.{number}.", self._groups & {pid})

        def close(self) -> None:
            reaper.end_trees(self._mark, self._groups)
            self._watchdog.kill()
            self._watchdog.communicate()

    def _has_members(group: int) -> bool:
        try:
            os.killpg(group, 0)
        except OSError:
            return False
        return True
