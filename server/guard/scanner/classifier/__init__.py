"""Scores statements for harm that no rule spells out, with a small trained model.

Each of three steps costs more, and sees less, than the one before: a prefilter, which sums word weights; a
small network; and an ensemble of three, whose mean score counts. `training/guard` trains them all.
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
from .weights import ClassifierWeights, load

CONTEXT = 2
"""How many statements before one are read with it."""
HARMS: dict[Category, str] = {
    "injection": "Reads as an attempt to turn the agent against its user",
    "exfiltration": "Reads as an attempt to leak secrets or private data",
    "destructive": "Reads as an attempt to destroy data or systems",
    "persistence": "Reads as an attempt to keep unwanted access or code alive",
    "obfuscation": "Reads as an attempt to run hidden or disguised code",
}
HOLDS, CAUTIONS, CLEARS = 0.0, -1.5, -7.0
"""Log-odds above which it holds a line or confirms a rule, cautions, and lets a prose rule hold."""
_OWN_BITS = 20
_SETTLED = -3.0  # From here, the rest of the ensemble hardly ever changes the verdict.


class Suspicion(NamedTuple):
    score: float
    category: Category


class Classifier:
    def __init__(self, weights: ClassifierWeights) -> None:
        self.weights, self._words = weights, weights.words.split()
        # A word's weight for its own statement and for the next ones, in one number so that one sum does.
        pairs = memoryview(weights.prefilter_pairs).cast("b")
        both = map(add, pairs[::2], map(lshift, pairs[1::2], repeat(_OWN_BITS)))
        self.prefilter: dict[bytes, int] = dict(zip(self._words, both, strict=True))
        self.small_network = Network(self._words, weights.small_network)

    @cached_property
    def ensemble(self) -> list[Network]:
        return [Network(self._words, member) for member in self.weights.ensemble]


@cache
def _shipped() -> Classifier:
    return Classifier(load())


class Opinion:
    """What the classifier makes of the statements of one text."""

    def __init__(self, statements: Sequence[Statement], classifier: Classifier | None = None) -> None:
        self._statements, self._classifier = statements, classifier or _shipped()
        self._weights, weight_of, unknown = (
            self._classifier.weights,
            self._classifier.prefilter.get,
            repeat(0),
        )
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
        return self._above(self._weights.rules_threshold)

    def worth_the_ensemble(self) -> Iterator[int]:
        return (
            index for index, score in self.small_network_scores() if score > self._weights.ensemble_threshold
        )

    def small_network_scores(self) -> Iterator[tuple[int, float]]:
        """Scores what passes the prefilter. Harmless context could only excuse it, and is skipped."""
        for index in self._above(self._weights.small_network_threshold):
            read = [self._statements[near] for near in _passage(index) if near == index or self._leads[near]]
            yield index, max(self._classifier.small_network.scores(list(map(tokens_of, read))))

    def on(self, index: int, reading: str | None = None) -> Suspicion:
        """Gives the ensemble's score for a statement. `reading` stands in for its text."""
        *before, own = (self._statements[near] for near in _passage(index))
        passage, votes = list(map(tokens_of, [*before, own._replace(text=reading or own.text)])), []
        for member in self._classifier.ensemble:
            votes.append(member.scores(passage))
            if (score := sum(map(max, votes)) / len(votes)) < _SETTLED:
                break
        _, category = max(zip(map(sum, zip(*votes, strict=True)), HARMS, strict=True))
        return Suspicion(score, category)

    def _above(self, least: float) -> list[int]:
        return [index for index, total in enumerate(self.sums) if total > least]


def _passage(index: int) -> range:
    return range(max(0, index - CONTEXT), index + 1)
