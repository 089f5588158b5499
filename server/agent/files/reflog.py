"""Tells from HEAD's reflog whether git rewrote the work tree, without running git."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ...core.places import Places
from .documents import status_of


class Reflog:
    def __init__(self, places: Places) -> None:
        self._checkout = places.checkout

    def position(self) -> int:
        status = status_of(self._path) if self._path else None
        return status.st_size if status else 0

    def moved_since(self, position: int) -> bool:
        """A switch, pull, rebase, reset or stash counts. A commit, or a new branch in place, does not."""
        if not self._path or self.position() <= position:
            return False
        with suppress(OSError), self._path.open("rb") as file:
            file.seek(position)
            return any(map(_rewrites_files, file))
        return False

    @cached_property
    def _path(self) -> Path | None:
        if not self._checkout:
            return None
        folder = self._checkout / ".git"
        if folder.is_file():  # A linked worktree has a HEAD of its own.
            folder = self._checkout / os.fsdecode(folder.read_bytes()).removeprefix("gitdir:").strip()
        return folder / "logs" / "HEAD"


def _rewrites_files(entry: bytes) -> bool:
    commits, _, action = entry.partition(b"\t")
    same_commit = len(set(commits.split()[:2])) == 1
    return action.startswith(b"reset") or not (same_commit or action.startswith(b"commit"))
