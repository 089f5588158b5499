"""`evolve`: improve a text that a spec describes, or a skill."""

import asyncio
from pathlib import Path

from ..agent.loop import writer
from ..app.app import App
from ..app.healing import heal_stores
from ..core.budget import Budget
from ..core.errors import NightdeskError
from ..core.messages import Usage
from ..core.shape import Shape
from ..evolve import Options, Result
from ..evolve.plan import EvolutionPlan
from ..evolve.runs import REPORT, run_in
from ..evolve.scratch import sandbox_notice
from ..evolve.spec import CommandSpec, PromptSpec
from ..evolve.trials.breeding import adopt, caveat, identity, skill_problem
from .experiment_options import DEFAULT_CALLS, ExperimentOptions, Positive, confirm, experiment

_SKILL_CHILDREN = 6


class EvolveParams(ExperimentOptions, kw_only=True):
    """Give `spec` or `skill`. The options about tasks are for a skill."""

    spec: str | None = None
    skill: str | None = None
    children: Positive | None = None
    fresh: bool = False
    """Forget an earlier run, rather than resume it."""


class EvolveScores(Shape):
    train: float
    holdout: float | None
    final: float | None


class EvolveResult(Shape):
    conclusion: str
    stop: str
    """`perfect`, `children` or `budget`."""
    best: str
    diff: str
    seed_scores: EvolveScores
    best_scores: EvolveScores
    variants: int
    overfit: list[int]
    """The variants that gained on the training cases and not on the holdout cases."""
    report: str
    """The path of the HTML report. best.txt and best.diff lie beside it."""
    commit: str
    """Set if a skill was replaced by the winner."""
    calls: int
    usage: Usage


async def evolve(app: App, params: EvolveParams) -> EvolveResult:
    if params.spec and not params.skill:
        if params.tasks or params.check or params.count:
            raise NightdeskError("--tasks, --check and --count go with --skill. A spec names its own cases.")
        return await _from_spec(app, params, app.places.root / params.spec)
    if params.skill and not params.spec:
        return await _skill(app, params, params.skill)
    raise NightdeskError("Give either a spec or --skill NAME.")


async def _from_spec(app: App, params: EvolveParams, path: Path) -> EvolveResult:
    plan = await asyncio.to_thread(EvolutionPlan, path, app.places.root)
    spec, model = plan.spec, await app.model()
    calls = params.max_calls or spec.max_calls or DEFAULT_CALLS
    cost = params.max_cost or spec.max_cost or app.settings.max_turn_cost
    if isinstance(spec, CommandSpec):
        notice = await asyncio.to_thread(sandbox_notice, app.settings, app.places.root)
        lines = ["Each variant is tried with:", f"  {spec.command}", notice]
        await confirm(app, f"Run the command of {path.name}?", lines, calls, cost)
    elif not params.max_cost and cost > app.settings.max_turn_cost:
        await confirm(app, f"Let {path.name} spend more than your max_turn_cost?", [], calls, cost)

    budget = Budget(calls, cost)
    folder = await _folder(app, path.stem, await asyncio.to_thread(plan.identity, model.name))
    options = Options(
        children=params.children or spec.children,
        concurrency=params.concurrency or spec.concurrency,
        random_seed=spec.random_seed,
        emit=app.emit,
    )
    reserve = 2 * len(plan.cases.final) if isinstance(spec, PromptSpec) else 0
    limited = writer("evolve", model, app.emit, budget)
    async with plan.problem(app.settings, limited, options.concurrency) as problem:
        title = f"{path.parent.name}/{path.name}"
        result = await run_in(folder, title, problem, options, budget, reserve=reserve, fresh=params.fresh)
    return _answer(result, folder, budget)


async def _skill(app: App, params: EvolveParams, name: str) -> EvolveResult:
    await heal_stores(app.library)
    # A read-only skill is refused before anything is spent.
    await asyncio.to_thread(app.library.locate, name)
    skill = await asyncio.to_thread(app.library.require, name)
    async with experiment(app, params, [skill], f"Evolve {skill.name}", "evolve", caveat) as (
        agent,
        tasks,
        budget,
    ):
        mutating = writer("evolve", agent.model, agent.emit, budget)
        problem = skill_problem(skill, app.library, tasks, agent, mutating, params.concurrency or 2)
        folder = await _folder(
            app, skill.path.parent.name, await asyncio.to_thread(identity, skill, tasks, agent)
        )
        # One child at a time: each costs many runs, so the next should learn from it.
        options = Options(children=params.children or _SKILL_CHILDREN, concurrency=1, emit=app.emit)
        reserve = min(
            2 * len(problem.cases.final) * params.max_steps, (params.max_calls or DEFAULT_CALLS) // 3
        )
        result = await run_in(
            folder, f"Skill {skill.name}", problem, options, budget, reserve=reserve, fresh=params.fresh
        )
    if committed := await asyncio.to_thread(adopt, app.library, skill, result, agent.model.name):
        app.emit(committed.event(skill.name, "evolve"))
    return _answer(result, folder, budget, committed.commit if committed else "")


async def _folder(app: App, name: str, identity: str) -> Path:
    return await asyncio.to_thread(app.places.create_private) / "evolve" / f"{name[:60]}-{identity}"


def _answer(result: Result, folder: Path, budget: Budget, commit: str = "") -> EvolveResult:
    seed, best = (
        EvolveScores(organism.train, organism.holdout if organism.holdout_scores else None, final)
        for organism, final in ((result.seed, result.seed_final), (result.best, result.best_final))
    )
    return EvolveResult(
        conclusion=result.conclusion,
        stop=result.ending,
        best=result.best.text,
        diff=result.diff,
        seed_scores=seed,
        best_scores=best,
        variants=len(result.population.organisms) - 1,
        overfit=[organism.id for organism in result.overfit],
        report=str(folder / REPORT),
        commit=commit,
        calls=budget.calls,
        usage=budget.usage,
    )
