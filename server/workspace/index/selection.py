"""Spends the token budget on spans of lines, and joins the chosen ones into excerpts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import inf
from typing import NamedTuple

from ...core.tokens import estimate
from ...guard.secrets import mask
from .current import CurrentFile

_SYMBOL_TOKENS = 10


class Span(NamedTuple):
    file: CurrentFile
    start: int
    end: int
    """Lines from 1, inclusive."""

    @property
    def is_at_end(self) -> bool:
        return not any(map(str.strip, self.file.lines[self.end :]))


class Excerpt(NamedTuple):
    path: str
    start_line: int
    end_line: int
    """From 1, inclusive."""
    text: str
    """Those lines, with plain line feeds and no line numbers."""
    symbol: str
    """The definition that it is or lies in, as `Class.method`. Empty if there is none, or several."""


class ExcerptSelection:
    def __init__(self, budget: int) -> None:
        self.room = budget
        self._chosen: defaultdict[str, set[int]] = defaultdict(set)

    def take(self, spans: Iterable[Span], limit: float = inf, count: float = inf) -> None:
        """In order, up to `count` of those that still fit within `limit` tokens and the budget.

        A span that holds a credential is left out, since nobody asked to send it.
        """
        floor = max(0, self.room - limit)
        for file, start, end in spans:
            chosen = self._chosen[file.path]
            start, end = _bridge(file, chosen, start, -1), _bridge(file, chosen, end, 1)
            new = [number for number in range(start, end + 1) if number not in chosen]
            cost = file.tokens(new)
            if chosen.isdisjoint(range(start - 1, end + 2)):
                cost += estimate(f"\n{file.path}:{start}-{end}\n") + _SYMBOL_TOKENS
            if new and count and self.room - cost >= floor and mask(text := file.cut(start, end)) == text:
                chosen.update(new)
                self.room -= cost
                count -= 1

    def excerpts(self, file: CurrentFile) -> Iterator[Excerpt]:
        chosen = self._chosen[file.path]
        starts = sorted(number for number in chosen if number - 1 not in chosen)
        ends = sorted(number for number in chosen if number + 1 not in chosen)
        for start, end in zip(starts, ends, strict=True):
            symbols = {
                piece.symbol for piece in file.outline.pieces if piece.start <= end and start <= piece.end
            }
            symbol = symbols.pop() if len(symbols) == 1 else ""
            yield Excerpt(file.path, start, end, file.cut(start, end), symbol)


def _bridge(file: CurrentFile, chosen: set[int], edge: int, step: int) -> int:
    """Moves an edge over a few blank lines, if chosen ones lie beyond them."""
    for number in range(edge + step, edge + 4 * step, step):
        if number in chosen:
            return number - step
        if not 0 < number <= len(file.lines) or file.lines[number - 1].strip():
            break
    return edge
