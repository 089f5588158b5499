import asyncio
from collections.abc import Coroutine, Iterable
from typing import Any, TypeVar

from ..core.budget import BudgetSpentError

T = TypeVar("T")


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
