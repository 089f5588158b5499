"""`trial`: does a skill help in this workspace?"""

import asyncio
from typing import Annotated

from msgspec import Meta

from ..app.app import App
from ..core.messages import Usage
from ..core.shape import Shape
from ..core.text import counted
from ..evolve.trials.comparison import compare, conclude
from ..evolve.trials.paired import caveat
from ..skills import trial_results
from ..skills.store import Provenance
from ..skills.trial_results import TrialSummary
from .experiment_options import ExperimentOptions, experiment


class TrialParams(ExperimentOptions, kw_only=True):
    skill: str
    repeats: Annotated[int, Meta(ge=1, le=100)] = 1


class TrialTask(Shape):
    name: str
    runs: int
    """On each side."""
    passed_with_skill: int
    passed_without_skill: int
    discarded: list[str]
    """Tests and test settings that the agent wrote, and that the check did not get."""


class TrialResult(Shape):
    skill: str
    trial: TrialSummary
    tasks: list[TrialTask]
    commit: str
    """Empty if the store already held this very verdict."""
    calls: int
    usage: Usage
    caveat: str = ""
    """With "not enough evidence": what a trial of this size is likely to miss."""


async def trial(app: App, params: TrialParams) -> TrialResult:
    skill = await asyncio.to_thread(app.library.require, params.skill)
    content = await asyncio.to_thread(trial_results.fingerprint, skill)
    async with experiment(app, params, skill, "trial", caveat) as (agent, tasks, budget):
        pairs = await compare(agent, tasks, skill, params.repeats, params.concurrency or 2, app.emit)
    found = conclude(list(pairs.values()), agent.model.name)
    rate, source = found.pass_rate, "a file" if params.tasks else "git history"
    reason = (
        f"On {counted(found.tasks, 'task')} from {source}, {rate.with_skill:.0%} of runs passed with the "
        f"skill and {rate.without_skill:.0%} without."
    )
    committed = await asyncio.to_thread(
        app.library.store.change,
        Provenance("evolve", reason, model=found.model),
        lambda draft: trial_results.record(draft, skill.name, content, found),
    )
    if committed:
        app.emit(committed.event(skill.name, "evolve"))
    rows = [
        TrialTask(
            ready.task.name,
            len(runs),
            sum(pair.with_skill.judgement.passed for pair in runs),
            sum(pair.without_skill.judgement.passed for pair in runs),
            sorted({path for pair in runs for attempt in pair for path in attempt.judgement.discarded}),
        )
        for ready, runs in pairs.items()
    ]
    commit = committed.commit if committed else ""
    missed = caveat(found.tasks) if found.verdict == "not enough evidence" else ""
    return TrialResult(skill.name, found, rows, commit, budget.calls, budget.usage, missed)
