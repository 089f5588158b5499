"""Reads single commits in detail: their diffs, and the definitions that they changed."""

import re
from collections.abc import Iterable
from pathlib import Path

from ...core.git import git
from ...core.symbols import Definition, definitions, supports
from ...core.text import clip
from .commits import PastChange

_HUNK = re.compile(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.M)
_MESSAGE_CHARACTERS = 600


def message_of(root: Path, change: PastChange) -> str:
    text = git(root, "log", "-1", "--no-notes", "--format=%B", change.commit, "--").decode(errors="replace")
    return clip(text.strip(), _MESSAGE_CHARACTERS)


def diff_of(root: Path, change: PastChange, path: str, context: int = 3) -> bytes:
    """The hunks of one file. Empty if git lacks it, as in a partial clone."""
    options = ("-p", f"-U{context}", "--no-commit-id", "--no-ext-diff", "--no-textconv")
    diff = git(root, "diff-tree", *options, change.commit, "--", path, check=False)
    return diff[first.start() :] if (first := _HUNK.search(diff)) else b""


def changed_definitions(root: Path, change: PastChange, paths: Iterable[str]) -> list[tuple[str, Definition]]:
    """Each definition that holds a changed line, with its file. A method comes with its class."""
    found = []
    for path in filter(supports, sorted(paths)):
        hunks = _HUNK.findall(diff_of(root, change, path, 0))
        spans = [(int(start), int(start) + max(int(count or 1), 1) - 1) for start, count in hunks]
        source = git(root, "cat-file", "blob", f"{change.commit}:./{path}", check=False) if spans else b""
        for each in definitions(path, source):
            if any(first <= each.end_line and each.line <= last for first, last in spans):
                found.append((path, each))
    return found
