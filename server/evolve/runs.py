"""A run that is kept in a folder: its journal, the best text, the diff and the report."""

import asyncio
from dataclasses import replace
from pathlib import Path

from ..core.budget import Budget, BudgetSpentError, spending
from ..core.errors import NightdeskError, Remedy
from ..core.events import Notice, Progress
from ..core.files import write_atomically
from ..core.locks import exclusively
from ..core.text import counted
from .evolution import Evolution, Options
from .problem import C, Problem
from .report import render
from .result import Result

REPORT, BEST, DIFF = "report.html", "best.txt", "best.diff"


async def run_in(
    folder: Path,
    title: str,
    problem: Problem[C],
    options: Options,
    budget: Budget,
    *,
    reserve: int,
    fresh: bool,
) -> Result:
    """`reserve` is the number of model calls that the search leaves for the final cases."""
    await asyncio.to_thread(folder.mkdir, parents=True, exist_ok=True)
    journal = folder / "journal.jsonl"
    async with exclusively(folder / "lock", busy=f"This run is already under way, in {folder}."):
        if fresh:
            journal.unlink(missing_ok=True)
        evolution = await asyncio.to_thread(Evolution, problem, replace(options, journal=journal))
        if done := evolution.population.organisms:
            options.emit(
                Progress(operation="evolve", message=f"Resuming after {counted(len(done) - 1, 'variant')}")
            )
        try:
            with budget.keeping_back(reserve):
                await evolution.search()
            await evolution.confirm()
        except BudgetSpentError as error:
            raise NightdeskError(
                f"{error} It does not cover evaluating the seed and the final cases."
            ) from error
        except BaseException:
            if evolution.population.organisms:
                await asyncio.to_thread(_save, folder, title, evolution.result(), budget)
                message = f"Run it again to resume. The report so far: {folder / REPORT}"
                remedy = Remedy("Open Report", "openReport", {"path": str(folder / REPORT)})
                options.emit(Notice(message=message, remedy=remedy))
            raise
        await asyncio.to_thread(_save, folder, title, evolution.result(), budget)
        return evolution.result()


def _save(folder: Path, title: str, result: Result, budget: Budget) -> None:
    page = render(
        result,
        title,
        f"Spent since the run was last started or resumed: {spending(budget.calls, budget.usage)}.",
    )
    for name, text in ((BEST, result.best.text), (DIFF, result.diff), (REPORT, page)):
        write_atomically(folder / name, text.encode())
