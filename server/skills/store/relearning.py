"""Recognises a lesson that the user has reverted or rejected, in other words or under another name."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from ...core.words import is_stop_word, words
from ..format import SKILL_FILE, FormatError, parse
from ..layout import MEMORY_FILES, SKILLS
from .repository import File, FileChange

Pairs = frozenset[tuple[str, str]]

_NUMBERING = re.compile(r"^[\s#*]*(step )?\d+[.):](?!\d)")
_SAME = 0.6
_LONG_PASSAGE = 8


class Lesson(NamedTuple):
    """What a change says that was not said before, as pairs of neighbouring telling words, stemmed."""

    kind: str
    pairs: Pairs

    def repeats(self, old: "Lesson") -> bool:
        if self.kind != old.kind or not (shared := len(self.pairs & old.pairs)):
            return False
        mine, theirs = _numbers(self.pairs), _numbers(old.pairs)
        if mine - theirs and theirs - mine:
            return False  # The same sentence with another port or version is a correction.
        if shared >= _SAME * len(old.pairs) and shared >= min(2, len(self.pairs) - 1):
            return True
        if _words(self.pairs) == _words(old.pairs) and 2 * shared >= len(old.pairs):
            return True  # The same clauses in another order.
        return shared >= _LONG_PASSAGE and shared >= 0.8 * len(self.pairs)


def lesson_of(changes: Mapping[str, FileChange]) -> Lesson:
    added: set[tuple[str, str]] = set()
    described: set[tuple[str, str]] = set()
    removed: set[tuple[str, str]] = set()
    for path, change in changes.items():
        if path.startswith(f"{SKILLS}/") or path in MEMORY_FILES.values():
            (old_description, old), (new_description, new) = (_pairs_in(path, file) for file in change)
            added |= new - old
            described |= new_description - old_description
            removed |= old - new
    # A skill is known by its text; its description counts only where nothing else changes.
    return (
        Lesson("add", frozenset(added or described))
        if added or described
        else Lesson("remove", frozenset(removed))
    )


def _pairs_in(path: str, file: File | None) -> tuple[Pairs, Pairs]:
    description, text = "", file.text if file else ""
    if file and path.endswith(f"/{SKILL_FILE}"):
        try:
            document = parse(text)
            description, text = document.description, document.body
        except FormatError:
            pass
    return _pairs(description), _pairs(text)


def _pairs(text: str) -> Pairs:
    lines = map(_telling, text[:200_000].casefold().splitlines())
    return frozenset(pair for terms in lines for pair in pairwise(terms * 2 if len(terms) == 1 else terms))


def _telling(line: str) -> list[str]:
    found = words(_NUMBERING.sub("", line).replace("_", " "))
    return [term for word, terms in found if not is_stop_word(word[0]) for term in terms]


def _words(pairs: Pairs) -> set[str]:
    return {word for pair in pairs for word in pair}


def _numbers(pairs: Pairs) -> set[str]:
    return {word for word in _words(pairs) if any(map(str.isdigit, word))}
