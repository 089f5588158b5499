"""`trial`: does a skill, or all that was learned, help in this workspace?"""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Annotated

from msgspec import Meta

from ..agent.tools.skills import skill_view_tool
from ..app.app import App
from ..app.editor_context import EditorView
from ..app.healing import heal_stores
from ..core.errors import NightdeskError
from ..core.messages import Message, Usage
from ..core.shape import Shape
from ..core.text import counted
from ..evolve.trials.attempt import Knowledge
from ..evolve.trials.comparison import compare, conclude
from ..evolve.trials.paired import caveat
from ..evolve.trials.tasks import Task
from ..skills import trial_results
from ..skills.store import Provenance
from ..skills.trial_results import TrialSummary
from ..workspace.caller import Caller
from ..workspace.files import Files
from ..workspace.index import CodeIndex
from .experiment_options import ExperimentOptions, experiment


class TrialParams(ExperimentOptions, kw_only=True):
    skill: str = ""
    all: bool = False
    """Try the whole store and the briefing, in place of one skill."""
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
    """Empty if the store already held this very verdict, or if all of it was tried."""
    calls: int
    usage: Usage
    caveat: str = ""
    """With "not enough evidence": what a trial of this size is likely to miss."""


async def trial(app: App, params: TrialParams) -> TrialResult:
    if bool(params.skill) == params.all:
        raise NightdeskError("Name a skill, or give --all to try everything that was learned.")
    await heal_stores(app.library)
    skill = None if params.all else await asyncio.to_thread(app.library.require, params.skill)
    content = await asyncio.to_thread(trial_results.fingerprint, skill) if skill else ""
    skills = (
        [skill] if skill else [s for s in await asyncio.to_thread(app.library.skills) if s.scope != "bundled"]
    )
    name = skill.name if skill else "the store and the briefing"
    async with experiment(app, params, skills, f"Try {name}", "trial", caveat) as (agent, tasks, budget):
        advice = skill or partial(_knowledge, app)
        pairs = await compare(agent, tasks, advice, params.repeats, params.concurrency or 2, app.emit)
    found = conclude(list(pairs.values()), agent.model.name)
    rate, steps, source = found.pass_rate, found.steps, "a file" if params.tasks else "git history"
    reason = (
        f"On {counted(found.tasks, 'task')} from {source}, {rate.with_skill:.0%} of runs passed with the "
        f"skill and {rate.without_skill:.0%} without. They took {steps.with_skill:g} and "
        f"{steps.without_skill:g} requests."
    )
    committed = None
    if skill:
        committed = await asyncio.to_thread(
            app.library.store.change,
            Provenance("evolve", reason, model=found.model),
            lambda draft: trial_results.record(draft, name, content, found),
        )
    if committed:
        app.emit(committed.event(name, "evolve"))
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
    return TrialResult(name, found, rows, commit, budget.calls, budget.usage, missed)


async def _knowledge(app: App, task: Task, files: Files, call: Caller, window: int) -> Knowledge:
    """The briefing's code comes from the copy, so that it cannot hold the task's answer."""
    index = CodeIndex(files.places)
    try:
        await index.refresh()
        briefer = replace(app.runtime.briefer, files=files, index=index)
        briefing = await briefer.brief(task.request or task.prompt, EditorView(), call, window)
    finally:
        await index.close()
    learned = await asyncio.to_thread(app.library.memory_prompt), await app.ranking.index()
    message = Message(role="user", text=task.prompt, appended=briefing.text, skills=briefing.loaded)
    return Knowledge("\n\n".join(filter(None, learned)), message, [skill_view_tool(app.library, app.ranking)])
