"""Spends the token budget on pieces, and joins the chosen ones into excerpts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import inf
from typing import NamedTuple

from ...core.text import encodable
from ...core.tokens import estimate
from ...guard.secrets import mask
from .ranking import Place
from .reader import Reader

_GAP_TOKENS = 4
"""For each blank line between two pieces that are joined."""


class Excerpt(NamedTuple):
    path: str
    start_line: int
    end_line: int
    """From 1, inclusive."""
    text: str
    """Those lines, with plain line feeds and no line numbers."""
    symbol: str
    """The definition that it is or lies in, as `Class.method`. Empty if there is none, or several."""


class Selection:
    """`texts` holds the files that pieces may be taken from, and `known` the lines to leave out."""

    def __init__(
        self, reader: Reader, texts: Mapping[int, str], known: Mapping[str, Sequence[range]], budget: int
    ) -> None:
        self._reader, self._texts, self._known = reader, texts, known
        self.room = budget
        self._chosen: defaultdict[int, set[int]] = defaultdict(set)
        self._lines: dict[int, list[str]] = {}

    def take(self, places: Iterable[Place], limit: float, count: float = inf) -> None:
        """In order, up to `count` of those that still fit within `limit` tokens and the budget."""
        floor = max(0, self.room - limit)
        for file, number in places:
            if number in self._chosen[file] or not count:
                continue
            cost = self._cost(file, number)
            if self.room - cost >= floor and self._may_show(file, number):
                self._chosen[file].add(number)
                self.room -= cost
                count -= 1

    def excerpts(self, file: int) -> Iterator[Excerpt]:
        pieces, chosen = self._reader.outline(file).pieces, self._chosen[file]
        for first in sorted(number for number in chosen if number - 1 not in chosen):
            last = first
            while last + 1 in chosen:
                last += 1
            start, end = pieces[first].start, pieces[last].end
            symbols = {piece.symbol for piece in pieces[first : last + 1]}
            symbol = symbols.pop() if len(symbols) == 1 else ""
            yield Excerpt(self._path(file), start, end, self._text(file, start, end), symbol)

    def _cost(self, file: int, number: int) -> int:
        pieces, chosen = self._reader.outline(file).pieces, self._chosen[file]
        piece = pieces[number]
        gaps = [pieces[n + 1].start - pieces[n].end - 1 for n in (number - 1, number) if {n, n + 1} & chosen]
        header = estimate(f"\n{self._path(file)}:{piece.start}-{piece.end} {piece.symbol}\n")
        return piece.tokens + (_GAP_TOKENS * sum(gaps) if gaps else header)

    def _may_show(self, file: int, number: int) -> bool:
        """Not if the model has some of it, nor if it holds a credential, which nobody asked to send."""
        piece = self._reader.outline(file).pieces[number]
        known = self._known.get(self._path(file), ())
        if any(lines.start <= piece.end and piece.start < lines.stop for lines in known):
            return False
        text = self._text(file, piece.start, piece.end)
        return mask(text) == text

    def _text(self, file: int, start: int, end: int) -> str:
        if file not in self._lines:
            self._lines[file] = self._texts[file].split("\n")
        return encodable("\n".join(line.removesuffix("\r") for line in self._lines[file][start - 1 : end]))

    def _path(self, file: int) -> str:
        return self._reader.catalogue.files[file].path
