"""Line diffs and three-way merges, in about linear time where difflib alone would take minutes."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import compress, count, pairwise
from operator import ne
from typing import NamedTuple

from .lines import split_lines

_CONTEXT = 3
_SMALL = 20_000
"""Pairs of lines that difflib compares in a few milliseconds."""
_DEPTH = 8


class Change(NamedTuple):
    """`old[start:end]` became `new[new_start:new_end]`."""

    start: int
    end: int
    new_start: int
    new_end: int


def changes(old: Sequence[str], new: Sequence[str]) -> list[Change]:
    return list(_changes(old, new, 0, 0, _DEPTH))


def unified(before: str, after: str, name: str) -> str:
    """A unified diff; empty if the texts are the same."""
    old, new = split_lines(before), split_lines(after)
    hunks: list[list[Change]] = []
    for change in changes(old, new):
        if hunks and change.start - hunks[-1][-1].end <= 2 * _CONTEXT:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    lines = [f"--- a/{name}\n", f"+++ b/{name}\n"] if hunks else []
    for hunk in hunks:
        lines += _hunk_lines(old, new, hunk)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def merge(base: str, ours: str, theirs: str) -> str | None:
    """Apply both sides' changes to `base`. None if they changed the same place in different ways."""
    if base == ours or ours == theirs:
        return theirs
    lines, conflict = merge_lines(*map(split_lines, (base, ours, theirs)))
    # One side may have dropped the final newline while the other appended.
    return None if conflict or not all(line.endswith("\n") for line in lines[:-1]) else "".join(lines)


def merge_lines(
    base: list[str], winner: list[str], loser: list[str], *, prose: bool = False
) -> tuple[list[str], bool]:
    """Merge three ways, and tell whether a change of the loser's was left out for a conflict.

    Unlike in git, changes to neighbouring lines are no conflict. In `prose` each line stands by itself, so
    two additions at one place are both kept, and a rewritten block is merged line by line.
    """
    edits, conflict = _edits(base, winner, prose), False
    replaced = {line for start, end in edits for line in range(start, end)}
    within = {line for start, end in edits for line in range(start + 1, end)}
    added_at = {start for start, end in edits if start == end}
    for (start, end), lines in _edits(base, loser, prose).items():
        if (rival := edits.get((start, end))) == lines:
            continue
        if prose and start == end and rival:
            edits[start, end] = _both(rival, lines)
        elif (
            rival or start in within or replaced & {*range(start, end)} or added_at & {*range(start + 1, end)}
        ):
            conflict = True
        else:
            edits[start, end] = lines
    merged, done = [], 0
    for (start, end), lines in sorted(edits.items()):
        merged += base[done:start] + lines
        done = end
    return merged + base[done:], conflict


def _edits(base: list[str], side: list[str], by_line: bool) -> dict[tuple[int, int], list[str]]:
    edits: dict[tuple[int, int], list[str]] = {}
    for start, end, new_start, new_end in changes(base, side):
        if by_line and end - start == new_end - new_start:
            pairs = enumerate(side[new_start:new_end], start)
            edits |= {(at, at + 1): [line] for at, line in pairs if line != base[at]}
        else:
            edits[start, end] = side[new_start:new_end]
    return edits


def _both(first: list[str], second: list[str]) -> list[str]:
    shorter, longer = sorted((first, second), key=len)
    return longer if "\n".join(["", *shorter, ""]) in "\n".join(["", *longer, ""]) else first + second


def _changes(old: Sequence[str], new: Sequence[str], at: int, new_at: int, depth: int) -> Iterator[Change]:
    shorter = min(len(old), len(new))
    head = next(compress(count(), map(ne, old, new)), shorter)
    tail = min(shorter - head, next(compress(count(), map(ne, reversed(old), reversed(new))), shorter))
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    at, new_at = at + head, new_at + head
    if not old and not new:
        return
    if 1 < len(old) * len(new) <= _SMALL:
        for tag, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if tag != "equal":
                yield Change(at + i, at + j, new_at + k, new_at + m)
    elif depth and len(old) * len(new) > _SMALL and (anchors := _anchors(old, new)):
        for (i, k), (j, m) in pairwise([(-1, -1), *anchors, (len(old), len(new))]):
            if j - i > 1 or m - k > 1:
                yield from _changes(old[i + 1 : j], new[k + 1 : m], at + i + 1, new_at + k + 1, depth - 1)
    else:
        yield Change(at, at + len(old), new_at, new_at + len(new))


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest ordered run of lines that both sides hold once (patience diff), else of lines in place."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: k for k, line in enumerate(new) if in_new[line] == 1 and in_old[line] == 1}
    pairs = [(i, places[line]) for i, line in enumerate(old) if line in places]
    if not pairs and len(old) == len(new):
        return [(i, i) for i, line in enumerate(old) if line == new[i]]
    tops: list[int] = []
    piles: list[int] = []
    for _, k in pairs:
        piles.append(pile := bisect_left(tops, k))
        tops[pile : pile + 1] = [k]
    run: list[tuple[int, int]] = []
    for pair, pile in zip(reversed(pairs), reversed(piles), strict=True):
        if pile == len(tops) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def _hunk_lines(old: list[str], new: list[str], hunk: list[Change]) -> Iterator[str]:
    first, last = hunk[0], hunk[-1]
    above, below = min(_CONTEXT, first.start), min(_CONTEXT, len(old) - last.end)
    spans = (first.start - above, last.end + below), (first.new_start - above, last.new_end + below)
    yield "@@ -{} +{} @@\n".format(*(f"{start + (end > start)},{end - start}" for start, end in spans))
    position = first.start - above
    for change in hunk:
        yield from (f" {line}" for line in old[position : change.start])
        yield from (f"-{line}" for line in old[change.start : change.end])
        yield from (f"+{line}" for line in new[change.new_start : change.new_end])
        position = change.end
    yield from (f" {line}" for line in old[position : position + below])
