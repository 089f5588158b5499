"""Runs the reviewer and the curator after a turn: one at a time, within the daily cap."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from ..app import App
from ..app.sessions import last_id
from ..core.errors import NightdeskError
from ..core.events import Event, Notice, SkillCommitted, Spent
from ..core.locks import exclusively
from ..core.shape import Shape
from ..core.text import counted
from ..core.transcript import Transcript
from .nudge import is_due
from .reviewer import review

if TYPE_CHECKING:
    from .curator import Curated

log = logging.getLogger(__name__)

_BACKGROUND_ROLES = ("review", "curator")
_CURATOR_SECONDS = 7 * 24 * 3600
_SESSIONS_RESUMED = 5
_AFTER_REPLY_SECONDS = 0.02


class Reviewed(Shape):
    commits: list[SkillCommitted]
    message: str


class Reviews:
    def __init__(self, app: App) -> None:
        self._app = app
        self.active = False
        self._one_at_a_time = asyncio.Lock()
        self._details: dict[str, list[Transcript]] = defaultdict(list)
        self._tasks: set[asyncio.Task[None]] = set()
        self._looked_back = False
        self._curated = app.places.private / "curated"

    def keep_detail(self, transcript: Transcript) -> None:
        """Called before a compaction, so that a due review sees the conversation as it was."""
        if transcript.journal and any(tool.name == "skill_manage" for tool in transcript.tools):
            self._details[transcript.session_id].append(transcript.fork())

    def consider(self, transcript: Transcript) -> None:
        """Called when a turn has ended. Returns at once."""
        forks = [*self._details.pop(transcript.session_id, ()), transcript.fork()]
        if self._app.settings.review_interval and self._app.settings.approval != "plan":
            self._background(self._review_due(forks))

    async def keep_due(self, session_id: str) -> None:
        """Its review is due, and must come even if the next turn is in another session."""
        await self._app.log.set_state(session_id, review_due=True)
        self._looked_back = False

    async def now(self, transcript: Transcript) -> Reviewed:
        """On request, so neither the counter nor the daily cap applies."""
        commits = []
        async with self._alone():
            for fork in [*self._details.pop(transcript.session_id, ()), transcript]:
                if fork is transcript or await self._is_due(fork):
                    commits += await self._review(fork)
        learned = f"The review made {counted(len(commits), 'change')}."
        return Reviewed(commits, learned if commits else "The review found nothing worth keeping.")

    async def curate(self, *, dry_run: bool = False) -> "Curated":
        from .curator import Curator

        app = self._app
        curator = Curator(app.library, app.skill_usage, app.emit, dry_run=dry_run)
        if dry_run or not await asyncio.to_thread(app.places.store.exists):
            return await curator.run(app.model)
        await asyncio.to_thread(app.places.create_private)
        async with self._alone():
            await asyncio.to_thread(self._curated.touch)
            return await curator.run(app.model)

    async def finish(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def _within_daily_cap(self) -> bool:
        spent = [row.usage for row in await self._app.ledger.by_role(1) if row.role in _BACKGROUND_ROLES]
        settings = self._app.settings
        return (
            sum(usage.cost for usage in spent) < settings.background_daily_cost
            and sum(usage.tokens for usage in spent) < settings.background_daily_tokens
        )

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        async with self._one_at_a_time, exclusively(self._app.places.private / "locks" / "review"):
            yield

    def _background(self, work: Coroutine[Any, Any, None]) -> None:
        def done(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                if not isinstance(error, NightdeskError | OSError):
                    log.error("The review failed", exc_info=error)
                self._app.emit(Notice(message=f"The review did not finish, and stays due. {error}"))

        task = self._app.spawn(work)
        self._tasks.add(task)
        task.add_done_callback(done)

    async def _review_due(self, forks: list[Transcript]) -> None:
        await asyncio.sleep(_AFTER_REPLY_SECONDS)
        for fork in [*forks, *await self._cut_short(forks[-1].session_id)]:
            if not await self._is_due(fork):
                continue
            await self._app.log.set_state(fork.session_id, review_due=True)
            async with self._alone():
                if not await self._within_daily_cap():
                    raise NightdeskError("Background work has reached its daily cap (see `nightdesk usage`).")
                if await self._is_due(fork):  # the review that held the lock may have covered it
                    await self._review(fork)
        if await asyncio.to_thread(self._is_time_to_curate) and await self._within_daily_cap():
            await self.curate()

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
        for info in await self._app.log.recent(_SESSIONS_RESUMED):
            if info.session_id != current and (await self._app.log.get_state(info.session_id)).get(
                "review_due"
            ):
                return [(await self._app.log.open(info.session_id)).fork()]
        return []

    async def _is_due(self, fork: Transcript) -> bool:
        after = (await self._app.log.get_state(fork.session_id)).get("reviewed_through", 0)
        unreviewed = await self._app.log.with_subagents(fork.session_id, after, last_id(fork))
        return is_due(unreviewed, self._app.settings.review_interval)

    async def _review(self, fork: Transcript) -> list[SkillCommitted]:
        app, through = self._app, last_id(fork)
        commits: list[SkillCommitted] = []

        def emit(event: Event) -> None:
            if isinstance(event, SkillCommitted):
                commits.append(event)
            if isinstance(event, SkillCommitted | Spent):
                event.session_id = fork.session_id
                app.emit(event)

        self.active = True
        app.turns.announce()
        try:
            role = app.roles.agent(await app.model(), may_learn=True)
            ending = await review(role, fork, await self._notes(), emit, app.turns.idle.wait)
        finally:
            self.active = False
            app.turns.announce()
        if ending.stop == "error":
            raise NightdeskError(ending.text)
        await app.log.set_state(fork.session_id, reviewed_through=through, review_due=False)
        return commits

    async def _notes(self) -> list[str]:
        reverted = await asyncio.to_thread(self._app.library.reverted)
        heading = "The user took these lessons back. Do not write them again:"
        notes = ["\n- ".join([heading, *reverted])] if reverted else []
        return notes + await self._app.lessons.review_notes()
