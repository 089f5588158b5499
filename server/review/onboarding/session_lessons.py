"""Finds the imported sessions that may hold a lesson, and has the reviewer read those parts of them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...agent.tool import Role
from ...context.imported import UnreadImport, unread_imports, unread_messages
from ...core.events import Event, Sink
from ...core.transcript import Transcript
from ..notes import session_notes
from ..report import ReviewReport
from ..reviewer import review
from ..runs import Ran
from ..schedule import Reviews
from ..tools import learning_tools
from .excerpts import excerpt, signs_in

_SESSIONS_SIFTED = 500
_EXCERPT_TOKENS = 16_000
_SYSTEM = """\
You keep the skills and memory of a coding agent. The conversation is an excerpt of an earlier session in \
this workspace, with another agent and its tools. It keeps the parts where the user corrected that agent, \
or where a command had to be replaced. Save only what still holds for later tasks."""


@dataclass
class ImportReviews:
    reviews: Reviews
    role: Role
    recorded_runs: Callable[[], Awaitable[Sequence[Ran]]]
    mask: Callable[[str], str]
    emit: Sink

    async def sift(self) -> list[UnreadImport]:
        """The sessions that may hold a lesson, the likeliest first. The others are marked as read."""
        log, signs = self.reviews.log, {}
        waiting: list[UnreadImport] = await log.scan(unread_imports, [])
        for unread in waiting[:_SESSIONS_SIFTED]:
            messages = await log.view(unread.session_id, partial(unread_messages, unread))
            if count := len(await asyncio.to_thread(signs_in, messages)):
                signs[unread] = count
            else:
                await log.set_state(unread.session_id, learned_through=unread.through)
        return sorted(signs, key=lambda unread: -signs[unread])

    async def review(self, unread: UnreadImport) -> list[str]:
        """Gives a line for each lesson that is not in force."""
        log, library = self.reviews.log, self.reviews.library
        messages = await log.view(unread.session_id, partial(unread_messages, unread))
        room = min(_EXCERPT_TOKENS, self.role.model.window // 2)
        shown = await asyncio.to_thread(lambda: excerpt(messages, signs_in(messages), room, self.mask))
        tools = [
            *(tool for tool in self.role.tools.values() if tool.kind == "skill"),
            *learning_tools(library, self.reviews.repairs, self.recorded_runs, unread.agent),
        ]
        role, report = replace(self.role, tools={tool.name: tool for tool in tools}), ReviewReport()
        system = f"{_SYSTEM}\n\n{await asyncio.to_thread(library.memory_prompt)}".strip()
        transcript = Transcript(unread.session_id, system, [tool.spec() for tool in tools], shown)
        notes = await self.reviews.reverted_notes() + session_notes(shown, (), library.places)

        def emit(event: Event) -> None:
            report.follow(event)
            self.emit(event)

        if not shown:
            problems = [f"The session {unread.session_id} does not fit the model's context window."]
        elif error := (await review(role, transcript, notes, emit, self.reviews.activity.idle.wait)).error:
            raise error
        else:
            problems = report.problems()
        await log.set_state(unread.session_id, learned_through=unread.through)
        return problems
