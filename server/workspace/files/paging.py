"""Numbered pages of a file, within the room that the model has."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ...core.decoding import BOM, SNIFFED_BYTES, decode
from ...core.errors import NightdeskError
from ...core.lines import split_lines

_LINE_CHARACTERS = 10_000
_CHUNK = 1 << 20
_KEY_LINES = 120
"""The longest private key has fewer."""
Mask = Callable[[str], str]


class NumberedLines(NamedTuple):
    text: str
    lines: range
    """From 0."""
    cut: bool
    """Some line was too long to show whole."""


def numbered(number: int, line: str) -> str:
    return f"{number}\t{line}"


def heading(name: str, lines: range, definition: str = "") -> str:
    """The line above an excerpt. `recall` reads it back."""
    return f"[{name}:{lines.start + 1}-{lines.stop}{definition and f' in {definition}'}]"


def masked(lines: list[str], span: range, mask: Mask) -> list[str]:
    """Those lines with their secrets masked. A line of a private key is known only by the lines around it."""
    around = lines[max(0, span.start - _KEY_LINES) : span.stop + _KEY_LINES]
    if "PRIVATE KEY" not in (text := "".join(around)):
        return split_lines(mask("".join(lines[span.start : span.stop])))
    return split_lines(mask(text))[min(span.start, _KEY_LINES) :][: len(span)]


def page(lines: Iterable[str], first: int, limit: int, room: int) -> NumberedLines:
    """`lines` begin at line `first` of the file, counted from 0."""
    shown: list[str] = []
    longest, cut = room - 100 if limit == 1 else min(_LINE_CHARACTERS, room // 2), False
    for number, ended in enumerate(islice(lines, limit), first + 1):
        line = ended.removesuffix("\n").removesuffix("\r")
        room -= min(len(line), longest) + 7
        if room < 0:
            break
        if len(line) > longest:
            line, cut = (
                f"{line[:longest]}[… the rest of this line is left out; search can show any part]",
                True,
            )
        shown.append(numbered(number, line))
    return NumberedLines("\n".join(shown), range(first, first + len(shown)), cut)


def fit(lines: list[str], room: int, more: bool, advice: str) -> str:
    """The first lines that there is room for, and `advice` if any are left out here or `more` exist."""
    count = bisect_right(list(accumulate(len(line) + 1 for line in lines)), room - len(advice) - 2)
    return "\n".join(lines[:count] + ([f"[{advice}]"] if more or count < len(lines) else []))


def top_first(names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: (name.count("/"), name))


def read_large(path: Path, first: int, limit: int, room: int, mask: Mask) -> str:
    """A page of a file of any size, in constant memory."""
    lines: list[str] = []
    above, size = min(first, _KEY_LINES), 0
    with path.open("rb") as file:
        head = file.read(SNIFFED_BYTES)
        if b"\0" in head:
            raise NightdeskError(f"{path.name} is too large to read as UTF-16. Use search.")
        codec = decode(head + file.read(_CHUNK) + file.readline(_CHUNK)).encoding.name
        file.seek(0)
        _skip_lines(file, first - above)
        for line in islice(_lines(file, codec), above + limit + _KEY_LINES):
            lines.append(line)
            size += min(len(line), _LINE_CHARACTERS) * (len(lines) > above)
            if size > room + _LINE_CHARACTERS:
                break
    found = page(masked(lines, range(above, above + limit), mask), first, limit, room)
    if not found.lines:
        raise NightdeskError(f"The file ends before line {first + 1}.")
    size = path.stat().st_size
    return f"{found.text}\n[The file has {size:,} bytes. The next offset is {found.lines.stop + 1}.]"


def _lines(file: BinaryIO, codec: str) -> Iterator[str]:
    while line := file.readline(_LINE_CHARACTERS * 25):
        yield line.decode(codec, "replace").removeprefix(BOM).removesuffix("\n") + "\n"
        if not line.endswith(b"\n"):
            _skip_lines(file, 1)


def _skip_lines(file: BinaryIO, count: int) -> None:
    while count and (chunk := file.read(_CHUNK)):
        if (found := chunk.count(b"\n")) >= count:
            file.seek(-len(chunk.split(b"\n", count)[-1]), 1)
            return
        count -= found
