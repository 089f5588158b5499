"""Runs the reviewer and the curator after a turn: one at a time, within the daily cap."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ..agent.tool import Role
from ..agent.turn import Activity, FinishedTurn
from ..context.ledger import Ledger
from ..context.log import SessionLog
from ..core.errors import NightdeskError
from ..core.events import Event, Notice, Sink, SkillCommitted, Spent
from ..core.locks import exclusively
from ..core.messages import Message
from ..core.settings import Settings
from ..core.shape import Shape
from ..core.tasks import Tasks
from ..core.transcript import Transcript
from ..skills.library import Library
from ..skills.ranking import Ranking
from .curator import Curated, Curator
from .due import is_due, is_new_work
from .evidence import evidence_in, split_imported
from .notes import nearest_skills, session_notes
from .repairs import Repairs
from .report import ReviewReport
from .reviewer import review

log = logging.getLogger(__name__)

_BACKGROUND_ROLES = ("review", "curator")
_CURATOR_SECONDS = 7 * 24 * 3600
_SESSIONS_RESUMED, _SESSIONS_COUNTED = 5, 20
_AFTER_REPLY_SECONDS = 0.02


class Reviewed(Shape):
    commits: list[SkillCommitted]
    message: str


@dataclass
class Reviews:
    log: SessionLog
    library: Library
    ranking: Ranking
    ledger: Ledger
    repairs: Repairs
    activity: Activity
    role: Callable[[str], Awaitable[Role]]
    """The main agent's role in a session, with the tools that write lessons."""
    curator: Callable[[bool], Curator]
    """Its argument asks for a dry run."""
    settings: Callable[[], Settings]
    emit: Sink

    def __post_init__(self) -> None:
        self.tasks = Tasks()
        self._places = self.library.places
        self._one_at_a_time = asyncio.Lock()
        self._looked_back = False
        self._curated = self._places.private / "curated"

    async def turn_ended(self, turn: FinishedTurn) -> None:
        """Start a review in the background, if one is due."""
        if turn.first.evidence:  # Feedback is handed out once, so its review must come even after a failure.
            await self.log.set_state(turn.transcript.session_id, review_due=True)
            self._looked_back = False
        if turn.answered:
            forks = _forks(turn.transcript)
            if turn.settings.review_interval and turn.settings.approval != "plan":
                self.in_background(self._review_due(forks))

    def in_background(self, work: Coroutine[None, None, None]) -> None:
        self.tasks.spawn(work).add_done_callback(self._report_failure)

    async def now(self, transcript: Transcript) -> Reviewed:
        """Review on request, so that neither the counter nor the daily cap applies."""
        report, forks = ReviewReport(), _forks(transcript)
        imported, own = split_imported(await transcript.history())
        if imported and not own and not any(evidence_in(imported)):
            raise NightdeskError(
                "This imported session holds no request and no command that a lesson could rest on, so it "
                "was not reviewed."
            )
        async with self.alone():
            for fork in forks:
                if fork is forks[-1] or await self._is_due(fork):
                    await self._review(fork, report)
        return Reviewed(report.commits, report.message())

    async def curate(self, *, dry_run: bool = False) -> Curated:
        if dry_run or not await asyncio.to_thread(self._places.store.exists):
            return await self.curator(dry_run).run()
        await asyncio.to_thread(self._places.create_private)
        async with self.alone():
            await asyncio.to_thread(self._curated.touch)
            return await self.curator(False).run()

    async def daily_allowance(self) -> float:
        """The dollars that background work may still spend today. 0 once either cap is reached."""
        spent = [row.usage for row in await self.ledger.by_role(1) if row.role in _BACKGROUND_ROLES]
        if sum(usage.tokens for usage in spent) >= self.settings().background_daily_tokens:
            return 0
        return max(0, self.settings().background_daily_cost - sum(usage.cost for usage in spent))

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        async with self._one_at_a_time, exclusively(self._places.private / "locks" / "review"):
            yield

    def _report_failure(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()):
            if not isinstance(error, NightdeskError | OSError):
                log.error("The review failed", exc_info=error)
            self.emit(Notice(message=f"The review did not finish, and stays due. {error}"))

    async def _review_due(self, forks: list[Transcript]) -> None:
        await asyncio.sleep(_AFTER_REPLY_SECONDS)
        for fork in [*forks, *await self._cut_short(forks[-1].session_id)]:
            if not await self._is_due(fork):
                continue
            await self.log.set_state(fork.session_id, review_due=True)
            async with self.alone():
                if not await self.daily_allowance():
                    raise NightdeskError("Background work has reached its daily cap (see `nightdesk usage`).")
                if await self._is_due(fork):  # the review that held the lock may have covered it
                    await self._review(fork, report := ReviewReport())
                    self._tell("The review did not save everything.", report.problems())
        if await asyncio.to_thread(self._is_time_to_curate) and await self.daily_allowance():
            self._tell("The curator left something undone.", (await self.curate()).problems)

    def _is_time_to_curate(self) -> bool:
        """The first week counts from the first turn."""
        if not self._curated.exists():
            self._curated.touch()
        return time.time() - self._curated.stat().st_mtime > _CURATOR_SECONDS

    async def _cut_short(self, current: str) -> list[Transcript]:
        """The latest other session whose review was left undone, as by a closed editor."""
        if self._looked_back:
            return []
        self._looked_back = True
        for other in (info.session_id for info in await self.log.recent(_SESSIONS_RESUMED)):
            if other != current and (await self.log.get_state(other)).get("review_due"):
                return [(await self.log.open(other)).fork()]
        return []

    async def _unreviewed(self, fork: Transcript) -> list[Message]:
        after = (await self.log.get_state(fork.session_id)).get("reviewed_through", 0)
        return await self.log.with_subagents(fork.session_id, after, fork.last_id)

    async def _is_due(self, fork: Transcript) -> bool:
        unreviewed, interval = await self._unreviewed(fork), self.settings().review_interval
        return bool(interval) and (
            is_due(unreviewed, interval)
            or (is_new_work(unreviewed) and await self._calls_since_any_review(fork) >= interval)
            or bool(await self.repairs.contradictions(unreviewed))
        )

    async def _calls_since_any_review(self, fork: Transcript) -> int:
        """The tool calls of the workspace's recent sessions. Message ids grow across all of them."""
        sessions = [info.session_id for info in await self.log.recent(_SESSIONS_COUNTED)]
        after = max([(await self.log.get_state(s)).get("reviewed_through", 0) for s in sessions], default=0)
        histories = [await self.log.with_subagents(session, after, fork.last_id) for session in sessions]
        return sum(message.role == "tool" for history in histories for message in history)

    async def _review(self, fork: Transcript, report: ReviewReport) -> None:
        through = fork.last_id

        def emit(event: Event) -> None:
            report.follow(event)
            if isinstance(event, SkillCommitted | Spent):
                event.session_id = fork.session_id
                self.emit(event)

        with self.activity.reviewing():
            role = await self.role(fork.session_id)
            ending = await review(role, fork, await self._notes(fork), emit, self.activity.idle.wait)
        if ending.stop == "error":
            raise NightdeskError("\n".join([ending.text, *report.problems()]))
        report.cut_short |= ending.stop == "budget"
        await self.log.set_state(fork.session_id, reviewed_through=through, review_due=False)

    async def reverted_notes(self) -> list[str]:
        reverted = await asyncio.to_thread(self.library.reverted)
        heading = "The user took these lessons back. Do not write them again:"
        return ["\n- ".join([heading, *reverted])] if reverted else []

    async def _notes(self, fork: Transcript) -> list[str]:
        notes, unreviewed = await self.reverted_notes(), await self._unreviewed(fork)
        notes += session_notes(await fork.history(), unreviewed, self._places)
        notes.append(await nearest_skills(self.ranking, unreviewed))
        return notes + await self.repairs.notes() + await self.repairs.notes_from_runs(unreviewed)

    def _tell(self, heading: str, problems: list[str]) -> None:
        if problems:
            self.emit(Notice(message="\n".join([heading, *problems])))


def _forks(transcript: Transcript) -> list[Transcript]:
    """The conversation as it was before each compaction since the last look, and as it is."""
    earlier, transcript.uncompacted = transcript.uncompacted, []
    return [*earlier, transcript.fork()]
