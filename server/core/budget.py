"""The one meter of spending: it counts model calls and money, and holds them to a limit."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import NightdeskError
from .messages import Usage
from .text import counted


class BudgetSpentError(NightdeskError):
    """A model call was not made, because the budget is used up."""


class Budget:
    """Shared by all the work of one turn or operation. What it spends, its parent spends too.

    The count of calls is never passed. The cost can be, by the calls under way when it is reached.
    """

    def __init__(
        self, calls: float | None = None, cost: float | None = None, parent: "Budget | None" = None
    ) -> None:
        """None is no limit. `cost` is in US dollars."""
        self._max_calls = math.inf if calls is None else calls
        self.max_cost = math.inf if cost is None else cost
        self._parent = parent
        self._started = self._kept = 0
        self.calls = 0
        """Calls that were billed."""
        self.usage = Usage()

    def check(self) -> None:
        """Raise `BudgetSpentError` if no further call may start."""
        if self._started + self._kept >= self._max_calls:
            raise BudgetSpentError(f"The budget of {counted(int(self._max_calls), 'model call')} is spent.")
        if self.usage.cost > self.max_cost * (0.75 if self._kept else 1):
            raise BudgetSpentError(f"The budget of ${self.max_cost:.2f} is spent.")

    def claim(self) -> None:
        """Take one call before making it, so that concurrent calls cannot all take the last."""
        self.check()
        if self._parent:
            self._parent.claim()
        self._started += 1

    def record(self, usage: Usage) -> None:
        self.calls += 1
        self._started = max(self._started, self.calls)
        self.usage += usage
        if self._parent:
            self._parent.record(usage)

    @contextmanager
    def keeping_back(self, calls: int) -> Iterator[None]:
        """Save calls for what comes after the block, and with them a quarter of the money."""
        self._kept = calls
        try:
            yield
        finally:
            self._kept = 0


def spending(calls: int, usage: Usage) -> str:
    cost = f", ${usage.cost:.2f}" if usage.cost else ""
    return f"{counted(calls, 'model call')}, {counted(usage.tokens, 'token')}{cost}"
