"""A limit on model calls and money, shared by all the concurrent work of one operation."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .errors import NightdeskError
from .events import Event, Sink, Spent
from .messages import Usage
from .ports import Model, Reply, Request, Writer
from .text import counted


class BudgetSpentError(NightdeskError):
    """A model call was not made, because the allowance is used up."""


class Allowance:
    """The count of calls is never passed. The cost can be, by the calls under way when it is reached."""

    def __init__(self, calls: int | None = None, cost: float | None = None) -> None:
        """None is no limit. `cost` is in US dollars."""
        self._max_calls = math.inf if calls is None else calls
        self._max_cost = math.inf if cost is None else cost
        self._started = 0
        self._kept = 0
        self.calls = 0
        """Calls that were billed."""
        self.usage = Usage()

    def meter(self, sink: Sink) -> Sink:
        """Count the `Spent` events on their way to `sink`."""

        def emit(event: Event) -> None:
            if isinstance(event, Spent):
                self.calls += 1
                self.usage += event.usage
            sink(event)

        return emit

    def limit(self, writer: Writer) -> Writer:
        async def write(system: str, prompt: str) -> str:
            self.claim()
            return await writer.write(system, prompt)

        return Writer(write, writer.window)

    def limit_model(self, model: Model) -> Model:
        return _LimitedModel(model, self)

    @contextmanager
    def keeping_back(self, calls: int) -> Iterator[None]:
        """Save calls for what comes after the block, and with them a quarter of the money."""
        self._kept = calls
        try:
            yield
        finally:
            self._kept = 0

    def claim(self) -> None:
        """Take one call before making it, so that concurrent calls cannot all take the last."""
        taken = max(self._started, self.calls)
        if taken + self._kept >= self._max_calls:
            raise BudgetSpentError(f"The budget of {counted(int(self._max_calls), 'model call')} is spent.")
        if self.usage.cost >= self._max_cost * (0.75 if self._kept else 1):
            raise BudgetSpentError(f"The budget of ${self._max_cost:.2f} is spent.")
        self._started = taken + 1


def spending(calls: int, usage: Usage) -> str:
    cost = f", ${usage.cost:.2f}" if usage.cost else ""
    return f"{counted(calls, 'model call')}, {counted(usage.tokens, 'token')}{cost}"


@dataclass
class _LimitedModel:
    _model: Model
    _allowance: Allowance

    def __post_init__(self) -> None:
        self.name, self.window = self._model.name, self._model.window

    async def complete(self, request: Request, emit: Sink) -> Reply:
        self._allowance.claim()
        try:
            return await self._model.complete(request, emit)
        finally:
            self.window = self._model.window
