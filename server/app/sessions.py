"""Live sessions. Only one piece of work, in one process, adds to a session at a time."""

import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ..core.errors import NightdeskError
from ..core.locks import exclusively
from ..core.ports import Model
from ..core.transcript import Transcript
from . import App

_KEPT_OPEN = 4


class Sessions:
    def __init__(self, app: App) -> None:
        self._app = app
        self._idle: dict[str, Transcript] = {}

    async def start(self, model: Model) -> str:
        roles = self._app.roles
        transcript = await self._app.log.create(await roles.system_prompt(model), roles.specs)
        self._keep(transcript)
        return transcript.session_id

    async def choose(self, session_id: str | None) -> str:
        """The given session, which must exist, or else the latest."""
        if session_id:
            await self._app.log.last_id(session_id)
            return session_id
        if latest := await self._app.log.recent(1):
            return latest[0].session_id
        raise NightdeskError("This workspace has no session yet.")

    @asynccontextmanager
    async def hold(self, session_id: str) -> AsyncIterator[Transcript]:
        """The session must exist."""
        name = hashlib.sha256(session_id.encode()).hexdigest()[:16]
        busy = f"Session {session_id} is in the middle of a turn. Wait for it to end, or cancel it."
        async with exclusively(self._app.places.private / "locks" / name, busy=busy):
            transcript = self._idle.pop(session_id, None)
            if not transcript or await self._app.log.last_id(session_id) != last_id(transcript):
                transcript = await self._app.log.open(session_id)
            try:
                yield transcript
            finally:
                self._keep(transcript)

    async def equip(self, transcript: Transcript, model: Model) -> None:
        """Give an imported session the prompt and tools that it lacks."""
        if not transcript.system:
            roles = self._app.roles
            transcript.system, transcript.tools = await roles.system_prompt(model), roles.specs
            await self._app.log.freeze(transcript.session_id, transcript.system, transcript.tools)

    def _keep(self, transcript: Transcript) -> None:
        self._idle[transcript.session_id] = transcript
        if len(self._idle) > _KEPT_OPEN:
            del self._idle[next(iter(self._idle))]


def last_id(transcript: Transcript) -> int:
    return next((message.id for message in reversed(transcript.messages) if message.id), 0)
