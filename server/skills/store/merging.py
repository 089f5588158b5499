"""Applies a change to files that have moved on since.

git calls changes to neighbouring lines a conflict, and in a memory every entry is a neighbour of the next.
Here only a change to the same lines is one.
"""

from collections.abc import Mapping

from ...core import diffs
from ...core.errors import NightdeskError
from ...core.lines import split_lines
from ...core.text import newline_of
from ..layout import MEMORY_FILES, STATE, VERSION_FILE
from .draft import Draft
from .repository import File, FileChange


class ConflictError(NightdeskError):
    def __init__(self, path: str) -> None:
        super().__init__(f"The same lines of {path} have changed since.")
        self.path = path


def apply(draft: Draft, changes: Mapping[str, FileChange]) -> None:
    for path, (base, target) in sorted(changes.items(), key=lambda item: item[1].after is not None):
        current = draft.file(path)
        if path == VERSION_FILE or _data(current) == _data(target):
            continue
        if _data(current) == _data(base) or path.startswith(f"{STATE}/"):
            draft.put(path, target)
            continue
        texts = [file.text if file else "" for file in (base, current, target)]
        whole = (base and target and current) or path in MEMORY_FILES.values()
        merged, clashed = weave(*texts)
        if clashed or not whole or any("\0" in text for text in texts):
            raise ConflictError(path)
        draft.write(path, merged)


def weave(original: str, winner: str, loser: str) -> tuple[str, bool]:
    """Both sides' changes, and whether any of the loser's had to give way. Two additions are both kept."""
    base = _lines(original)
    edits, clashed = _edits(base, _lines(winner)), False
    replaced = {line for start, end in edits for line in range(start, end)}
    within = {line for start, end in edits for line in range(start + 1, end)}
    added_at = {start for start, end in edits if start == end}
    for (start, end), lines in _edits(base, _lines(loser)).items():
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
    newline = newline_of(winner)
    return "".join(line + newline for line in woven + base[done:]), clashed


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


def _lines(text: str) -> list[str]:
    return [line.rstrip("\r\n") for line in split_lines(text)]


def _data(file: File | None) -> bytes | None:
    return file and file.data
