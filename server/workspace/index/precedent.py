"""Finds earlier commits of a request's kind, and where in today's files the next such change goes.

A skill names the files. A commit shows the places in them, such as a table or the list of exports.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from heapq import nlargest
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ...core.git import git
from .current import CurrentFile
from .focus import grow
from .history import message_keys
from .keys import Field, key
from .reader import Reader
from .selection import Span

_CANDIDATES, _MOST_COMMITS, _MOST_FILES, _MOST_HUNKS = 100, 10, 8, 3
_LEAST_ANCHORED = 0.6
_FEW_REMOVED, _HEAD_LINES = 3, 60
_IMPORT = re.compile(r"(import|from|use|using|require|#include)\b")
_LINES_AROUND, _SHORTEST_PREFIX = 2, 20


class Hunk(NamedTuple):
    added: list[str]
    is_at_end: bool


def nearest_commits(
    reader: Reader, request: str, chances: Mapping[int, float], anchored: Collection[int]
) -> tuple[str, ...]:
    """Those that changed many of the likely and the anchored files, few others, and are worded alike."""
    files, ages = reader.catalogue.files, reader.catalogue.commit_ages
    leading = [
        key(Field.PATH, files[number].path)
        for number in nlargest(2, anchored, key=lambda n: chances.get(n, 0))
    ]
    recent = {
        p >> 8 for postings in reader.commit_postings.read(leading).values() for p in postings[-_CANDIDATES:]
    }
    holders = [
        recent.intersection(posting >> 8 for posting in postings[-20 * _CANDIDATES :])
        for postings in reader.commit_postings.read(message_keys(request)).values()
    ]
    scores = {}
    for number, commit in (commits := reader.commits(recent)).items():
        changed = {reader.catalogue.ids.get(path, 0) for path in commit.paths}
        overlap = len(changed.intersection(anchored)) / len(changed.union(anchored))
        if 1 < len(changed) <= _MOST_FILES and len(changed.intersection(anchored)) >= _LEAST_ANCHORED * len(
            changed
        ):
            wording = sum(len(some) ** -0.5 for some in holders if number in some) / (commit.terms + 4) ** 0.5
            likelihood = sum(chances.get(file, 0) for file in changed)
            scores[number] = 2 * overlap + likelihood + min(wording, 0.3) + 0.5 ** (1 + ages[number] / 200)
    return tuple(commits[number].hash for number in nlargest(_MOST_COMMITS, scores, key=scores.__getitem__))


@lru_cache(maxsize=16)
def hunks_of(root: Path, commits: tuple[str, ...]) -> dict[str, list[Hunk]]:
    """By file, from the first commit that mostly added to it, or else the first that changed it."""
    options = ("--stdin", "--no-commit-id", "-p", "-U1", "--no-renames", "--no-prefix", "--relative")
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    diff = git(root, "diff-tree", *options, stdin=asked, config={"core.quotePath": "false"}, check=False)
    parts = re.split(r"(?m)^diff --git ", diff.decode(errors="replace").replace("\r\n", "\n"))[1:]
    found: dict[str, list[Hunk]] = {}
    for part in sorted(parts, key=lambda part: part.count("\n-") > _FEW_REMOVED):
        head, *bodies = re.split(r"\n@@ .*\n", part)
        hunks = [
            Hunk(added, not body.rstrip("\n").rpartition("\n")[2].startswith(" "))
            for body in bodies
            if (added := re.findall(r"(?m)^\+(.*\S.*)", body))
        ]
        found.setdefault(head.rpartition("\n+++ ")[2].rstrip("\t"), hunks[-_MOST_HUNKS:])
    return found


def places(file: CurrentFile, hunks: list[Hunk], tokens: float) -> Iterator[Span]:
    """The lines that each hunk added, as they are now. For an appended one, today's end and imports."""
    last = max(number for number, line in enumerate(file.lines, 1) if line.strip())
    for hunk in hunks:
        if hunk.is_at_end:
            yield grow(file, range(last, max(0, last - len(hunk.added) - _LINES_AROUND), -1), tokens)
        elif found := _find(file, hunk.added):
            start, end = max(1, found - _LINES_AROUND), min(last, found + len(hunk.added) + _LINES_AROUND)
            above = grow(file, range(found, start - 1, -1), tokens / 3)
            yield Span(file, above.start, grow(file, range(found, max(found, end) + 1), tokens).end)
    imports = [number for number, line in enumerate(file.lines[:_HEAD_LINES], 1) if _IMPORT.match(line)]
    if imports and any(hunk.is_at_end for hunk in hunks):
        yield grow(file, range(imports[0], imports[-1] + 1), 2 * tokens)


def _find(file: CurrentFile, added: list[str]) -> int:
    """The number of the first line, going by the first that occurs once; else by how a line begins. Or 0."""
    for offset, line in enumerate(added[:10]):
        if file.lines.count(line) == 1:
            return max(1, file.lines.index(line) + 1 - offset)
    start = added[0][: len(added[0]) - len(added[0].lstrip()) + _SHORTEST_PREFIX]
    alike = [
        (sum(takewhile(bool, map(str.__eq__, line, added[0]))), number)
        for number, line in enumerate(file.lines, 1)
        if line.startswith(start)
    ]
    return max(alike)[1] if alike else 0
