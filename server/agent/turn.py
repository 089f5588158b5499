"""What the parts that follow the agent's work are told of a turn, and whether any is under way."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..core.events import Sink, Status
from ..core.messages import Message
from ..core.settings import Settings
from ..core.transcript import Transcript
from .loop import Ending


class FinishedTurn(NamedTuple):
    transcript: Transcript
    first: Message
    """The user's message that began it."""
    ending: Ending
    settings: Settings
    """The session's."""

    @property
    def answered(self) -> bool:
        return self.ending.stop in ("done", "budget")


TurnListener = Callable[[FinishedTurn], Awaitable[None]]


class Activity:
    """Tells the front end whether Nightdesk is working, reviewing or idle."""

    def __init__(self, emit: Sink) -> None:
        self._emit, self._turns, self._reviewing = emit, 0, False
        self.idle = asyncio.Event()
        """Set while no turn runs."""
        self.idle.set()

    def count_turns(self, running: int) -> None:
        self._turns = running
        (self.idle.clear if running else self.idle.set)()
        self._announce()

    @contextmanager
    def reviewing(self) -> Iterator[None]:
        self._reviewing = True
        self._announce()
        try:
            yield
        finally:
            self._reviewing = False
            self._announce()

    def _announce(self) -> None:
        self._emit(Status(state="working" if self._turns else "reviewing" if self._reviewing else "idle"))
