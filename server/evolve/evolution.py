"""The search: draw a parent, vary it, screen the child, evaluate it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Generic

from ..core.budget import BudgetSpentError
from ..core.errors import NightdeskError
from ..core.events import Progress, Sink
from ..core.text import clip, encodable, one_line
from . import journal
from .population import FATES, Fate, Organism, Population, percent
from .problem import Brief, C, Problem, Score, together
from .result import Ending, Result

_FEEDBACK_CHARACTERS = 3_000


@dataclass(frozen=True)
class Options:
    children: int = 20
    """Variants to ask for, those of a resumed run included."""
    concurrency: int = 4
    failures_shown: int = 4
    random_seed: int = 0
    journal: Path | None = None
    """Progress is kept here, and taken up again. One file serves one problem."""
    emit: Sink = lambda event: None


async def evolve(problem: Problem[C], options: Options | None = None) -> Result:
    evolution = Evolution(problem, options or Options())
    await evolution.search()
    await evolution.confirm()
    return evolution.result()


class Evolution(Generic[C]):
    """The steps of `evolve`, for a caller that wants the result of an interrupted run too."""

    def __init__(self, problem: Problem[C], options: Options) -> None:
        if not problem.cases.train:
            raise NightdeskError("There are no training cases.")
        self._problem, self._options = problem, options
        self._ending: Ending = "interrupted"
        self._finals: dict[int, float] = {}
        self.population = Population()
        for entry in journal.read(options.journal) if options.journal else []:
            if entry.organism:
                self.population.add(entry.organism)
            if entry.final:
                self._finals[entry.final[0]] = fmean(entry.final[1])
        self._seen = {problem.seed.strip(), *(each.text.strip() for each in self.population.evaluated)}
        """The texts that were evaluated in full, or are being scored."""
        self._screened: dict[str, dict[int, Score]] = {}
        """The scores so far of each text that was screened out, by training case."""
        self._started = max(0, len(self.population.organisms) - 1)

    async def search(self) -> None:
        if not self.population.organisms:
            self._options.emit(Progress(operation="evolve", message="Evaluating the seed", fraction=0))
            await self._evaluate(None, self._problem.seed, "", {})
        try:
            await together(self._breed() for _ in range(self._options.concurrency))
            self._ending = "children"
        except BudgetSpentError:
            self._ending = "budget"
        if self.population.best.score == 1:
            self._ending = "perfect"

    async def confirm(self) -> None:
        """Score the winner and the seed on the final cases, as far as the budget goes."""
        cases = self._problem.cases.final
        with suppress(BudgetSpentError):
            for organism in (self.population.best, self.population.organisms[0]):
                if cases and organism.id not in self._finals:
                    values = [score.value for score in await self._score(organism.text, cases)]
                    self._finals[organism.id] = fmean(values)
                    if self._options.journal:
                        journal.append(self._options.journal, final=(organism.id, values))

    def result(self) -> Result:
        seed, best = self._finals.get(0), self._finals.get(self.population.best.id)
        return Result(self.population, self._ending, len(self._problem.cases.final), seed, best)

    async def _breed(self) -> None:
        while self._started < self._options.children and self.population.best.score < 1:
            self._started += 1
            await self._try_variant(Random(f"{self._options.random_seed}:{self._started}"))
            # A mutator and an evaluator that never wait would otherwise make the run deaf to a cancel.
            await asyncio.sleep(0)

    async def _try_variant(self, random: Random) -> None:
        parent = self.population.draw_parent(random)
        failed = [index for index, score in enumerate(parent.train_scores) if score.value < 1]
        shown = random.sample(failed, min(len(failed), self._options.failures_shown))
        failures = [parent.train_scores[index] for index in shown]
        mutation = await self._problem.mutate(
            Brief(parent.text, failures, self.population.tried(parent), random)
        )
        text, summary = encodable(mutation.text), one_line(mutation.summary, 300)
        if not text.strip():
            return self._record(parent.id, "", summary, "empty")
        if text.strip() in self._seen:
            return self._record(parent.id, text, summary, "duplicate")
        return await self._screen(parent, text, summary, shown)

    async def _screen(self, parent: Organism, text: str, summary: str, shown: list[int]) -> None:
        """Evaluate a child that improves a failure shown. Those are a sample, so it may be tried again."""
        key = text.strip()
        self._seen.add(key)
        known = self._screened.pop(key, {})
        untried = [index for index in shown if index not in known]
        scores = await self._score(text, [self._problem.cases.train[index] for index in untried])
        known.update(zip(untried, scores, strict=True))
        if not shown or any(known[index].value > parent.train_scores[index].value for index in shown):
            return await self._evaluate(parent.id, text, summary, known)
        self._seen.remove(key)
        self._screened[key] = known
        return self._record(parent.id, text, summary, "screened" if untried else "duplicate", scores)

    async def _evaluate(self, parent: int | None, text: str, summary: str, known: dict[int, Score]) -> None:
        cases = self._problem.cases
        rest = [case for index, case in enumerate(cases.train) if index not in known]
        # Apart, since an evaluator may explain the failure of a whole batch by one of its cases.
        train, holdout = await together(self._score(text, batch) for batch in (rest, cases.holdout))
        fresh = iter(train)
        scores = [known[index] if index in known else next(fresh) for index in range(len(cases.train))]
        self._record(parent, text, summary, "evaluated", scores, holdout)

    async def _score(self, text: str, cases: Sequence[C]) -> list[Score]:
        scores = await self._problem.evaluate(text, cases) if cases else []
        if len(scores) != len(cases) or not all(0 <= score.value <= 1 for score in scores):
            raise NightdeskError("The evaluator must give one score from 0 to 1 for each case.")
        return [
            Score(float(value), encodable(clip(feedback, _FEEDBACK_CHARACTERS)) if value < 1 else "")
            for value, feedback in scores
        ]

    def _record(
        self,
        parent: int | None,
        text: str,
        summary: str,
        fate: Fate,
        train: Sequence[Score] = (),
        holdout: Sequence[Score] = (),
    ) -> None:
        number = len(self.population.organisms)
        organism = Organism(number, parent, text, summary, fate, [*train], [score.value for score in holdout])
        if self._options.journal:
            journal.append(self._options.journal, organism)
        self.population.add(organism)
        outcome = FATES.get(fate) or f"train {percent(organism.train)}"
        outcome += f", holdout {percent(organism.holdout)}" if holdout else ""
        name = f"Variant {number} of {self._options.children}" if number else "Seed"
        fraction = number / max(1, self._options.children)
        self._options.emit(Progress(operation="evolve", message=f"{name}: {outcome}", fraction=fraction))
