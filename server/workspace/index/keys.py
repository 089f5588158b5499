"""What the index looks things up by: 32-bit hashes of terms, names, paths, phrases and lines.

Files and requests are keyed by the same functions, so that the two agree.
"""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from zlib import crc32

_PHRASE = re.compile(r"[a-z]+(?: [a-z]+){2,}")
_SHORTEST_LINE = 16
_FOLDER_MODULES = ("__init__", "index", "mod", "init")


class Field(IntEnum):
    TEXT = 1
    """A term of the text."""
    NAME_TERM = 2
    """A term of a defined name."""
    NAME = 3
    """A defined name, exactly."""
    PATH_TERM = 4
    MODULE = 5
    """The end of a path, without the suffix: `printing/latex`."""
    PHRASE = 6
    """Three words in a row of a string literal, which finds the source of an error message."""
    LINE = 7
    """A whole line, which finds pasted code and the frames of a traceback."""
    PATH = 8


def key(field: Field, text: str) -> int:
    return crc32(text.encode(errors="replace"), field)


def phrase_keys(text: str) -> set[int]:
    runs = map(str.split, _PHRASE.findall(text.lower()))
    return {key(Field.PHRASE, " ".join(run[at : at + 3])) for run in runs for at in range(len(run) - 2)}


def line_keys(lines: Iterable[str]) -> set[int]:
    return {key(Field.LINE, line) for line in map(str.strip, lines) if len(line) >= _SHORTEST_LINE}


def modules(path: str) -> Iterator[str]:
    """The ways to name a file as a module, shortest first: `latex`, `printing/latex` and so on."""
    *folders, name = path.lower().split("/")
    stem = name.rpartition(".")[0] or name
    for parts in ([*folders, stem], folders if stem in _FOLDER_MODULES else []):
        for count in range(1, min(len(parts), 4) + 1):
            yield "/".join(parts[-count:])
