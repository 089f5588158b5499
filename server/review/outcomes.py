"""Records how the turns that used a skill went, which decides how far the skill is trusted."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ..agent.turn import FinishedTurn
from ..context.log import SessionLog
from ..skills.usage import SkillUsage
from ..workspace.files.database import best_effort
from .feedback.log import FeedbackLog


class Outcomes:
    def __init__(self, log: SessionLog, usage: SkillUsage, feedback: FeedbackLog) -> None:
        self._log, self._usage, self._feedback = log, usage, feedback

    async def turn_ended(self, turn: FinishedTurn) -> None:
        session_id, first = turn.transcript.session_id, turn.first.id
        history = await self._log.history(session_id, after=first - 1)
        loaded = [name for message in history for name in message.skills]
        offered = [name for message in history if message.role == "user" for name in message.hinted]
        await self._usage.record_turn(session_id, first, offered, loaded, turn.ending.stop)
        if loaded and any(message.outcome == "rejected" for message in history):
            await self.mark_harm(session_id)

    async def mark_harm(self, session_id: str) -> None:
        """Mark the skills of rejected and undone work at once, since the session may never go on."""
        for turn in await self._feedback.overruled_turns(session_id):
            await self._usage.record_harm(session_id, turn)

    @asynccontextmanager
    async def redoing(self, session_id: str) -> AsyncIterator[None]:
        """An undo that is taken back inside this block no longer counts against the turn's skills."""
        overruled = set[int]()
        with best_effort():
            overruled = await self._feedback.overruled_turns(session_id)
        yield
        with best_effort():
            for turn in overruled - await self._feedback.overruled_turns(session_id):
                await self._usage.record_harm(session_id, turn, harmed=False)
