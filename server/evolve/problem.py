"""What there is to evolve: a text, cases, a way to score it and a way to vary it."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Generic, NamedTuple, TypeVar

from ..core.budget import BudgetSpentError

C = TypeVar("C")
T = TypeVar("T")


class Score(NamedTuple):
    value: float
    """From 0 to 1. Anything below 1 is a failure."""
    feedback: str = ""
    """The case and what went wrong with it. This is all that the mutator learns of a case."""


class Mutation(NamedTuple):
    text: str
    """Empty if the mutator came up with nothing."""
    summary: str = ""


class Brief(NamedTuple):
    """What a mutator is told. It holds nothing of the holdout and final cases."""

    parent: str
    failures: Sequence[Score]
    tried: Sequence[str]
    """What the parent and its ancestors tried, and what came of it, oldest first."""
    random: Random


Evaluator = Callable[[str, Sequence[C]], Awaitable[Sequence[Score]]]
"""Gives one score for each case, in order."""
Mutator = Callable[[Brief], Awaitable[Mutation]]


@dataclass(frozen=True)
class Cases(Generic[C]):
    train: Sequence[C]
    """Failures on these are shown to the mutator."""
    holdout: Sequence[C] = ()
    """Never shown. They reveal overfitting, and choose the winner."""
    final: Sequence[C] = ()
    """Used only once the winner is chosen."""


@dataclass(frozen=True)
class Problem(Generic[C]):
    seed: str
    cases: Cases[C]
    evaluate: Evaluator[C]
    mutate: Mutator


def per_case(score: Callable[[str, C], Awaitable[Score]], concurrency: int = 4) -> Evaluator[C]:
    """An evaluator from a function of one text and one case."""
    slots = asyncio.Semaphore(concurrency)

    async def one(text: str, case: C) -> Score:
        async with slots:
            return await score(text, case)

    async def evaluate(text: str, cases: Sequence[C]) -> list[Score]:
        return await together(one(text, case) for case in cases)

    return evaluate


async def together(jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run jobs at once. The first error ends the others, and is raised as itself rather than in a group.

    A spent budget lets them finish: their calls are paid for, and would otherwise go unmetered.
    """
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        return await asyncio.gather(*tasks)
    except BudgetSpentError:
        raise
    except Exception:
        for task in tasks:
            task.cancel()
        raise
    finally:
        await asyncio.gather(*tasks, return_exceptions=True)
