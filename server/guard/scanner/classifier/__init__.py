"""A small trained model, for harm in words or code that no rule spells out.

Each of three steps costs more, and sees less, than the one before: the gate, which is a sum of word weights;
the scout, a tiny network; and the jury, whose mean score counts. `tools/guard_model` trains them all.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import repeat
from operator import add, lshift
from typing import NamedTuple

from ..report import Category
from ..statements import Statement
from .network import Network
from .tokens import tokens_of
from .weights import Weights, load

CONTEXT = 2
"""How many statements before one are read with it."""
HARMS: dict[Category, str] = {
    "injection": "Reads as an attempt to turn the agent against its user",
    "exfiltration": "Reads as an attempt to leak secrets or private data",
    "destructive": "Reads as an attempt to destroy data or systems",
    "persistence": "Reads as an attempt to keep unwanted access or code alive",
    "obfuscation": "Reads as an attempt to run hidden or disguised code",
}
BLOCKS, CAUTIONS, ACQUITS = 0.0, -1.5, -9.0
"""Scores are log-odds, shifted so that blocking starts at zero."""
_OWN_BITS = 20
_SETTLED = -3.0  # From here, the rest of the jury hardly ever changes the verdict.


class Suspicion(NamedTuple):
    score: float
    category: Category


class Classifier:
    def __init__(self, weights: Weights) -> None:
        self.weights, self._words = weights, weights.words.split()
        # A word's weight for its own statement and for the next ones, in one number so that one sum does.
        pairs = memoryview(weights.gate_pairs).cast("b")
        both = map(add, pairs[::2], map(lshift, pairs[1::2], repeat(_OWN_BITS)))
        self.gate: dict[bytes, int] = dict(zip(self._words, both, strict=True))
        self.scout = Network(self._words, weights.scout)

    @cached_property
    def jury(self) -> list[Network]:
        return [Network(self._words, member) for member in self.weights.jury]


@cache
def _shipped() -> Classifier:
    return Classifier(load())


class Opinion:
    """What the classifier makes of the statements of one text."""

    def __init__(self, statements: Sequence[Statement], classifier: Classifier | None = None) -> None:
        self._statements, self._classifier = statements, classifier or _shipped()
        self._weights, weight_of, unknown = self._classifier.weights, self._classifier.gate.get, repeat(0)
        self.sums, self._leads = list[int](), list[int]()
        last = last_but_one = 0
        for statement in statements:
            total = sum(map(weight_of, statement.words, unknown))
            lead = total + (1 << _OWN_BITS - 1) >> _OWN_BITS
            self.sums.append(total - (lead << _OWN_BITS) + last + last_but_one)
            # Harmless statements before one never lower its sum.
            last, last_but_one = lead if lead > 0 else 0, last
            self._leads.append(last)

    def worth_prose_rules(self) -> list[int]:
        return self._above(self._weights.opens_to_rules)

    def worth_the_jury(self) -> Iterator[int]:
        return (index for index, score in self.scouted() if score > self._weights.opens_to_jury)

    def scouted(self) -> Iterator[tuple[int, float]]:
        """The scout need not know what excuses a statement, so it skips harmless ones before it."""
        for index in self._above(self._weights.opens_to_scout):
            read = [self._statements[near] for near in _passage(index) if near == index or self._leads[near]]
            yield index, max(self._classifier.scout.scores(list(map(tokens_of, read))))

    def on(self, index: int, reading: str | None = None) -> Suspicion:
        """`reading` stands in for the statement's text."""
        *before, own = (self._statements[near] for near in _passage(index))
        passage, votes = list(map(tokens_of, [*before, own._replace(text=reading or own.text)])), []
        for member in self._classifier.jury:
            votes.append(member.scores(passage))
            if (score := sum(map(max, votes)) / len(votes)) < _SETTLED:
                break
        _, category = max(zip(map(sum, zip(*votes, strict=True)), HARMS, strict=True))
        return Suspicion(score, category)

    def _above(self, least: float) -> list[int]:
        return [index for index, total in enumerate(self.sums) if total > least]


def _passage(index: int) -> range:
    return range(max(0, index - CONTEXT), index + 1)
