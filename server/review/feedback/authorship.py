"""Follows the lines that the agent wrote through later versions of a file."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ...core.diffs import Change, changes
from ...core.lines import split_lines


class Author(NamedTuple):
    session_id: str
    turn: int


Owners = list[Author | None]
"""For each line of a text, the turn that wrote it."""
Runs = list[tuple[Author | None, int]]


class Rewrite(NamedTuple):
    author: Author
    line: int
    """From 1, in the new text."""
    old: list[str]
    new: list[str]


def credit(before: str, after: str, owners: Owners, author: Author | None) -> Owners:
    """The owners of `after`, whose new lines are by `author`."""
    owners = list(owners)
    for change in reversed(changes(split_lines(before), split_lines(after))):
        owners[change.start : change.end] = [author] * (change.new_end - change.new_start)
    return owners


def follow(before: str, after: str, owners: Owners) -> tuple[Owners, list[Rewrite]]:
    """The owners after somebody else's changes, and which of the agent's lines those rewrote or deleted."""
    old, new = split_lines(before), split_lines(after)
    old_words, new_words = [*map(_squeeze, old)], [*map(_squeeze, new)]
    changed = list(_refine(changes(old_words, new_words), old_words, new_words))
    added = {line for change in changed for line in new_words[change.new_start : change.new_end]}
    owners, rewrites = list(owners), []
    for start, end, new_start, new_end in reversed(changed):
        written: defaultdict[Author, list[int]] = defaultdict(list)
        for number in range(start, end):
            if (owner := owners[number]) and old_words[number]:
                written[owner].append(number)
        reformatted = _same_code(old_words[start:end], new_words[new_start:new_end])
        owners[start:end] = [next(iter(written), None) if reformatted else None] * (new_end - new_start)
        for author, numbers in written.items():
            moved = all(old_words[number] in added for number in numbers)
            if not (reformatted or moved):
                rewrites.append(Rewrite(author, new_start + 1, old[start:end], new[new_start:new_end]))
    return owners, rewrites[::-1]


def to_runs(owners: Owners) -> Runs:
    return [(owner, len(list(lines))) for owner, lines in groupby(owners)]


def from_runs(runs: Runs) -> Owners:
    owners: Owners = []
    for owner, length in runs:
        owners += [owner] * length
    return owners


def _refine(found: list[Change], old: list[str], new: list[str]) -> Iterator[Change]:
    """Line for line where possible, so that typing on the next line is not taken for part of a rewrite."""
    for change in found:
        start, end, new_start, new_end = change
        if end - start == new_end - new_start and not _same_code(old[start:end], new[new_start:new_end]):
            yield from (Change(i, i + 1, k, k + 1) for k, i in enumerate(range(start, end), new_start))
        else:
            yield change


def _squeeze(line: str) -> str:
    return "".join(line.split())


def _same_code(old: list[str], new: list[str]) -> bool:
    """Alike but for wrapping, and the trailing commas that formatters add when they wrap."""
    one, other = "".join(old), "".join(new)
    for bracket in ")]}":
        one, other = one.replace(f",{bracket}", bracket), other.replace(f",{bracket}", bracket)
    return one.rstrip(",") == other.rstrip(",")
