"""Where in a message the query matched."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from ...core.text import printable
from ...core.words import is_unspaced, words

_WIDTH, _LEAD = 160, 40
_CHUNK = 2_000

Span = tuple[int, int, str]


def snippet(text: str, wanted: Collection[str]) -> tuple[str, list[str]]:
    """One line around the best match, and the words in it that matched."""
    spans = best_spans(text, wanted)
    first = spans[0][0] if spans else 0
    start = max(0, min(first - _LEAD, len(text) - _WIDTH))
    stop = max(start + _WIDTH, spans[-1][1] if spans else 0)
    if start and (gap := re.search(r"\s", text[start:first])):
        start += gap.end()
    if stop < len(text) and (gap := re.search(r"\s\S{0,20}\Z", text[:stop][-21:])):
        stop = max(stop - len(gap[0]), spans[-1][1] if spans else 0)
    line = printable(" ".join(text[start:stop].split()))
    matched = list(dict.fromkeys(text[begin:end] for begin, end, _ in spans))
    return f"{'…' if start else ''}{line}{'…' if stop < len(text) else ''}", matched


def highlight(line: str, matched: Sequence[str], before: str, after: str) -> str:
    if not matched:
        return line
    either = "|".join(
        re.escape(word) if is_unspaced(word) else rf"(?<![a-zA-Z]){re.escape(word)}(?![a-zA-Z])"
        for word in sorted(matched, key=len, reverse=True)
    )
    return re.sub(f"(?:{either})+", lambda match: f"{before}{match[0]}{after}", line)


def best_spans(text: str, wanted: Collection[str]) -> list[Span]:
    """The matches in the first stretch of a snippet's width that has the most different terms."""
    if len(text) > 2 * _CHUNK:
        # Splitting all of a long output into terms is slow, and a stem is nearly always in its word.
        def promise(start: int) -> int:
            chunk = text[start : start + _CHUNK + _WIDTH].lower()
            return sum(term[: max(3, len(term) - 1)] in chunk for term in wanted)

        start = max(range(0, len(text), _CHUNK), key=promise)
        if spans := _densest(_spans(text, max(0, start - _WIDTH), start + _CHUNK + 2 * _WIDTH, wanted)):
            return spans
    return _densest(_spans(text, 0, len(text), wanted))


def _spans(text: str, start: int, stop: int, wanted: Collection[str]) -> list[Span]:
    spans = []
    for word, found in words(text[start:stop]):
        for term in found:
            if term in wanted:
                begin, end = word.span()
                # A run of Chinese is one "word" as long as its sentence.
                if not word[0].isascii() and any(map(is_unspaced, found)):
                    inner = re.search(rf"{re.escape(term)}[a-z]*", word[0], re.IGNORECASE)
                    begin, end = (begin + inner.start(), begin + inner.end()) if inner else (begin, end)
                spans.append((start + begin, start + min(end, begin + _WIDTH), term))
    return sorted(spans)


def _densest(spans: list[Span]) -> list[Span]:
    best, most, first = slice(0), 0, 0
    inside: Counter[str] = Counter()
    for last, (_, end, term) in enumerate(spans):
        inside[term] += 1
        while first < last and end - spans[first][0] > _WIDTH - _LEAD:
            inside -= Counter([spans[first][2]])
            first += 1
        if len(inside) > most:
            best, most = slice(first, last + 1), len(inside)
    return spans[best]
