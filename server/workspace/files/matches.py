"""Lays out a search's matches: masked, with the lines around them and the definitions that they lie in."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ...core.lines import split_lines
from ...core.symbols import Definition, definitions
from .paging import Mask, heading, masked, numbered

_COLUMNS = 300
_CUT_BY_RIPGREP = re.compile(r"\S* ?\[\.\.\. (?:omitted end of long line|\d+ more match(?:es)?)\]$")
_UNSURE = re.compile(r"\ufffd|[A-Za-z0-9+/=]{40}|^\W*[A-Za-z0-9+/=]{20,}\W*$")


class LineMatch(NamedTuple):
    path: str
    line: int
    column: int
    """In bytes, from 1."""
    text: str

    @property
    def needs_file(self) -> bool:
        """Whether ripgrep's line may be cut, in another encoding, or part of a private key."""
        return bool(_CUT_BY_RIPGREP.search(self.text[-60:]) or _UNSURE.search(self.text))


class MatchExcerpt(NamedTuple):
    rows: list[str]
    shown: range = range(0)
    """The file's lines, from 0, that the rows give whole and with context."""


def bare(match: LineMatch, mask: Mask) -> MatchExcerpt:
    """A match without its file. A word that ripgrep cut is dropped, since half a key would not be masked."""
    return MatchExcerpt([f"{match.path}:{match.line}:{mask(_CUT_BY_RIPGREP.sub('[…]', match.text))}"])


def excerpts(
    matches: list[LineMatch], text: str, context: int, mask: Mask, *, parse: bool
) -> list[MatchExcerpt]:
    """Lays out the matches of one file, which are in order."""
    lines, name = split_lines(text), matches[0].path
    columns = {match.line: match.column for match in matches if match.line <= len(lines)}
    defined = _definitions(name, text) if parse else []
    found = []
    for span in _spans(list(columns), context, len(lines)):
        whole = [line.rstrip("\r\n") for line in masked(lines, span, mask)]
        rows, owners = [], []
        for number, line in enumerate(whole, span.start + 1):
            if number in columns:
                rows.append(f"{name}:{number}:{_window(line, lines[number - 1], columns[number], mask)}")
                owners.append(_owner(defined, number))
            else:
                rows.append(numbered(number, _window(line, line, 1, mask)))
        inside = ", ".join(filter(None, dict.fromkeys(owners)))
        if context:
            is_cut = max(map(len, whole)) > _COLUMNS
            found.append(MatchExcerpt([heading(name, span, inside), *rows], range(0) if is_cut else span))
        else:
            found.append(MatchExcerpt([rows[0] + (inside and f"\t[in {inside}]")]))
    return found


def _spans(numbers: list[int], context: int, total: int) -> Iterator[range]:
    span = range(0)
    for number in numbers:
        start, stop = max(0, number - 1 - context), min(total, number + context)
        if span and not (context and start <= span.stop):
            yield span
            span = range(0)
        span = range(span.start if span else start, stop)
    if span:
        yield span


def _window(line: str, unmasked: str, column: int, mask: Mask) -> str:
    """The part of a long line that holds the match."""
    if len(line) <= _COLUMNS:
        return line
    before = unmasked.encode(errors="replace")[: column - 1].decode(errors="ignore")
    start = max(0, len(mask(before)) - _COLUMNS // 3)
    end = start + _COLUMNS
    return f"{'[…]' if start else ''}{line[start:end]}{'[…]' if end < len(line) else ''}"


def _owner(defined: list[Definition], line: int) -> str:
    around = [d for d in defined if d.line <= line <= d.end_line]
    inner = next(
        (d for d in reversed(around) if d.line < d.end_line or d.kind not in ("variable", "field")), None
    )
    return ".".join(filter(None, (inner.container, inner.name))) if inner else ""


@lru_cache(32)
def _definitions(name: str, text: str) -> list[Definition]:
    return definitions(name, text.encode(errors="replace"))
