"""Tells from HEAD's reflog which changes to a file may be git's doing. Git runs only if HEAD has moved."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ...core.git import GitError, git
from ...core.places import Places
from ...core.stamps import status_of
from .authorship import Rewrite

_MOST_COMMITS = 10


class Reflog:
    def __init__(self, places: Places) -> None:
        self._checkout, self._root = places.checkout, places.root

    def position(self) -> int:
        status = status_of(self._path) if self._path else None
        return status.st_size if status else 0

    def origin(self) -> str:
        """The first entry, which tells this checkout from a later clone at the same path."""
        if self._path:
            with suppress(OSError), self._path.open("rb") as file:
                return file.readline().hex()
        return ""

    def not_by_git(self, position: int, name: str, rewrites: list[Rewrite]) -> list[Rewrite]:
        """After a switch, pull, rebase, reset or stash: only lines that none of those can have written."""
        entries = self._since(position) if rewrites else []
        if not any(map(_rewrites_files, entries)):
            return rewrites
        commits = {commit.decode(errors="replace") for entry in entries for commit in entry.split()[:2]}
        versions = set()
        with suppress(GitError):
            if len(commits) <= _MOST_COMMITS and all(map(str.isalnum, commits)):
                versions = {
                    git(self._root, "cat-file", "blob", f"{c}:./{name}", check=False) for c in commits
                }
        if len(versions) != 1:
            return []
        committed = {*map(str.strip, versions.pop().decode("utf-8-sig", "surrogateescape").split("\n")), ""}
        return [rewrite for rewrite in rewrites if not committed.issuperset(map(str.strip, rewrite.new))]

    def _since(self, position: int) -> list[bytes]:
        if self._path and self.position() > position:
            with suppress(OSError), self._path.open("rb") as file:
                file.seek(position)
                return file.readlines()
        return []

    @cached_property
    def _path(self) -> Path | None:
        if not self._checkout:
            return None
        folder = self._checkout / ".git"
        if folder.is_file():  # A linked worktree has a HEAD of its own.
            folder = self._checkout / os.fsdecode(folder.read_bytes()).removeprefix("gitdir:").strip()
        return folder / "logs" / "HEAD"


def _rewrites_files(entry: bytes) -> bool:
    """A commit, or a new branch in place, does not."""
    commits, _, action = entry.partition(b"\t")
    same_commit = len(set(commits.split()[:2])) == 1
    return action.startswith(b"reset") or not (same_commit or action.startswith(b"commit"))
