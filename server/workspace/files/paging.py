"""Numbered pages of a file, within the room that the model has."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ...core.errors import NightdeskError
from .documents import BOM

_LINE_CHARACTERS = 10_000
_CHUNK = 1 << 20


class NumberedLines(NamedTuple):
    text: str
    lines: range
    """From 0."""
    cut: bool
    """Some line was too long to show whole."""


def numbered(number: int, line: str) -> str:
    return f"{number}\t{line}"


def page(lines: Iterable[str], first: int, limit: int, room: int) -> NumberedLines:
    """`lines` begin at line `first` of the file, counted from 0."""
    shown: list[str] = []
    longest, cut = min(_LINE_CHARACTERS, room // 2), False
    for number, ended in enumerate(islice(lines, limit), first + 1):
        line = ended.removesuffix("\n").removesuffix("\r")
        room -= min(len(line), longest) + 7
        if room < 0:
            break
        if len(line) > longest:
            line, cut = f"{line[:longest]}[… the rest of this line is left out]", True
        shown.append(numbered(number, line))
    return NumberedLines("\n".join(shown), range(first, first + len(shown)), cut)


def fit(lines: list[str], room: int, more: bool, advice: str) -> str:
    """The first lines that there is room for, and `advice` if any are left out here or `more` exist."""
    count = bisect_right(list(accumulate(len(line) + 1 for line in lines)), room - len(advice) - 2)
    return "\n".join(lines[:count] + ([f"[{advice}]"] if more or count < len(lines) else []))


def top_first(names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: (name.count("/"), name))


def read_large(path: Path, first: int, limit: int, room: int) -> str:
    """A page of a file of any size, in constant memory."""
    with path.open("rb") as file:
        _skip_lines(file, first)
        found = page(_lines(file), first, limit, room)
    if not found.lines:
        raise NightdeskError(f"The file ends before line {first + 1}.")
    size = path.stat().st_size
    return f"{found.text}\n[The file has {size:,} bytes. The next offset is {found.lines.stop + 1}.]"


def _lines(file: BinaryIO) -> Iterator[str]:
    while line := file.readline(_LINE_CHARACTERS * 5):
        yield line.decode(errors="replace").removeprefix(BOM)
        if not line.endswith(b"\n"):
            _skip_lines(file, 1)


def _skip_lines(file: BinaryIO, count: int) -> None:
    while count and (chunk := file.read(_CHUNK)):
        if (found := chunk.count(b"\n")) >= count:
            file.seek(-len(chunk.split(b"\n", count)[-1]), 1)
            return
        count -= found
