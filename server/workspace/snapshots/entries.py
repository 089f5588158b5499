"""What is at a path, and a change from one such state to another."""

import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

MAX_FILE_BYTES = 10_500_000
"""A little over the largest file that the agent may edit."""
_READ_ONLY = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class Entry(NamedTuple):
    kind: str
    """`absent`, `file`, `link` or `folder`; or, with no copy kept, `large`, `ignored` or `cache`."""
    mode: int = 0
    id: str = ""
    """The object with a file's bytes or a link's target. With no copy: a mark that survives a rename."""

    @property
    def stored(self) -> bool:
        return self.kind in ("file", "link")

    @property
    def uncopied(self) -> bool:
        return self.kind in ("large", "ignored")

    def __str__(self) -> str:
        return f"{self.kind} {self.mode:o} {self.id}"

    @classmethod
    def parse(cls, text: str) -> "Entry":
        kind, mode, id_ = text.split(" ")
        return cls(kind, int(mode, 8), id_)


ABSENT = Entry("absent")


class Step(NamedTuple):
    """One change to one path."""

    path: str
    """Relative to the folder that the turn ran in, with forward slashes."""
    before: Entry
    after: Entry
    disk: Entry | None = None
    """Set if only an unsaved buffer changed: what the disk held at the time."""


def uncopied(status: os.stat_result) -> Entry:
    """The entry of something that is too large, ignored, unreadable or no ordinary file."""
    kind = "ignored" if stat.S_ISDIR(status.st_mode) else "large"
    return Entry(kind, 0, f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}")


def capture(path: Path | str, status: os.stat_result, store: Callable[[bytes], str]) -> Entry:
    """The entry of a path whose `lstat` is `status`. Hands the bytes to `store`, which gives their id."""
    mode = stat.S_IMODE(status.st_mode)
    if stat.S_ISDIR(status.st_mode):
        return Entry("folder", mode)
    try:
        if stat.S_ISLNK(status.st_mode):
            kind, mode, data = "link", 0, os.fsencode(os.readlink(path))
        elif stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
            with open(os.open(path, _READ_ONLY), "rb", buffering=0) as file:
                kind, data = "file", file.readall()
        else:
            return uncopied(status)
    except FileNotFoundError:
        return ABSENT
    except OSError:
        return uncopied(status)
    return Entry(kind, mode, store(data))


def look(path: Path, store: Callable[[bytes], str]) -> Entry:
    """What is at `path` now. A link is not followed."""
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    return capture(path, status, store)


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]
