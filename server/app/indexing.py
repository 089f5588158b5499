"""Keeps the code index up to date behind the turns, none of which waits for it."""

import asyncio
import logging
from collections.abc import Callable

from ..agent.turn import FinishedTurn
from ..core.errors import NightdeskError
from ..core.settings import Settings
from ..core.tasks import Tasks
from ..guard.secrets import mask
from ..workspace.index import CodeIndex

log = logging.getLogger(__name__)

_QUIET_SECONDS = 1
"""A build starts a process, which should not compete with a turn's first request or with its reply."""


class Indexing:
    def __init__(self, index: CodeIndex, settings: Callable[[], Settings], *, one_shot: bool) -> None:
        self._index, self._settings, self._one_shot = index, settings, one_shot
        self._tasks = Tasks()
        self._started = self._waiting = False

    async def turn_started(self) -> None:
        if not (self._started or self._one_shot):
            self._started = True
            self._refresh_soon()

    async def turn_ended(self, turn: FinishedTurn) -> None:
        """Also teaches the index which files such a request changes."""
        if not self._settings().briefing:
            return
        history = [message for message in await turn.transcript.history() if message.id >= turn.first.id]
        if turn.ending.stop == "done" and (changed := {path for each in history for path in each.changed}):
            await self._index.remember(turn.transcript.session_id, mask(turn.first.text[:20_000]), changed)
        if self._one_shot:
            await self._index.refresh(detach=True)
        else:
            self._refresh_soon()

    async def close(self) -> None:
        await self._tasks.close()
        await self._index.close()

    def _refresh_soon(self) -> None:
        if self._settings().briefing and not self._waiting:
            self._waiting = True
            self._tasks.spawn(self._refresh())

    async def _refresh(self) -> None:
        await asyncio.sleep(_QUIET_SECONDS)
        self._waiting = False
        try:
            await self._index.refresh()
        except NightdeskError as error:
            log.warning("%s", error)
