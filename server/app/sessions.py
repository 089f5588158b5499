"""Live sessions. Only one piece of work, in one process, adds to a session at a time."""

import hashlib
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from ..agent.rules import RuleText
from ..agent.turn import FinishedTurn
from ..context.log import SessionLog
from ..core.errors import NightdeskError
from ..core.locks import exclusively
from ..core.places import Places
from ..core.ports import Model
from ..core.settings import ApprovalMode
from ..core.text import encodable
from ..core.transcript import Transcript
from .roles import Roles

_KEPT_OPEN, _RECENT = 4, 200


class Sessions:
    def __init__(self, places: Places, log: SessionLog, roles: Roles) -> None:
        self._places, self._log, self._roles = places, log, roles
        self._idle: dict[str, tuple[Transcript, tuple[int, int]]] = {}
        """Each with the log's revision that it stands for."""

    async def start(self, model: Model, mode: ApprovalMode) -> tuple[str, RuleText]:
        """Gives the new session's id, and the rules that it starts with."""
        system, rules = await self._roles.system_prompt(model, mode)
        transcript = await self._log.create(system, self._roles.specs)
        self._keep(transcript, (0, 0))
        return transcript.session_id, rules

    async def choose(self, session_id: str | None) -> str:
        """The given session, which must exist, or else the latest."""
        if session_id:
            await self._log.revision(session_id)
            return session_id
        if latest := await self._log.recent(1):
            return latest[0].session_id
        raise NightdeskError("This workspace has no session yet.")

    async def latest_here(self) -> str:
        """The latest session that ran in this folder; empty if there is none."""
        here = ("", encodable(str(self._places.root)))
        return next((info.session_id for info in await self._log.recent(_RECENT) if info.folder in here), "")

    @asynccontextmanager
    async def hold(self, session_id: str) -> AsyncIterator[Transcript]:
        """The session must exist."""
        async with self._lock(session_id):
            transcript, revision = self._idle.pop(session_id, (None, None))
            if not transcript or await self._log.revision(session_id) != revision:
                transcript = await self._log.open(session_id)
            try:
                yield transcript
            finally:
                with suppress(NightdeskError):  # It may just have been deleted.
                    self._keep(transcript, await self._log.revision(session_id))

    async def is_busy(self, session_id: str) -> bool:
        with suppress(NightdeskError, OSError):
            async with self._lock(session_id):
                return False
        return True

    async def begin_turn(self, session_id: str) -> str:
        """Note that a turn is under way here. Gives the folder of the last one, if that was another."""
        here = encodable(str(self._places.root))
        before = str((await self._log.get_state(session_id)).get("folder", here))
        await self._log.set_state(session_id, stop=None, folder=here)
        return "" if before == here else before

    async def equip(self, transcript: Transcript, model: Model) -> RuleText | None:
        """Give an imported or empty session the prompt and tools that it lacks. Gives the rules in it."""
        if transcript.system:
            return None
        roles = self._roles
        transcript.system, rules = await roles.system_prompt(model, roles.gate.mode(transcript.session_id))
        transcript.tools = roles.specs
        await self._log.freeze(transcript.session_id, transcript.system, transcript.tools)
        return rules

    async def turn_ended(self, turn: FinishedTurn) -> None:
        await self._log.set_state(turn.transcript.session_id, stop=turn.ending.stop)
        await self._log.force_to_disk()

    def _lock(self, session_id: str) -> AbstractAsyncContextManager[None]:
        name = hashlib.sha256(session_id.encode()).hexdigest()[:16]
        busy = f"Session {session_id} is in the middle of a turn. Wait for it to end, or cancel it."
        return exclusively(self._places.private / "locks" / name, busy=busy)

    def _keep(self, transcript: Transcript, revision: tuple[int, int]) -> None:
        self._idle[transcript.session_id] = transcript, revision
        if len(self._idle) > _KEPT_OPEN:
            del self._idle[next(iter(self._idle))]
