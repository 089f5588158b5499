"""Reads which files each commit changed, under the names that they have today."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...core.git import git
from ...guard.secrets.files import is_secret_file
from ..index.sources import is_source

MOST_COMMITS = 5_000


class PastChange(NamedTuple):
    commit: str
    paths: tuple[str, ...]
    """Relative to the workspace."""
    sources: frozenset[str]
    """Those of the paths that are code, and no test, example or vendored copy."""


def read_changes(root: Path, revision: str = "HEAD", limit: int = MOST_COMMITS) -> list[PastChange]:
    """The commits that changed source files, newest first. Empty outside a repository."""
    # Only exact renames, since finding the others would mean reading the files.
    options: tuple[str, ...] = (
        "-z",
        "--no-merges",
        "--min-parents=1",
        "--name-status",
        "-M100%",
        "--relative",
        "--full-history",
    )
    options += ("--invert-grep", r"--grep=^\[[Bb]ackport")  # Such a commit repeats another.
    log = git(root, "log", *options, f"-{limit}", "--format=%x00%x00%H", revision, "--", ".", check=False)
    is_shown = cache(lambda path: path.isprintable() and not is_secret_file(path))
    is_code = cache(is_source)
    today: dict[str, str] = {}
    changes = []
    for record in os.fsdecode(b"\0" + log).split("\0\0\0")[1:]:
        commit, *fields = record.split("\0")
        paths = tuple(filter(is_shown, _edited(iter(fields), today)))
        if sources := frozenset(filter(is_code, paths)):
            changes.append(PastChange(commit, paths, sources))
    return changes


def files_at(root: Path, revision: str = "HEAD") -> set[str]:
    listing = git(root, "ls-tree", "-r", "-z", "--name-only", revision, check=False)
    return set(filter(None, os.fsdecode(listing).split("\0")))


def _edited(fields: Iterator[str], today: dict[str, str]) -> Iterator[str]:
    """The files whose content changed. Renames are noted in `today`, for the commits before them."""
    for status, path in zip(fields, fields, strict=False):
        if status.strip().startswith("R"):
            renamed = next(fields, path)
            today[path] = today.get(renamed, renamed)
        else:
            yield today.get(path, path)
