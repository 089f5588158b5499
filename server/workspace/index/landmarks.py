"""Finds the neighbours of a change in lists, docs and tests, since an entry goes beside one of its kind."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice, takewhile

from .current import CurrentFile
from .focus import symbol_parts
from .ranking import FileRanking
from .selection import Span
from .sources import is_doc, is_source

_CALLED = re.compile(r"\b(\w+)\(")
_KEY = re.compile(r"\b(?:\w+(?:[-_]\w+)+|[A-Z][A-Z\d]+)\b")
_ENTRY_LINES, _SIBLINGS = 30, 2


def landmarks(request: str, files: Collection[CurrentFile], symbols: Iterable[str]) -> Iterator[Span]:
    """Where these files list the symbols and a new name's neighbour, and how they end."""
    names = [symbol_parts(symbol)[-1] for symbol in symbols]
    neighbours = [name for file in files if is_source(file.path) for name in _predecessor(request, file)]
    for file in files:
        yield from _entries(file, dict.fromkeys([*names, *neighbours] if is_doc(file.path) else neighbours))
        if neighbours and is_source(file.path):
            last = file.outline.pieces[-1].end
            yield Span(file, max(1, last - 2), last)


def mentioned(request: str, files: Mapping[int, CurrentFile]) -> list[tuple[int, str]]:
    """The files' definitions that the request mentions, as in "add one like powerset"."""
    words = set(re.findall(r"\w{6,}", request[:1_000]))
    found: dict[str, int] = {}
    for number, file in files.items():
        for piece in file.outline.pieces if is_source(file.path) else ():
            if piece.name in words and not piece.container:
                found.setdefault(piece.name, number)
    return [(number, name) for name, number in found.items()]


def siblings(files: Mapping[int, CurrentFile], ranking: FileRanking) -> Iterator[tuple[int, str]]:
    """In the first source files, the definitions that are most like the request."""
    for number in islice((number for number, file in files.items() if is_source(file.path)), _SIBLINGS):
        chances = ranking.pieces(number)
        pieces = (files[number].outline.pieces[at] for at in sorted(chances, key=lambda at: -chances[at]))
        names = dict.fromkeys(piece.name for piece in pieces if piece.name[:1].isalpha())
        yield from ((number, name) for name in islice(names, _SIBLINGS))


def _predecessor(request: str, file: CurrentFile) -> list[str]:
    """The file's definition that comes, in the alphabet, before the one that the request asks to add."""
    names = {piece.name for piece in file.outline.pieces if piece.name[:1].isalpha() and not piece.container}
    new = next((name.lower() for name in _CALLED.findall(request[:500]) if name not in names), "")
    return sorted((name for name in names if name.lower() < new), key=str.lower)[-1:]


def _entries(file: CurrentFile, names: Iterable[str]) -> Iterator[Span]:
    """For each name, the first line of a doc that has it, or of code that holds nothing else."""
    for name in map(re.escape, names):
        pattern = rf"(?m)^.*[`:] ?{name}\b" if is_doc(file.path) else rf"(?m)^[^\w\n]+{name}[^\w\n(]*$"
        if found := re.search(pattern, file.text):
            line = file.text.count("\n", 0, found.start()) + 1
            yield Span(file, line, line + any(file.lines[line : line + 1]))


def named_after(name: str, file: CurrentFile | None) -> str:
    """For `sliced`, a test such as `SlicedTests` or `test_sliced`. Empty if there is none."""
    wanted = name.lower().replace("_", "")
    names = (piece.container or piece.name for piece in file.outline.pieces) if file and wanted else ()
    return next((one for one in names if re.sub(r"_|tests?", "", one.lower()) == wanted), "")


def keyed_entry(request: str, near: Span) -> Iterator[Span]:
    """The entry with a key such as `'uk-UA'` from the request, in the table where `near` lies."""
    file, keys = near.file, "|".join(_KEY.findall(request[:500]))
    quoted = re.finditer(rf"""(['"])(?:{keys})\1""", file.text) if keys else ()
    numbers = [file.text.count("\n", 0, found.start()) + 1 for found in islice(quoted, 50)]
    if line := min(numbers, key=lambda number: abs(number - near.start), default=0):
        indent = " " * (len(file.lines[line - 1]) - len(file.lines[line - 1].lstrip()))
        rest = takewhile(lambda text: text.startswith(indent), file.lines[line : line + _ENTRY_LINES])
        yield Span(file, line, line + len([*rest]))
