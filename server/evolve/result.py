"""The outcome of a run: its winner, why it ended, and what the final cases showed."""

from dataclasses import dataclass
from difflib import unified_diff
from typing import Literal

from ..core.text import counted
from .population import Organism, Population, percent

Ending = Literal["perfect", "children", "budget", "interrupted"]
ENDINGS: dict[Ending, str] = {
    "perfect": "Stopped at a perfect score.",
    "children": "Stopped at the limit of children.",
    "budget": "Stopped when the budget was spent.",
    "interrupted": "The run was interrupted.",
}


@dataclass(frozen=True)
class Result:
    population: Population
    ending: Ending
    final_cases: int
    seed_final: float | None
    best_final: float | None
    """The figure to quote. None without final cases, or if the run could not get to them."""

    @property
    def seed(self) -> Organism:
        return self.population.organisms[0]

    @property
    def best(self) -> Organism:
        """The highest holdout score, among those no worse than the seed on the training cases."""
        return self.population.best

    @property
    def overfit(self) -> list[Organism]:
        return [organism for organism in self.population.evaluated if self.population.overfits(organism)]

    @property
    def diff(self) -> str:
        return difference(self.seed.text, self.best.text)

    @property
    def conclusion(self) -> str:
        if self.best is self.seed:
            return "No variant beat the seed."
        caution = " It overfits the training cases." if self.population.overfits(self.best) else ""
        if self.seed_final is None or self.best_final is None:
            return f"Variant {self.best.id} scored best, but no unseen cases confirm it.{caution}"
        verb = "beats" if self.best_final > self.seed_final else "does not beat"
        return (
            f"Variant {self.best.id} {verb} the seed on {counted(self.final_cases, 'case')} that played no "
            f"part in selection: {percent(self.best_final)} against {percent(self.seed_final)}.{caution}"
        )


def difference(before: str, after: str) -> str:
    old, new = (text.removesuffix("\n").split("\n") for text in (before, after))
    return "".join(f"{line}\n" for line in unified_diff(old, new, "seed", "best", lineterm=""))
