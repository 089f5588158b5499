"""Merges a store's files, for reverts, proposals, hub updates and team sync."""

from collections.abc import Mapping
from typing import NamedTuple

from ...core.diffs import merge_lines
from ...core.errors import NightdeskError
from ...core.lines import split_lines
from ...core.text import newline_of
from ..format import SKILL_FILE, FormatError, parse
from ..layout import MEMORY_FILES, STATE, VERSION_FILE
from .draft import Draft
from .repository import File, StoreChange

Files = Mapping[str, File]


class ConflictError(NightdeskError):
    def __init__(self, path: str) -> None:
        super().__init__(f"The same lines of {path} have changed since.")
        self.path = path


class Reconciled(NamedTuple):
    files: dict[str, File]
    overruled: dict[str, StoreChange]
    """What would turn `files` into the result with the other side winning. Empty without a conflict."""


def apply(draft: Draft, changes: Mapping[str, StoreChange]) -> None:
    """Make changes to files that may have moved on since. Raises `ConflictError`."""
    for path, (base, target) in sorted(changes.items(), key=lambda item: item[1].after is not None):
        current = draft.file(path)
        if path == VERSION_FILE or _data(current) == _data(target):
            continue
        if _data(current) != _data(base) and not path.startswith(f"{STATE}/"):
            absent = File(b"") if path in MEMORY_FILES.values() else None
            target, conflict = _merge_file(path, base or absent, current or absent, target or absent)
            if conflict:
                raise ConflictError(path)
        draft.put(path, target)


def reconcile(base: Files, winner: Files, loser: Files) -> Reconciled:
    """Merge two sets of files. Where both changed the same lines, the winner's stand."""
    files, overruled = {}, {}
    for path in sorted({*winner, *loser}):
        old, first, second = base.get(path), winner.get(path), loser.get(path)
        merged, conflict = _merge_file(path, old, first, second)
        if merged:
            files[path] = merged
        if conflict and (other := _merge_file(path, old, second, first)[0]) != merged:
            overruled[path] = StoreChange(merged, other)
    return Reconciled(files, overruled)


def difference(before: Files, after: Files) -> dict[str, StoreChange]:
    pairs = {path: StoreChange(before.get(path), after.get(path)) for path in sorted({*before, *after})}
    return {path: change for path, change in pairs.items() if change.before != change.after}


def _merge_file(
    path: str, base: File | None, winner: File | None, loser: File | None
) -> tuple[File | None, bool]:
    if loser in (base, winner):
        return winner, False
    if winner == base:
        return loser, False
    if not (base and winner and loser) or any("\0" in file.text for file in (base, winner, loser)):
        return winner, True
    lines, conflict = merge_lines(*map(_lines, (base, winner, loser)), prose=True)
    newline = newline_of(winner.text)
    text = "".join(line + newline for line in lines)
    if path.rpartition("/")[2].lower() == SKILL_FILE.lower():
        try:
            parse(text)
        except FormatError:
            return winner, True
    executable = loser.executable if winner.executable == base.executable else winner.executable
    return File(winner.with_text(text).data, executable), conflict


def _lines(file: File) -> list[str]:
    return [line.rstrip("\r\n") for line in split_lines(file.text)]


def _data(file: File | None) -> bytes | None:
    return file and file.data
