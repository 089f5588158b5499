"""Runs each task with and without a skill, and says what the pairs show."""

import asyncio
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from ...core.budget import BudgetSpentError
from ...core.errors import NightdeskError
from ...core.events import Notice, Progress, Sink
from ...core.text import counted
from ...skills.trial_results import TrialMeasure, TrialSummary
from ..problem import together
from .attempt import Advice, Agent, Attempt
from .bench import Ready
from .paired import finding, interval, pass_rate_interval, saves_work


class Pair(NamedTuple):
    with_skill: Attempt
    without_skill: Attempt


async def compare(
    agent: Agent, tasks: Sequence[Ready], skill: Advice, repeats: int, concurrency: int, emit: Sink
) -> dict[Ready, list[Pair]]:
    """Run each task with and without the skill. All get one pair first, in case the budget runs out."""
    pairs: dict[Ready, list[Pair]] = {task: [] for task in tasks}
    slots, total = asyncio.Semaphore(concurrency), len(tasks) * repeats

    async def run(task: Ready, given: Advice) -> Attempt:
        async with slots:
            return await agent.attempt(task, given)

    async def run_pair(task: Ready) -> None:
        pair = Pair(*await together(run(task, given) for given in (skill, None)))
        pairs[task].append(pair)
        done = sum(map(len, pairs.values()))
        helped, alone = ("passed" if attempt.judgement.passed else "failed" for attempt in pair)
        message = f"{done} of {total}: {helped} with the skill, {alone} without: {task.task.name}"
        emit(Progress(operation="trial", message=message, fraction=done / total))

    try:
        await together(run_pair(task) for _ in range(repeats) for task in tasks)
    except BudgetSpentError as error:
        if not (done := sum(map(len, pairs.values()))):
            raise NightdeskError(f"{error} It did not cover one task with and without the skill.") from error
        emit(Notice(message=f"{error} The result is from {counted(done, 'pair')} of {total}."))
    return {task: runs for task, runs in pairs.items() if runs}


def conclude(tasks: Sequence[Sequence[Pair]], model: str) -> TrialSummary:
    def measure(
        value: Callable[[Attempt], float], bounds: Callable[[list[float]], tuple[float, float] | None]
    ) -> TrialMeasure:
        helped, alone = ([fmean(value(pair[arm]) for pair in pairs) for pairs in tasks] for arm in (0, 1))
        span = bounds([a - b for a, b in zip(helped, alone, strict=True)])
        return TrialMeasure(
            round(fmean(helped), 3), round(fmean(alone), 3), span and (round(span[0], 3), round(span[1], 3))
        )

    pass_rate = measure(lambda attempt: attempt.judgement.passed, pass_rate_interval)
    summary = TrialSummary(
        verdict=finding(pass_rate.interval),
        tasks=len(tasks),
        pairs=sum(map(len, tasks)),
        pass_rate=pass_rate,
        steps=measure(lambda attempt: attempt.steps, interval),
        tokens=measure(lambda attempt: attempt.tokens, interval),
        model=model,
    )
    summary.verdict = "helps" if saves_work(summary) else summary.verdict
    return summary
