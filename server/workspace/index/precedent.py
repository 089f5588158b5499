"""Finds earlier commits of a request's kind, and where in today's files the next such change goes.

A skill or the ranking names the files. A commit shows the places in them, such as a list of exports.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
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
from .similar import companions

_CANDIDATES, _MOST_COMMITS, _MOST_FILES, _MOST_HUNKS = 100, 10, 8, 3
_SURE, _USUAL, _LEAST_OF_KIND = 0.5, 0.18, 0.6
_HEAD_LINES = 60
_IMPORT = re.compile(r"(import|from|use|using|require|#include)\b")
_LINES_AROUND, _SHORTEST_PREFIX = 2, 20


class PastHunk(NamedTuple):
    added: list[str]
    is_at_end: bool


def files_of_kind(reader: Reader, chances: Mapping[int, float], anchored: Collection[int]) -> list[int]:
    """The anchored files, or else one that the ranking is sure of, and those that usually change with it."""
    leading = anchored or [number for number, chance in chances.items() if chance >= _SURE]
    files = sorted(leading, key=lambda number: -chances.get(number, 0))
    usual = companions(reader, reader.catalogue.files[files[0]].path, (), latest=15) if files else {}
    return list(dict.fromkeys([*files, *(number for number, share in usual.items() if share >= _USUAL)]))


def nearest_commits(
    reader: Reader, request: str, chances: Mapping[int, float], kind: Sequence[int], shared_terms: int
) -> tuple[str, ...]:
    """Those that changed many files of the kind and few others, and have `shared_terms` of the request."""
    catalogue, postings = reader.catalogue, reader.commit_postings
    leading = postings.read(key(Field.PATH, catalogue.files[number].path) for number in kind[:2])
    recent = {posting >> 8 for some in leading.values() for posting in some[-_CANDIDATES:]}
    holders = [
        recent.intersection(posting >> 8 for posting in some)
        for some in postings.read(message_keys(request)).values()
    ]
    commits, scores = reader.commits(recent), {}
    for number, commit in commits.items():
        changed = {catalogue.ids.get(path, 0) for path in commit.paths}
        common, rarities = (
            changed.intersection(kind),
            [len(some) ** -0.5 for some in holders if number in some],
        )
        is_of_kind = 1 < len(changed) <= _MOST_FILES and len(common) >= _LEAST_OF_KIND * len(changed)
        if is_of_kind and len(rarities) >= shared_terms:
            scores[number] = (
                2 * len(common) / len(changed.union(kind))
                + sum(chances.get(file, 0) for file in changed)
                + min(0.3, sum(rarities) / (commit.terms + 4) ** 0.5)
                + 0.5 ** (1 + catalogue.commit_ages[number] / 200)
            )
    return tuple(commits[number].hash for number in nlargest(_MOST_COMMITS, scores, key=scores.__getitem__))


@lru_cache(maxsize=16)
def hunks_of(root: Path, commits: tuple[str, ...]) -> dict[str, list[PastHunk]]:
    """By file, from the first commit that only added to it, or else the first that changed it."""
    options = ("--stdin", "--no-commit-id", "-p", "-U1", "--diff-filter=M", "--no-prefix", "--relative")
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    diff = git(root, "diff-tree", *options, stdin=asked, config={"core.quotePath": "false"}, check=False)
    parts = re.split(r"(?m)^diff --git ", diff.decode(errors="replace").replace("\r\n", "\n"))[1:]
    found: dict[str, list[list[PastHunk]]] = {}
    for part in sorted(parts, key=lambda part: part.count("\n-") > 1):  # One is the header's.
        head, *bodies = re.split(r"\n@@ .*\n", part)
        hunks = [
            PastHunk(added, not body.rstrip("\n").rpartition("\n")[2].startswith(" "))
            for body in bodies
            if (added := re.findall(r"(?m)^\+(.*\S.*)", body))
        ]
        found.setdefault(head.rpartition("\n+++ ")[2].rstrip("\t"), []).append(hunks[-_MOST_HUNKS:])
    return {path: _typical(changes) for path, changes in found.items()}


def _typical(changes: list[list[PastHunk]]) -> list[PastHunk]:
    """The first change to a file, passing over the odd one out if most were appended."""
    appended = [hunks for hunks in changes if any(hunk.is_at_end for hunk in hunks)]
    return appended[0] if 2 * len(appended) >= len(changes) else changes[0]


def places(file: CurrentFile, hunks: list[PastHunk], tokens: float) -> Iterator[Span]:
    """The lines that each hunk added, as they are now. For an appended one, today's end."""
    last = max(number for number, line in enumerate(file.lines, 1) if line.strip())
    for hunk in hunks:
        if hunk.is_at_end:
            yield grow(file, range(last, max(0, last - len(hunk.added) - _LINES_AROUND), -1), tokens)
        elif found := _find(file, hunk.added):
            # What follows an entry, such as the end of its list, tends to recur, and so anchors no edit.
            start, end = max(1, found - _LINES_AROUND), min(last, found + len(hunk.added))
            above = grow(file, range(found, start - 1, -1), tokens / 3)
            yield Span(file, above.start, grow(file, range(found, max(found, end) + 1), tokens).end)


def imports(file: CurrentFile) -> Iterator[Span]:
    """From the first import to the end of the last, which may run over several lines."""
    starts = [number for number, line in enumerate(file.lines[:_HEAD_LINES], 1) if _IMPORT.match(line)]
    if starts:
        rest = takewhile(lambda line: line.startswith((" ", "\t", ")", "}")), file.lines[starts[-1] :])
        yield Span(file, starts[0], min(starts[-1] + len([*rest]), starts[0] + _HEAD_LINES))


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
