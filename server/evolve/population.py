"""Every organism of a run, and the rules that choose among them."""

import math
from bisect import insort
from collections import Counter, defaultdict
from functools import cached_property
from random import Random
from statistics import fmean, pvariance
from typing import Literal

from msgspec import Struct

from ..core.text import one_line
from .problem import Score

Fate = Literal["evaluated", "screened", "duplicate", "empty"]
FATES: dict[Fate, str] = {
    "screened": "fixed none of the failures shown",
    "duplicate": "had been tried before",
    "empty": "no usable variant",
}
_RANK_EXPONENT = 3
_MOST_HALVINGS = 100
"""Keeps a weight above zero, however often a mutator repeats itself."""
_LOG_LINES = 20
_OVERFIT_GAP = 0.1
# 99%, one-sided: every variant is tested, so at 95% most runs would raise a false alarm.
_BEYOND_CHANCE = 2.326


def percent(score: float) -> str:
    """Format a score, so that nearly perfect does not read as perfect."""
    return f"{min(score, 0.999):.1%}" if 0.995 <= score < 1 else f"{score:.0%}"


class Organism(Struct, dict=True):
    id: int
    parent: int | None
    text: str
    summary: str
    fate: Fate
    train_scores: list[Score] = []
    """For a child that was screened out, only those of the failures that it was tried on."""
    holdout_scores: list[float] = []
    """Bare numbers, so that no word about a holdout case can reach the mutator."""

    @cached_property
    def train(self) -> float:
        return fmean(score.value for score in self.train_scores)

    @cached_property
    def holdout(self) -> float:
        """The mean holdout score, or the training score if there are no holdout cases."""
        return fmean(self.holdout_scores) if self.holdout_scores else self.train

    @cached_property
    def score(self) -> float:
        return (self.train + self.holdout) / 2


class Population:
    def __init__(self) -> None:
        self.organisms: list[Organism] = []
        """In order of birth, which is their id. The first is the seed."""
        self.evaluated: list[Organism] = []
        self._children: defaultdict[int | None, list[Organism]] = defaultdict(list)
        self._expecting: defaultdict[int | None, int] = defaultdict(int)
        self._duplicates: Counter[int | None] = Counter()
        self._ranked: list[Organism] = []
        """The best first, and among equals the newest, so that a search drifts across a plateau."""

    def add(self, organism: Organism) -> None:
        self.organisms.append(organism)
        self._children[organism.parent].append(organism)
        self._expecting[organism.parent] = max(0, self._expecting[organism.parent] - 1)
        self._duplicates[organism.parent] += organism.fate == "duplicate"
        if organism.fate == "evaluated":
            if not self.evaluated or self._beats_best(organism):
                self.best = organism
            self.evaluated.append(organism)
            insort(self._ranked, organism, key=lambda each: (-each.score, -each.id))

    def _beats_best(self, organism: Organism) -> bool:
        better = (organism.holdout, organism.train) > (self.best.holdout, self.best.train)
        return better and organism.train >= self.organisms[0].train

    def draw_parent(self, random: Random) -> Organism:
        """Draw a parent by its rank, discounted by its children, born or on their way.

        Ranks select as firmly among close scores as among distant ones. A duplicate child is a sign that
        the parent has little left to give, so each one halves its weight.
        """
        weights = [
            0.5 ** min(self._duplicates[organism.id], _MOST_HALVINGS)
            / rank**_RANK_EXPONENT
            / (1 + len(self._children[organism.id]) + self._expecting[organism.id])
            for rank, organism in enumerate(self._ranked, 1)
        ]
        (parent,) = random.choices(self._ranked, weights)
        self._expecting[parent.id] += 1
        return parent

    def children(self, parent: Organism) -> list[Organism]:
        return self._children[parent.id]

    def lineage(self, organism: Organism) -> list[Organism]:
        """The organism's ancestors from the seed down, and then itself."""
        line = [organism]
        while line[-1].parent is not None:
            line.append(self.organisms[line[-1].parent])
        return line[::-1]

    def tried(self, parent: Organism) -> list[str]:
        """The changes that led to the parent, then the latest others tried on it or its ancestors."""
        line = self.lineage(parent)[-_LOG_LINES // 2 :]
        kept = {organism.id for organism in line}
        others = [c for o in line for c in self._children[o.id][-_LOG_LINES:] if c.id not in kept]
        lines = []
        for child in (line + others[len(line) - _LOG_LINES :])[:_LOG_LINES]:
            if child.parent is not None and child.summary:
                before = self.organisms[child.parent].train
                result = FATES.get(child.fate) or f"score {before:.2f} to {child.train:.2f}"
                if child.fate == "screened":
                    result += "; " + one_line(child.train_scores[0].feedback.rpartition("\n")[2])
                lines.append(
                    f"{'In this version' if child.id in kept else 'In another'}: {child.summary} ({result})"
                )
        return lines

    def overfits(self, organism: Organism) -> bool:
        """Whether its gain over the seed on training cases outruns that on holdout cases beyond chance."""
        if organism.train - organism.holdout <= _OVERFIT_GAP:
            return False
        seed = self.organisms[0]
        shown = [a.value - b.value for a, b in zip(organism.train_scores, seed.train_scores, strict=True)]
        unseen = [a - b for a, b in zip(organism.holdout_scores, seed.holdout_scores, strict=True)]
        error = math.sqrt(pvariance(shown + unseen) * (1 / len(shown) + 1 / len(unseen)))
        return fmean(shown) - fmean(unseen) > max(_OVERFIT_GAP, _BEYOND_CHANCE * error)
