"""What a rule is, and the sieve that finds the few which a statement could meet."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from .patterns import Idea, Keywords, cues_of
from .phrases import Phrase
from .report import Category

Sign = Idea | Phrase
_ROWS = 6  # More would slow every word, to spare a few long rules a try.


class Rule(NamedTuple):
    name: str
    category: Category
    message: str
    needs: tuple[Sign, ...]
    """All in one statement. The first is the act, which is what a "never" has to stand before."""
    near: tuple[Sign, ...] = ()
    """Each in that statement or in one close by."""
    unless: Sign | None = None
    """In the same statement, this makes it a caution."""


class Sieve:
    """Has a row of bits for the first thing that each rule needs, a row for the second, and so on.

    A word sets the bits of all that it may be part of, and a rule is worth trying if its column is full.
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        columns = [[cues for sign in rule.needs[::-1] for cues in _cues(sign)][:_ROWS] for rule in rules]
        self.rules, self._rows = rules, range(0, max(map(len, columns)) * len(rules), len(rules))
        self._bits, self._unneeded = dict[Keywords, int](), 0
        for column, needs in enumerate(columns):
            self._unneeded |= sum(1 << row + column for row in self._rows[len(needs) :])
            for row, cues in zip(self._rows, needs, strict=False):
                for cue in cues:
                    self._bits[cue] = self._bits.get(cue, 0) | 1 << row + column
        self._later_rows = list(self._rows[1:])
        self._bits_of = _Memo(self._look_up).__getitem__

    def candidates(self, words: list[bytes]) -> list[Rule]:
        full = bits = reduce(or_, filter(None, map(self._bits_of, words)), self._unneeded)
        for row in self._later_rows:
            if not (full := full & bits >> row):
                return []
        rules = []
        while full:
            rules.append(self.rules[column := full.bit_length() - 1])
            full ^= 1 << column
        return rules

    def _look_up(self, word: bytes) -> int:
        bits = 0
        for cue in cues_of(word):
            bits |= self._bits.get(cue, 0)
        return bits


class _Memo(dict[bytes, int]):
    """Quicker than `lru_cache`, which matters for what is asked about every word."""

    def __init__(self, look_up: Callable[[bytes], int]) -> None:
        self._look_up = look_up

    def __missing__(self, word: bytes) -> int:
        if len(self) > 50_000:
            self.clear()
        return self.setdefault(word, self._look_up(word))


def _cues(sign: Sign) -> list[set[Keywords]]:
    if isinstance(sign, Idea):
        return [{sign}]
    seconds = [choice.second_cues for choice in sign.choices if choice.phrases]
    return [choice.cues for choice in sign.choices] + seconds[:1]
