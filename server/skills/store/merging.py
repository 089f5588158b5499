"""Applies a change to files that have moved on since.

git calls changes to neighbouring lines a conflict, and in a memory every entry is a neighbour of the next.
Here only a change to the same lines is one.
"""

from collections.abc import Mapping
from difflib import SequenceMatcher

from ...core.errors import NightdeskError
from ..layout import MEMORY_FILES, STATE, VERSION_FILE
from .draft import Draft
from .repository import Change, File


class ConflictError(NightdeskError):
    def __init__(self, path: str) -> None:
        super().__init__(f"The same lines of {path} have changed since.")
        self.path = path


def apply(draft: Draft, changes: Mapping[str, Change]) -> None:
    for path, (base, target) in sorted(changes.items(), key=lambda item: item[1].after is not None):
        current = draft.file(path)
        if path == VERSION_FILE or _data(current) == _data(target):
            continue
        if _data(current) == _data(base) or path.startswith(f"{STATE}/"):
            draft.put(path, target)
            continue
        whole = (base and target and current) or path in MEMORY_FILES.values()
        merged = merge_lines(*(_data(file) or b"" for file in (base, target, current))) if whole else None
        if merged is None:
            raise ConflictError(path)
        draft.put(path, File(merged, bool(current and current.executable)))


def merge_lines(base: bytes, target: bytes, current: bytes) -> bytes | None:
    """Do to `current` what turned `base` into `target`; None if those lines are no longer there."""
    old, new, now = (data.splitlines(keepends=True) for data in (base, target, current))
    position = {a + n: b + n for a, b, size in _compare(old, now).get_matching_blocks() for n in range(size)}
    for tag, start, end, new_start, new_end in reversed(_compare(old, new).get_opcodes()):
        if tag == "equal":
            continue
        if start < end:
            at = position.get(start, -1)
            if any(position.get(line) != at + line - start for line in range(start, end)):
                return None
        else:
            at = next((position[line] + 1 for line in reversed(range(start)) if line in position), 0)
            if _bare(now[at : at + new_end - new_start]) == _bare(new[new_start:new_end]):
                continue
        now[at : at + end - start] = new[new_start:new_end]
    return b"".join(line if line.endswith((b"\n", b"\r")) else line + b"\n" for line in now[:-1]) + b"".join(
        now[-1:]
    )


def _compare(one: list[bytes], other: list[bytes]) -> "SequenceMatcher[bytes]":
    return SequenceMatcher(None, _bare(one), _bare(other))


def _bare(lines: list[bytes]) -> list[bytes]:
    return [line.rstrip(b"\r\n") for line in lines]


def _data(file: File | None) -> bytes | None:
    return file and file.data
