"""What `trial` and `evolve` share: their options, the user's yes, and tasks with an agent to run them."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Annotated

from msgspec import Meta

from ..app.app import App
from ..core.budget import Budget
from ..core.errors import NightdeskError, RejectedError
from ..core.shape import Shape
from ..core.text import counted
from ..core.words import query_terms
from ..evolve.scratch import sandbox_notice, scratch_folder
from ..evolve.trials.attempt import Agent
from ..evolve.trials.bench import Bench, Ready
from ..evolve.trials.tasks import Subject, mine, read_tasks, usual_check
from ..skills.format import Skill
from .consent import agrees

Positive = Annotated[int, Meta(ge=1)]
DEFAULT_CALLS = 1_000
_MINED_TASKS = 12


class ExperimentOptions(Shape, kw_only=True):
    tasks: str | None = None
    """A JSON Lines or CSV file. Without one, tasks are mined from git history."""
    check: str | None = None
    """The check of mined tasks; `{tests}` stands for a commit's test files."""
    count: Positive | None = None
    max_steps: Positive = 30
    timeout: Annotated[float, Meta(gt=0)] = 300
    """Seconds for each check."""
    concurrency: Positive | None = None
    max_calls: Positive | None = None
    max_cost: Annotated[float, Meta(gt=0)] | None = None


@asynccontextmanager
async def experiment(
    app: App,
    options: ExperimentOptions,
    skills: list[Skill],
    title: str,
    operation: str,
    caveat: Callable[[int], str],
) -> AsyncIterator[tuple[Agent, list[Ready], Budget]]:
    """Ask the user, then make the tasks ready, with an agent to run on them.

    `caveat` says, before anything is spent, what so many tasks cannot show.
    """
    root, withheld = app.places.root, [skill.path.parent for skill in skills]
    if options.tasks:
        if options.check:
            raise NightdeskError("--check is for tasks mined from git. In a file, each task has its own.")
        withheld.append(root / options.tasks)
        candidates = await asyncio.to_thread(read_tasks, withheld[-1])
        wanted = options.count or len(candidates)
        checks = list(dict.fromkeys(task.check for task in candidates))
    elif not app.places.checkout:
        raise NightdeskError("The workspace has no git history to mine. Give a file of tasks with --tasks.")
    else:
        wanted = options.count or _MINED_TASKS
        checks = [options.check or await asyncio.to_thread(usual_check, root)]
        words = [set(query_terms(f"{skill.name} {skill.description}")) for skill in skills]
        paths = {path for path, _ in await asyncio.to_thread(app.lookup.anchored, skills)}
        candidates = await asyncio.to_thread(lambda: list(mine(root, checks[0], Subject(words, paths))))
    if not candidates:
        raise NightdeskError(
            "No recent commit changed both code and tests. Give a file of tasks with --tasks."
        )
    wanted = min(wanted, len(candidates))

    notice, model = await asyncio.to_thread(sandbox_notice, app.settings, root), await app.model()
    calls, cost = options.max_calls or DEFAULT_CALLS, options.max_cost or app.settings.max_turn_cost
    await confirm(
        app,
        f"{title} on up to {counted(wanted, 'task')}?",
        [
            "The agent runs commands without asking, and its work is checked by:",
            *(f"  {c}" for c in checks),
            notice,
            caveat(wanted),
        ],
        calls,
        cost,
    )
    budget = Budget(calls, cost)
    async with scratch_folder() as folder:
        bench = await asyncio.to_thread(Bench, app.places, app.settings, folder, withheld, options.timeout)
        tasks = await bench.prepare(candidates, wanted, app.emit, operation)
        yield (
            Agent(bench, model, budget, app.emit, options.max_steps, app.settings.context.engine),
            tasks,
            budget,
        )


async def confirm(app: App, title: str, lines: list[str], calls: int, cost: float) -> None:
    detail = "\n".join([*filter(None, lines), f"It stops at {counted(calls, 'model call')} or ${cost:.2f}."])
    if not await agrees(app, title, detail):
        raise RejectedError("Nothing was run, since that needs your yes.")
