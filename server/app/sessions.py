"""Live sessions. Only one piece of work, in one process, adds to a session at a time."""

import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ..agent.turn import FinishedTurn
from ..context.log import SessionLog
from ..core.errors import NightdeskError
from ..core.locks import exclusively
from ..core.places import Places
from ..core.ports import Model
from ..core.transcript import Transcript
from .roles import Roles

_KEPT_OPEN = 4


class Sessions:
    def __init__(self, places: Places, log: SessionLog, roles: Roles) -> None:
        self._places, self._log, self._roles = places, log, roles
        self._idle: dict[str, Transcript] = {}

    async def start(self, model: Model) -> str:
        roles = self._roles
        transcript = await self._log.create(await roles.system_prompt(model), roles.specs)
        self._keep(transcript)
        return transcript.session_id

    async def choose(self, session_id: str | None) -> str:
        """The given session, which must exist, or else the latest."""
        if session_id:
            await self._log.last_id(session_id)
            return session_id
        if latest := await self._log.recent(1):
            return latest[0].session_id
        raise NightdeskError("This workspace has no session yet.")

    @asynccontextmanager
    async def hold(self, session_id: str) -> AsyncIterator[Transcript]:
        """The session must exist."""
        name = hashlib.sha256(session_id.encode()).hexdigest()[:16]
        busy = f"Session {session_id} is in the middle of a turn. Wait for it to end, or cancel it."
        async with exclusively(self._places.private / "locks" / name, busy=busy):
            transcript = self._idle.pop(session_id, None)
            if not transcript or await self._log.last_id(session_id) != transcript.last_id:
                transcript = await self._log.open(session_id)
            try:
                yield transcript
            finally:
                self._keep(transcript)

    async def equip(self, transcript: Transcript, model: Model) -> None:
        """Give an imported session the prompt and tools that it lacks."""
        if not transcript.system:
            roles = self._roles
            transcript.system, transcript.tools = await roles.system_prompt(model), roles.specs
            await self._log.freeze(transcript.session_id, transcript.system, transcript.tools)

    async def turn_ended(self, turn: FinishedTurn) -> None:
        await self._log.set_state(turn.transcript.session_id, stop=turn.ending.stop)

    def _keep(self, transcript: Transcript) -> None:
        self._idle[transcript.session_id] = transcript
        if len(self._idle) > _KEPT_OPEN:
            del self._idle[next(iter(self._idle))]
