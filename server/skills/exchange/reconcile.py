"""Three-way merging that always gives usable text: where both sides changed the same lines, one wins."""

from collections.abc import Mapping
from typing import NamedTuple

from ...core import diffs
from ..format import SKILL_FILE, FormatError, newline_of, parse
from ..store import Change, File

Files = Mapping[str, File]


class Reconciled(NamedTuple):
    files: dict[str, File]
    overruled: dict[str, Change]
    """What would turn `files` into the result with the other side winning. Empty without a conflict."""


def reconcile(base: Files, winner: Files, loser: Files) -> Reconciled:
    files, overruled = {}, {}
    for path in sorted({*winner, *loser}):
        old, first, second = base.get(path), winner.get(path), loser.get(path)
        merged, clashed = _merge_file(path, old, first, second)
        if merged:
            files[path] = merged
        if clashed and (other := _merge_file(path, old, second, first)[0]) != merged:
            overruled[path] = Change(merged, other)
    return Reconciled(files, overruled)


def difference(before: Files, after: Files) -> dict[str, Change]:
    pairs = {path: Change(before.get(path), after.get(path)) for path in sorted({*before, *after})}
    return {path: change for path, change in pairs.items() if change.before != change.after}


def _merge_file(
    path: str, base: File | None, winner: File | None, loser: File | None
) -> tuple[File | None, bool]:
    if loser in (base, winner):
        return winner, False
    if winner == base:
        return loser, False
    if not (base and winner and loser) or any(b"\0" in file.data for file in (base, winner, loser)):
        return winner, True
    lines, clashed = _weave(*(_lines(file) for file in (base, winner, loser)))
    text = "".join(line + newline_of(winner.text) for line in lines)
    if path.rpartition("/")[2].lower() == SKILL_FILE.lower():
        try:
            parse(text)
        except FormatError:
            return winner, True
    executable = loser.executable if winner.executable == base.executable else winner.executable
    return File(text.encode(errors="surrogateescape"), executable), clashed


def _weave(base: list[str], winner: list[str], loser: list[str]) -> tuple[list[str], bool]:
    """Unlike git, it keeps changes to neighbouring lines, and both of two additions in one place."""
    edits, clashed = _edits(base, winner), False
    replaced = {line for start, end in edits for line in range(start, end)}
    within = {line for start, end in edits for line in range(start + 1, end)}
    added_at = {start for start, end in edits if start == end}
    for (start, end), lines in _edits(base, loser).items():
        if (theirs := edits.get((start, end))) == lines:
            continue
        if start == end and theirs:
            edits[start, end] = _both(theirs, lines)
        elif start in within or replaced & set(range(start, end)) or added_at & set(range(start + 1, end)):
            clashed = True
        else:
            edits[start, end] = lines
    woven, done = [], 0
    for (start, end), lines in sorted(edits.items()):
        woven += base[done:start] + lines
        done = end
    return woven + base[done:], clashed


def _edits(base: list[str], side: list[str]) -> dict[tuple[int, int], list[str]]:
    """A change of as many lines as it replaces counts line by line, so that a conflict stays small."""
    edits: dict[tuple[int, int], list[str]] = {}
    for start, end, new_start, new_end in diffs.changes(base, side):
        if end - start == new_end - new_start:
            pairs = enumerate(side[new_start:new_end], start)
            edits |= {(at, at + 1): [line] for at, line in pairs if line != base[at]}
        else:
            edits[start, end] = side[new_start:new_end]
    return edits


def _both(first: list[str], second: list[str]) -> list[str]:
    shorter, longer = sorted((first, second), key=len)
    return longer if "\n".join(["", *shorter, ""]) in "\n".join(["", *longer, ""]) else first + second


def _lines(file: File) -> list[str]:
    return [line.rstrip("\r\n") for line in diffs.split_lines(file.text)]
