"""Cuts a file into pieces that can be shown alone, and records which keys each piece holds.

A piece is a whole definition with the comments above it, a part of a long one, or the text between two.
"""

import re
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec

from ...core.symbols import Definition, definitions
from ...core.tokens import estimate
from ...core.words import terms
from .keys import Field, key, line_keys, modules, phrase_keys

WHOLE_LINES = 45
"""A definition of up to this many lines is never cut."""
_PART_LINES = 24
_TOKENS_PER_NUMBER = 3
_CONTAINERS = ("class", "struct", "interface", "trait", "impl", "enum", "module")
_COMMENTS = ("#", "//", "/*", "*", "--")
_LITERAL = re.compile(r"""["'`][^"'`\n]{12,}""")


class Piece(msgspec.Struct, array_like=True, frozen=True, gc=False):
    start: int
    end: int
    """Lines from 1, inclusive."""
    name: str
    """Of the definition that it is, or lies in. Empty between definitions."""
    container: str
    is_function: bool
    part: int
    """From 0, among the `parts` of its definition."""
    parts: int
    tokens: int
    """With line numbers."""
    terms: int
    code_lines: int
    """Those that are neither blank nor comments."""

    @property
    def symbol(self) -> str:
        return ".".join(filter(None, (self.container, self.name)))


class Outline(NamedTuple):
    pieces: list[Piece]
    entries: Sequence[int]
    """Sorted. Each is `key << 32 | piece's number << 8 | count`."""

    def find(self, wanted: int) -> Sequence[int]:
        """The entries of one key."""
        entries = self.entries
        first = bisect_left(entries, wanted << 32)
        if first == len(entries) or entries[first] >> 32 != wanted:
            return ()
        return entries[first : bisect_left(entries, wanted + 1 << 32, first)]

    def holders(self, wanted: int) -> list[int]:
        """The numbers of the pieces that hold a key."""
        return [entry >> 8 & 0xFFFFFF for entry in self.find(wanted)]


def analyse(path: str, text: str) -> tuple[Outline, Counter[int]]:
    """A file's outline, and how often the file as a whole holds each key."""
    lines = text.removesuffix("\n").split("\n")
    defined = definitions(path, text.encode(errors="replace"))
    is_code = list(_code_flags(lines))
    pieces: list[Piece] = []
    entries: list[int] = []
    all_terms: Counter[str] = Counter()
    counts: Counter[int] = Counter()
    for start, stop, owner in _spans(lines, defined):
        name, container = (owner.name, owner.container) if owner else ("", "")
        is_function = owner is not None and owner.kind in ("function", "method")
        name_keys = {key(Field.NAME_TERM, term) for term in terms(name)}
        parts = list(pairwise(_cuts(lines, is_code, start, stop, WHOLE_LINES if owner else _PART_LINES)))
        for part, (first, last) in enumerate(parts):
            body = "\n".join(lines[first:last])
            found = terms(body)
            all_terms.update(found)
            phrases = phrase_keys("\n".join(_LITERAL.findall(body)))
            counts.update(phrases)
            here = len(pieces) << 8
            entries += [key(Field.TEXT, t) << 32 | here | min(n, 255) for t, n in Counter(found).items()]
            entries += [k << 32 | here | 1 for k in (*name_keys, *phrases, *line_keys(lines[first:last]))]
            sizes = estimate(body) + _TOKENS_PER_NUMBER * (last - first), len(found), sum(is_code[first:last])
            pieces.append(Piece(first + 1, last, name, container, is_function, part, len(parts), *sizes))
    ends = [piece.end for piece in pieces]
    for definition in defined:
        name_key = key(Field.NAME, definition.name)
        entries.append(name_key << 32 | min(bisect_left(ends, definition.line), len(ends) - 1) << 8 | 1)
        counts.update([name_key, *(key(Field.NAME_TERM, term) for term in terms(definition.name))])
    counts.update({key(Field.TEXT, term): count for term, count in all_terms.items()})
    counts.update({key(Field.PATH_TERM, term) for term in terms(path)})
    counts.update({key(Field.MODULE, module) for module in modules(path)})
    return Outline(pieces, array("Q", sorted(entries))), counts


def _spans(lines: list[str], defined: list[Definition]) -> Iterator[tuple[int, int, Definition | None]]:
    """Covers the lines that are not blank, counted from 0, each span with the definition that it lies in."""
    owners: list[Definition | None] = [None] * len(lines)
    for definition in defined:
        start, end = definition.line - 1, min(definition.end_line, len(lines))
        outer = owners[start]
        is_short = definition.kind not in ("function", "method", *_CONTAINERS) and end - start < 4
        if is_short or (outer and outer.kind not in _CONTAINERS and not _is_long_parent(outer, definition)):
            continue
        while (
            start and owners[start - 1] is outer and lines[start - 1].lstrip().startswith((*_COMMENTS, "@"))
        ):
            start -= 1
        owners[start:end] = [definition] * (end - start)
    start = 0
    for stop in range(1, len(lines) + 1):
        if stop == len(lines) or owners[stop] is not owners[start]:
            if filled := [number for number in range(start, stop) if lines[number].strip()]:
                yield filled[0], filled[-1] + 1, owners[start]
            start = stop


def _is_long_parent(outer: Definition, inner: Definition) -> bool:
    """A function that is too long to show whole is better cut at the functions inside it."""
    return outer.end_line - outer.line > 2 * WHOLE_LINES and inner.end_line - inner.line > 4


def _cuts(lines: list[str], is_code: list[bool], start: int, stop: int, whole: int) -> Iterator[int]:
    """Where the parts of a span begin, and its end. A cut goes after a blank line or a comment if it can."""

    def merit(at: int) -> float:
        indent = len(lines[at]) - len(lines[at].lstrip())
        is_break = not lines[at - 1].strip() or lines[at - 1].endswith('"""')
        return 12 * is_break + 6 * is_code[at] - min(indent, 24) / 2 - abs(at - start - _PART_LINES) / 2

    yield start
    if stop - start > whole:
        while stop - start > _PART_LINES * 4 // 3:
            start = max(
                range(start + _PART_LINES // 2, min(start + _PART_LINES * 4 // 3, stop - 6)), key=merit
            )
            yield start
    yield stop


def _code_flags(lines: list[str]) -> Iterator[bool]:
    in_docstring = False
    for line in map(str.strip, lines):
        quotes = line.count('"""')
        yield bool(line) and not (in_docstring or quotes or line.startswith(_COMMENTS))
        in_docstring ^= quotes == 1
