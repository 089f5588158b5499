"""Keeps the index close behind a log that is being written, so that a search finds little left to do."""

import asyncio
import logging

from ...core.errors import NightdeskError
from .index import SearchIndex

log = logging.getLogger(__name__)
_DELAY_SECONDS = 2


class Follower:
    def __init__(self, index: SearchIndex) -> None:
        self.index = index
        self._task: asyncio.Task[None] | None = None
        self._behind = False

    def notify(self) -> None:
        self._behind = True
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._follow())

    async def close(self) -> None:
        if self._task and not self._task.done():
            self._task.cancel()
            await self._catch_up()
        await self.index.close()

    async def _follow(self) -> None:
        while self._behind:
            await asyncio.sleep(_DELAY_SECONDS)
            self._behind = False
            await self._catch_up()

    async def _catch_up(self) -> None:
        try:
            await self.index.catch_up()
        except NightdeskError as error:
            log.warning("The search index is behind; the next search will try again. %s", error)
