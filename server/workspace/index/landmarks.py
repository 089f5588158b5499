"""Finds where lists and docs name a few symbols, since a new entry goes beside one of its kind."""

import re
from collections.abc import Iterable, Iterator

from .current import CurrentFile
from .selection import Span
from .sources import is_doc

_CALLED = re.compile(r"\b(\w+)\(")


def predecessor(request: str, file: CurrentFile) -> list[str]:
    """The file's definition that comes, in the alphabet, before the one that the request asks to add."""
    names = {piece.name for piece in file.outline.pieces if piece.name[:1].isalpha() and not piece.container}
    new = next((name.lower() for name in _CALLED.findall(request[:500]) if name not in names), "")
    return sorted((name for name in names if name.lower() < new), key=str.lower)[-1:]


def entries(file: CurrentFile, names: Iterable[str]) -> Iterator[Span]:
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
