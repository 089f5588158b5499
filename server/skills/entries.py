"""Splits a memory file into entries: a line, usually a bullet, with the indented lines that continue it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..core.text import encodable

_END = r"(?:\r\n?|\n)"
ENTRY = re.compile(
    rf"(?:^|(?<=\r)|(?<=\A\ufeff))[ \t]*[^\s\ufeff][^\r\n]*(?:{_END}[ \t]+(?![-*+] )\S[^\r\n]*)*{_END}?", re.M
)


class MemoryEntry(NamedTuple):
    text: str
    """With plain line endings, and none at its end."""
    line: int
    start: int
    end: int


def entries_of(text: str) -> Iterator[MemoryEntry]:
    line, at = 1, 0
    for found in ENTRY.finditer(text):
        line, at = line + len(re.findall(_END, text[at : found.start()])), found.start()
        yield MemoryEntry(encodable(re.sub(_END, "\n", found[0])).rstrip(), line, *found.span())
