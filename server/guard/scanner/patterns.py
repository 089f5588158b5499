"""Regular expressions, indexed by their words so that a statement meets only the few that could match it."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from .literals import STEM, keys, required

_WORDS_ONLY = bytes(c if chr(c).isalnum() and c < 128 else 32 for c in range(256))
_whole_words: dict[bytes, list[tuple["Keywords", str]]] = {}
_stems: dict[bytes, list[tuple["Keywords", str]]] = {}


class Keywords:
    """Words that make a rule worth trying."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        entry = (self, "")
        for word in words:
            key = word.encode() if word.isalnum() else max(words_of(word), key=len)
            _whole_words.setdefault(key, []).append(entry)


class Idea(Keywords):
    """Ways to write one thing: regular expressions separated by ` | ` or line breaks, matched as whole words.

    Each starts with a literal word, or with punctuation and one. `…` stands for any stretch of the statement.
    """

    def __init__(self, *sources: "str | Idea") -> None:
        self.ways: list[str] = []
        for source in sources:
            self.ways += (
                source.ways if isinstance(source, Idea) else re.split(r" \| |\s*\n\s*", source.strip())
            )
        for way in self.ways:
            for key, is_stem in keys(way):
                for length in range(1, len(key) if is_stem else 0):
                    _stems.setdefault(key[:length], [])  # Lets a look-up stop where no stem goes on.
                (_stems if is_stem else _whole_words).setdefault(key, []).append((self, way))

    def starts(self, text: str) -> list[int]:
        ways = {way for cues in cues_in(text) if self in cues for way in cues[self] if _may_match(way, text)}
        return [match.start() for way in ways for match in compiled(way).finditer(text)] if ways else []


def words_of(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_WORDS_ONLY).split()


@lru_cache(maxsize=20_000)
def cues_of(word: bytes) -> dict[Keywords, tuple[str, ...]]:
    """What may occur where this word does, and in which ways."""
    ways: dict[Keywords, tuple[str, ...]] = {}
    found = list(_whole_words.get(word, ()))
    for length in range(1, min(len(word), STEM) + 1):
        if (start := word[:length]) not in _stems:
            break
        found += _stems[start]
    for cue, way in found:
        ways[cue] = (*ways.get(cue, ()), way)
    return ways


@cache
def compiled(way: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9]){way.replace('…', '.{0,200}?')}(?:(?<![a-z0-9])|(?![a-z0-9]))")


@lru_cache(maxsize=32)
def cues_in(text: str) -> list[dict[Keywords, tuple[str, ...]]]:
    return list(filter(None, map(cues_of, words_of(text))))


def _may_match(way: str, text: str) -> bool:
    """A test by substrings, which spares most patterns from ever being compiled."""
    for _, choices in required(way):
        for literal in choices:
            if literal in text:
                break
        else:
            return False
    return True
