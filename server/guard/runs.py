"""Finds long unbroken stretches of letters and digits, where keys and encoded text lie."""

import re
from collections.abc import Iterator


class Runs:
    """Finds runs in a translation of the text, which is several times quicker than a character class."""

    def __init__(self, signs: str, shortest: int) -> None:
        inside = (c.isascii() and (c.isalnum() or c in signs) for c in map(chr, range(256)))
        self._marks = bytes(ord("a" if is_inside else " ") for is_inside in inside)
        self._run = re.compile(b"a" * shortest + b"a*")

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        marked = text.encode("ascii", "replace").translate(self._marks)
        return (run.span() for run in self._run.finditer(marked))
