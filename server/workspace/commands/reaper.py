"""Ends process trees on Linux and macOS. Also run as a script, after the server has gone.

A tree is known by its process group, by a variable that its processes inherit, and by descent, so that
leaving the group or clearing the environment does not hide a child.
"""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress

MARK = "_ND_JOB"
_ROUNDS = 20


def end_trees(mark: str, groups: Collection[int]) -> None:
    """`mark` is the start of the variable's value. All are stopped first, so none forks out of sight."""
    if sys.platform == "win32":
        raise NotImplementedError("Windows has job objects for this.")
    found: set[int] = set()
    for _ in range(_ROUNDS):
        if not (new := _members(f"{MARK}={mark}".encode(), groups) - found):
            break
        _signal(new, signal.SIGSTOP)
        found |= new
    _signal(found, signal.SIGKILL)


def _members(mark: bytes, groups: Collection[int]) -> set[int]:
    children: dict[int, list[int]] = {}
    waiting = []
    for pid, parent, group, environment in _processes():
        children.setdefault(parent, []).append(pid)
        if group in groups or mark in environment:
            waiting.append(pid)
    members = set()
    while waiting:
        members.add(pid := waiting.pop())
        waiting += children.pop(pid, [])
    return members - {os.getpid()}


def _processes() -> Iterator[tuple[int, int, int, bytes]]:
    if sys.platform != "linux":
        listing = subprocess.run(["ps", "-axEww", "-o", "pid=,ppid=,pgid=,command="], capture_output=True)
        for line in listing.stdout.splitlines():
            with suppress(ValueError):
                pid, parent, group, rest = line.split(None, 3)
                yield int(pid), int(parent), int(group), rest
        return
    for name in filter(str.isdigit, os.listdir("/proc")):
        if fields := _read(f"/proc/{name}/stat").rpartition(b")")[2].split():
            yield int(name), int(fields[1]), int(fields[2]), _read(f"/proc/{name}/environ")


def _read(path: str) -> bytes:
    with suppress(OSError), open(path, "rb") as file:
        return file.read()
    return b""


def _signal(pids: set[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


if __name__ == "__main__":
    end_trees(sys.argv[1], set(map(int, sys.argv[3:])))
    shutil.rmtree(sys.argv[2], ignore_errors=True)
