"""The port through which the learning loop follows what happens to the agent's edits."""

import asyncio
from typing import Any

from ..caller import Caller
from .documents import Document


class EditObserver:
    """This base notes nothing."""

    def __init__(self) -> None:
        self.commands_running = 0
        self.background: list[asyncio.Future[Any]] = []
        """The ends of the background commands that may have written since the last look."""

    async def look(self) -> None:
        """Catch up with the files, since who may be changing them is about to change."""

    async def wrote(self, call: Caller, before: Document, text: str) -> None:
        pass

    async def rejected(self, call: Caller, name: str, diff: str, reason: str) -> None:
        pass

    async def undone(self, session_id: str, turn: int, before: Document, text: str | None, how: str) -> None:
        """The user `undid`, `reverted` or `redid` a turn's changes to a file, which now holds `text`."""
