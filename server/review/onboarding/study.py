"""One run of `learn`: import, review the sessions that hold a lesson, then write the skills of history."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...agent import loop
from ...agent.tool import Role
from ...context.imported import UnreadImport, proven_results, unread_imports, unread_messages
from ...context.importing import ImportReport
from ...core.budget import BudgetSpentError
from ...core.errors import NightdeskError
from ...core.events import Event, Progress, SkillCommitted, Spent
from ...core.locks import exclusively
from ...core.text import counted, one_line
from ...core.transcript import Transcript
from ...workspace.history.kinds import ChangeKind
from ..notes import session_notes, subfolder
from ..report import ReviewReport
from ..reviewer import review
from ..runs import Ran, runs_in
from ..schedule import Reviews
from ..tools import learning_tools
from .commands import proven
from .excerpts import excerpt, signs_in
from .history_skills import KindReview
from .plan import Findings, progress_file
from .progress import LearnedSoFar

_SESSIONS_SIFTED = 500
_EXCERPT_TOKENS = 16_000
SESSION_SYSTEM = """\
You keep the skills and memory of a coding agent. The conversation is an excerpt of an earlier session in \
this workspace, with another agent and its tools. It keeps the parts where the user corrected that agent, \
or where a command had to be replaced. Save only what still holds for later tasks."""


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

    async def run(self) -> None:
        """Each finished step is recorded at once, so a cancel loses only the one under way."""
        await asyncio.to_thread(self._places.create_private)
        busy = "Nightdesk is learning from this workspace already."
        async with exclusively(self._places.private / "locks" / "learn", busy=busy):
            self._done = await asyncio.to_thread(LearnedSoFar.load, progress_file(self._places))
            await self._import()
            sessions = await self._sift() if self.found.sessions else []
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
        self.imported = await importer.add_all([each.path for each in self.found.transcripts], only_own=True)
        unread = {problem.file for problem in self.imported.problems if not problem.line}
        self._done.transcripts |= {
            t.path.as_uri(): t.size for t in self.found.transcripts if str(t.path) not in unread
        }
        await self._save()

    async def _sift(self) -> list[UnreadImport]:
        """The sessions that may hold a lesson, the likeliest first. The others are marked as read."""
        signs = {}
        waiting: list[UnreadImport] = await self._log.scan(unread_imports, [])
        for unread in waiting[:_SESSIONS_SIFTED]:
            messages = await self._log.view(unread.session_id, partial(unread_messages, unread))
            if count := len(await asyncio.to_thread(signs_in, messages)):
                signs[unread] = count
            else:
                await self._log.set_state(unread.session_id, learned_through=unread.through)
        return sorted(signs, key=lambda unread: -signs[unread])

    async def _review(self, unread: UnreadImport) -> None:
        messages = await self._log.view(unread.session_id, partial(unread_messages, unread))
        room = min(_EXCERPT_TOKENS, self.role.model.window // 2)
        shown = await asyncio.to_thread(lambda: excerpt(messages, signs_in(messages), room, self.mask))
        tools = [
            *(tool for tool in self.role.tools.values() if tool.kind == "skill"),
            *learning_tools(self._library, self.reviews.repairs, self.recorded_runs, unread.agent),
        ]
        role, report = replace(self.role, tools={tool.name: tool for tool in tools}), ReviewReport()
        system = f"{SESSION_SYSTEM}\n\n{await asyncio.to_thread(self._library.memory_prompt)}".strip()
        transcript = Transcript(unread.session_id, system, [tool.spec() for tool in tools], shown)
        notes = await self.reviews.reverted_notes() + session_notes(shown, (), self._places)

        def emit(event: Event) -> None:
            report.follow(event)
            self._emit(event)

        if shown:
            _raise_if_unfinished(await review(role, transcript, notes, emit, self.reviews.activity.idle.wait))
        else:
            self.problems.append(f"The session {unread.session_id} does not fit the model's context window.")
        self.problems += report.problems()
        await self._log.set_state(unread.session_id, learned_through=unread.through)

    async def _write_skill(self, kind: ChangeKind) -> None:
        elsewhere = await asyncio.to_thread(runs_in, await self._log.scan(proven_results, []))
        runs = [*elsewhere, *reversed(await self.recorded_runs())]
        writing = KindReview(self._library, kind, self.found.files, runs, self.mask)
        notes = await self.reviews.reverted_notes() + session_notes((), (), self._places)
        try:
            _raise_if_unfinished(await writing.run(self.role, notes, self._emit))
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


def _raise_if_unfinished(ending: loop.Ending) -> None:
    if ending.error:
        raise ending.error
