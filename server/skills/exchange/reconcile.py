"""Three-way merging that always gives usable text: where both sides changed the same lines, one wins."""

from collections.abc import Mapping
from typing import NamedTuple

from ..format import SKILL_FILE, FormatError, parse
from ..store import File, FileChange
from ..store.merging import weave

Files = Mapping[str, File]


class Reconciled(NamedTuple):
    files: dict[str, File]
    overruled: dict[str, FileChange]
    """What would turn `files` into the result with the other side winning. Empty without a conflict."""


def reconcile(base: Files, winner: Files, loser: Files) -> Reconciled:
    files, overruled = {}, {}
    for path in sorted({*winner, *loser}):
        old, first, second = base.get(path), winner.get(path), loser.get(path)
        merged, clashed = _merge_file(path, old, first, second)
        if merged:
            files[path] = merged
        if clashed and (other := _merge_file(path, old, second, first)[0]) != merged:
            overruled[path] = FileChange(merged, other)
    return Reconciled(files, overruled)


def difference(before: Files, after: Files) -> dict[str, FileChange]:
    pairs = {path: FileChange(before.get(path), after.get(path)) for path in sorted({*before, *after})}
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
    text, clashed = weave(base.text, winner.text, loser.text)
    if path.rpartition("/")[2].lower() == SKILL_FILE.lower():
        try:
            parse(text)
        except FormatError:
            return winner, True
    executable = loser.executable if winner.executable == base.executable else winner.executable
    return File(text.encode(errors="surrogateescape"), executable), clashed
