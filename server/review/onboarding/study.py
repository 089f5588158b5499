"""One run of `learn`: import, review the sessions that hold a lesson, then write the skills of history."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...agent.tool import Role
from ...context.imported import (
    UnreadImport,
    every_session_id,
    proven_results,
)
from ...context.importing import ImportReport
from ...core.budget import BudgetSpentError
from ...core.errors import NightdeskError
from ...core.events import Event, Progress, SkillCommitted, Spent
from ...core.locks import exclusively
from ...core.text import counted, one_line
from ...workspace.history.kinds import ChangeKind
from ..notes import session_notes, subfolder
from ..runs import Ran, runs_in
from ..schedule import Reviews
from .commands import proven
from .history_skills import KindReview
from .plan import Findings, progress_file
from .progress import LearnedSoFar
from .session_lessons import ImportReviews


@dataclass
class Study:
    reviews: Reviews
    role: Role
    """Its budget is that of the whole run."""
    found: Findings
    recorded_runs: Callable[[], Awaitable[Sequence[Ran]]]
    mask: Callable[[str], str]
    background: bool

    def __post_init__(self) -> None:
        self.imported = ImportReport()
        self.commits: list[SkillCommitted] = []
        self.problems: list[str] = []
        self.left = 0
        """Sessions and kinds for the next run."""
        self._log, self._library = self.reviews.log, self.reviews.library
        self._places = self._library.places
        self.role = replace(self.role, make_room=None, watchers=())
        self._sessions = ImportReviews(self.reviews, self.role, self.recorded_runs, self.mask, self._emit)

    async def run(self) -> None:
        """Each finished step is recorded at once, so a cancel loses only the one under way."""
        await asyncio.to_thread(self._places.create_private)
        busy = "Nightdesk is learning from this workspace already."
        async with exclusively(self._places.private / "locks" / "learn", busy=busy):
            self._done = await asyncio.to_thread(LearnedSoFar.load, progress_file(self._places))
            await self._import()
            sessions = await self._sessions.sift() if self.found.sessions else []
            kinds = [kind for kind in self.found.kinds if self._done.is_new(subfolder(self._places), kind)]
            # Kinds come first, since they fit the most requests, should the budget run out.
            steps = [(f"changes to {k.places[0]}", partial(self._write_skill, k)) for k in kinds]
            steps += [
                (f"session {s.session_id}", partial(self._review, s)) for s in sessions[: self.found.sessions]
            ]
            self.left = len(kinds) + len(sessions)
            await self._take(steps)

    async def _take(self, steps: Sequence[tuple[str, Callable[[], Awaitable[None]]]]) -> None:
        """A step that fails is left for the next run. Two in a row mean that the model is at fault."""
        failed = False
        for number, (subject, step) in enumerate(steps):
            if self.background and not await self.reviews.daily_allowance():
                return
            try:
                self.role.budget.check()
                self._tell(f"{number + 1} of {len(steps)}: {one_line(subject)}", number / len(steps))
                await self.reviews.activity.idle.wait()
                async with self.reviews.alone():
                    await step()
                self.left, failed = self.left - 1, False
            except BudgetSpentError as error:
                self.problems.append(str(error))
                return
            except NightdeskError as error:
                if failed or len(steps) == 1:
                    raise
                failed = True
                self.problems.append(f"The review of {one_line(subject)} did not finish. {error}")

    async def _import(self) -> None:
        if not self.found.transcripts:
            return
        self._tell(f"Importing {counted(len(self.found.transcripts), 'transcript')}", 0)
        importer = self._log.importer(proven, self._emit)
        importer.deleted = self._done.sessions.difference(await self._log.scan(every_session_id, []))
        self.imported = await importer.add_all([each.path for each in self.found.transcripts], only_own=True)
        self._done.sessions |= importer.stored
        unread = {problem.file for problem in self.imported.problems if not problem.line}
        self._done.transcripts |= {
            t.path.as_uri(): t.size for t in self.found.transcripts if str(t.path) not in unread
        }
        await self._save()

    async def _review(self, unread: UnreadImport) -> None:
        self.problems += await self._sessions.review(unread)

    async def _write_skill(self, kind: ChangeKind) -> None:
        elsewhere = await asyncio.to_thread(runs_in, await self._log.scan(proven_results, []))
        runs = [*elsewhere, *reversed(await self.recorded_runs())]
        writing = KindReview(self._library, kind, self.found.files, runs, self.mask)
        notes = await self.reviews.reverted_notes() + session_notes((), (), self._places)
        try:
            if error := (await writing.run(self.role, notes, self._emit)).error:
                raise error
        finally:
            if writing.kept:  # Also after a cancel, or the next run would write it again.
                self._done.note(subfolder(self._places), kind, True)
                await self._save()
        if not writing.kept:
            self._done.note(subfolder(self._places), kind, False)
            await self._save()
        if writing.problem:
            lead = "" if writing.kept else f"No skill for changes to {kind.places[0]}: "
            self.problems.append(one_line(self.mask(lead + writing.problem), 400))

    async def _save(self) -> None:
        await asyncio.to_thread(self._done.save, progress_file(self._places))

    def _tell(self, message: str, fraction: float) -> None:
        self._emit(Progress(operation="learn", message=message, fraction=fraction))

    def _emit(self, event: Event) -> None:
        if isinstance(event, SkillCommitted):
            self.commits.append(event)
        elif isinstance(event, Spent) and not self.background:
            event.role = (
                "learn"  # The user agreed to this sum, so it leaves the daily cap to the day's reviews.
            )
        elif isinstance(event, Progress):
            event.operation = "learn"
        if isinstance(event, SkillCommitted | Spent) or (isinstance(event, Progress) and not self.background):
            self.reviews.emit(event)
