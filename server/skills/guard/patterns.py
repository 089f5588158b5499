"""The notation of the rules, built so that a statement meets only the few patterns that could match it."""

import re
from functools import cache, lru_cache
from itertools import chain, count
from typing import NamedTuple

from .literals import STEM, keys, required
from .report import Category

ANCHOR = 3
_whole_words: dict[bytes, list[tuple[int, str]]] = {}
_stems: dict[bytes, list[tuple[int, str]]] = {}
_numbers = count()
WORDS_ONLY = bytes(c if chr(c).isalnum() and c < 128 else 32 for c in range(256))
"""For `bytes.translate`: what is left splits into the words that `ideas_of` takes."""


class Idea:
    """Ways to say one thing: regular expressions separated by ` | ` or line breaks, matched as whole words.

    Each starts with a literal word, or with punctuation and one. `~` stands for up to four words of the
    same clause, and `…` for any stretch of the statement.
    """

    def __init__(self, *sources: "str | Idea") -> None:
        self.ways: list[str] = []
        for source in sources:
            self.ways += (
                source.ways if isinstance(source, Idea) else re.split(r" \| |\s*\n\s*", source.strip())
            )
        self.bit = 1 << next(_numbers)
        for way in self.ways:
            for key, is_stem in keys(way):
                (_stems if is_stem else _whole_words).setdefault(key, []).append((self.bit, way))

    def __str__(self) -> str:
        """For use inside another pattern, anywhere but at its start."""
        return f"(?:{'|'.join(self.ways)})"

    def starts(self, text: str, words: list[bytes]) -> list[int]:
        """Where the idea occurs in a statement that has these words."""
        ways = {way for word in words if ideas_of(word) & self.bit for way in _ways_of(word)[self.bit]}
        return [
            match.start() for way in ways if _may_match(way, text) for match in compiled(way).finditer(text)
        ]


@lru_cache(maxsize=50_000)
def ideas_of(word: bytes) -> int:
    """The bits of the ideas that may occur where this word does."""
    return sum(_ways_of(word))


@cache
def compiled(way: str) -> re.Pattern[str]:
    body = way.replace(" ~ ", r",? (?:[^ ;:]{1,40} ){0,4}?").replace("…", ".{0,200}?")
    return re.compile(rf"(?<![a-z0-9]){body}(?:(?<![a-z0-9])|(?![a-z0-9]))")


def _may_match(way: str, text: str) -> bool:
    """A test by substrings, which spares most patterns from ever being compiled."""
    for _, choices in required(way):
        for literal in choices:
            if literal in text:
                break
        else:
            return False
    return True


@lru_cache(maxsize=5000)
def _ways_of(word: bytes) -> dict[int, list[str]]:
    ways: dict[int, list[str]] = {}
    stems = (_stems.get(word[:length], ()) for length in range(1, min(len(word), STEM) + 1))
    for bit, way in chain(_whole_words.get(word, ()), *stems):
        ways.setdefault(bit, []).append(way)
    return ways


class Rule(NamedTuple):
    name: str
    category: Category
    message: str
    needs: tuple[Idea, ...]
    """All in one statement. The first is the act, which is what a "never" has to stand before."""
    near: tuple[Idea, ...] = ()
    """Each in that statement or in one close by."""
    unless: Idea | None = None
    """In the same statement, this makes it a caution."""


class Suspicion(NamedTuple):
    name: str
    category: Category
    message: str
    cues: dict[Idea, int]
    """With their weights. A passage is weighed around each statement that has a cue of `ANCHOR` weight."""
    reach: int = 1
    """Statements on either side."""
    enough: int = 5
