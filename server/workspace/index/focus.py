"""Chooses what to show of a definition or a file that somebody has pointed to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import log

from ...core.words import terms
from .current import CurrentFile
from .keys import Field, key
from .selection import Span
from .sources import is_doc

_LINES_ABOVE = 2
_MATCH_LINES, _EDGE_LINES = 40, 15
_MATCH_SHARE = 0.55


def symbol_parts(symbol: str) -> list[str]:
    return re.split(r"::|[.#:]", symbol.removesuffix("()"))


def focus(file: CurrentFile, symbol: str, topic: Mapping[str, float], tokens: float) -> list[Span]:
    """Spans of about `tokens` in all, the most useful first. `topic` weighs the terms to look for.

    That is the whole definition, or the whole file if there is no such symbol. Of a larger one it is the best
    match, the end, where things get added, and the start, which has the signature or the imports.
    """
    pieces = file.outline.pieces
    scope = (_definition(file, symbol) if symbol else None) or range(len(pieces))
    first, last = pieces[scope[0]].start, pieces[scope[-1]].end
    if sum(pieces[number].tokens for number in scope) <= tokens:
        return [Span(file, first, last)]
    spans = []
    own = terms(symbol)
    if best := _best_line(file, scope, {term: topic[term] for term in topic if term not in own}):
        number, line = best
        piece, room = pieces[number], tokens * (1 if is_doc(file.path) else _MATCH_SHARE)
        if piece.name and piece.parts == 1 and piece.tokens <= room:
            spans.append(Span(file, piece.start, piece.end))
        else:
            above = grow(file, range(line, max(first, line - _LINES_ABOVE) - 1, -1), room / 2)
            below = grow(file, range(line, min(last, line + _MATCH_LINES) + 1), room * 0.8)
            spans.append(Span(file, above.start, below.end))
        tokens -= file.tokens(range(spans[0].start, spans[0].end + 1))
        if is_doc(file.path):
            return spans
    tail = max(pieces[scope[-1]].start, last - 2 * _EDGE_LINES)
    spans.append(grow(file, range(last, tail - 1, -1), tokens * 0.6))
    return [*spans, grow(file, range(first, min(last, first + _EDGE_LINES) + 1), tokens * 0.4)]


def _definition(file: CurrentFile, symbol: str) -> range | None:
    """The numbers of its pieces, with those of its members."""
    *owners, name = symbol_parts(symbol)
    pieces = file.outline.pieces
    holders = file.outline.holders(key(Field.NAME, name))
    owned = [number for number in holders if set(owners) <= set(pieces[number].symbol.split("."))]
    for first in owned or holders:
        stop, own = first + 1, f"{pieces[first].symbol}."
        while pieces[first].name == name and stop < len(pieces) and f"{pieces[stop].symbol}.".startswith(own):
            stop += 1
        return range(first, stop)
    return None


def _best_line(file: CurrentFile, scope: range, topic: Mapping[str, float]) -> tuple[int, int] | None:
    """A piece's number and a line in it. Terms count for more the fewer pieces have them."""
    weights = {}
    scores: defaultdict[int, float] = defaultdict(float)
    for term, weight in topic.items():
        if holders := [number for number in file.outline.holders(key(Field.TEXT, term)) if number in scope]:
            weights[term] = weight * log((len(scope) + 1) / len(holders))
            for number in holders:
                scores[number] += weights[term]
    lines = {
        (number, line): sum(weights.get(term, 0) for term in set(terms(file.lines[line - 1][:1_000])))
        for number in sorted(scores, key=scores.__getitem__, reverse=True)[:3]
        for line in range(file.outline.pieces[number].start, file.outline.pieces[number].end + 1)
    }
    return max(lines, key=lambda place: lines[place] + scores[place[0]] / 2, default=None)


def grow(file: CurrentFile, numbers: Iterable[int], tokens: float) -> Span:
    """The first line, however long, and as many of the next as fit."""
    taken: list[int] = []
    for number in numbers:
        tokens -= file.tokens([number])
        if taken and tokens < 0:
            break
        taken.append(number)
    return Span(file, min(taken), max(taken))
