"""Joins the screen to a conversation: it sends what is typed, asks questions and keeps the status line."""

import asyncio
import logging
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ....app.app import App
from ....app.shapes import AskParams, SessionChoices
from ....core import events
from ....core.errors import NightdeskError
from ....core.messages import Usage
from ....core.places import Places
from ....core.ports import Approval, Decision, Frontend
from ....core.settings import load_settings
from ....core.tasks import Tasks
from ....core.text import encodable, one_line
from ....operations import sessions, slash, status
from ....operations.conversation import Conversation
from ..questions import choices, decide, is_diff, needs_subject, question
from .commands import COMMANDS, LEAVING, MentionCompleter
from .rendering import diff, plain
from .screen import ChatScreen
from .view import View

log = logging.getLogger(__name__)


class Chat(Frontend):
    def __init__(self, screen: ChatScreen, root: Path, chosen: dict[str, Any]) -> None:
        self._screen, self._view = screen, View(screen)
        self._app = App(Places(root), load_settings({}), self)
        self._conversation = Conversation(self._app, SessionChoices(**chosen))
        self._work, self._busy, self._reviewing = Tasks(), 0, False
        self._answer: asyncio.Future[str] | None = None
        self._asking = asyncio.Lock()
        self._settings, self._context, self._spent, self._counted = "", "", Usage(), ""
        screen.completer, screen.on_stop = MentionCompleter(self._app), self._stop
        logging.getLogger().addHandler(_ScreenLog(screen))

    async def run(self, session_id: str | None, resume: bool) -> None:
        try:
            await self._open(session_id, resume)
            self._app.tasks.spawn(self._tick())
            while (line := await self._screen.lines.get()) is not None and line.strip() not in LEAVING:
                if self._answer and not self._answer.done() and not line.startswith("/"):
                    self._answer.set_result(line)
                else:
                    self._screen.input.history.append_string(line)
                    self._screen.input.reset(self._screen.input.document)
                    self._work.spawn(self._send(encodable(line)))
            await self._leave()
        finally:
            await self._work.close()
            await self._app.close()

    def emit(self, event: events.Event) -> None:
        match event:
            case events.Spent() if event.session_id in ("", self._conversation.session_id):
                self._spent += event.usage
                if event.context_tokens and not event.subagent:
                    self._context = f"{event.context_tokens / event.context_window:.0%} context"
            case events.Compacted():
                self._context = ""
            case events.Status():
                self._reviewing = event.state == "reviewing"
            case events.TurnStart():
                self._settings = f"{event.model} · {event.approval}"
        self._view.show(event, self._conversation.describe(event))
        self._show_status()

    async def approve(self, request: Approval) -> Decision:
        view = self._view
        async with self._asking:
            if needs_subject(request):
                view.print(plain(request.subject))
            if request.detail:
                view.print((diff if is_diff(request) else plain)(request.detail))
                view.approved.add(request.detail)
            view.choices = choices(request)
            view.print(plain(question(request), "bold yellow"))
            try:
                self._answer = asyncio.get_running_loop().create_future()
                answer = await self._answer
            finally:
                view.choices, self._answer = "", None
            view.print(plain(f"> {answer}", "yellow"))
            return decide(request, encodable(answer))

    async def _open(self, session_id: str | None, resume: bool) -> None:
        latest = await self._app.runtime.sessions.latest_here()
        if chosen := session_id or (latest if resume else ""):
            self._resumed(await self._conversation.resume(chosen))
        elif latest:
            self._remember(await sessions.show(self._app, sessions.ShowSessionParams(latest)))
        elif resume:
            self._view.print(plain("This folder has no session to continue, so this one is new.", "yellow"))
        if problem := (await self._refresh()).problem:
            self._view.print(plain(problem, "yellow"))

    async def _send(self, line: str) -> None:
        view = self._view
        view.typed(line)
        if not self._busy:
            view.activity, view.since = "Working…", time.monotonic()
        self._busy += 1
        try:
            result = await slash.send(self._conversation, AskParams(line), COMMANDS)
            if result.resumed:
                self._resumed(result.resumed)
            for text, render in ((result.text, plain), (result.diff, diff)):
                if text:
                    view.print(render(text))
            self._screen.input.insert_text(result.draft, fire_event=False)
            with suppress(NightdeskError):  # The command has said what is wrong.
                await self._refresh()
        except Exception:
            log.exception("Nightdesk failed unexpectedly")
        finally:
            self._busy -= 1
            view.activity = view.activity if self._busy else ""
            self._screen.redraw()

    def _stop(self) -> None:
        """What is sent from now on is not stopped with it."""
        stopped, self._work = self._work, Tasks()
        self._app.tasks.spawn(stopped.close())

    async def _leave(self) -> None:
        """Stop the turn, but let a review finish unless the user asks again."""
        await self._work.close()
        review = self._work.spawn(self._app.runtime.reviews.tasks.finish())
        if self._reviewing:
            self._view.print(plain("Waiting for the review. Ctrl-D leaves it for next time.", "dim"))
        self._screen.on_stop = review.cancel
        again = self._work.spawn(self._screen.lines.get())
        await asyncio.wait([review, again], return_when=asyncio.FIRST_COMPLETED)
        if session_id := self._conversation.session_id:
            self._view.print(plain(f"To go on: nightdesk chat --session {session_id}", "dim"))

    def _resumed(self, session: sessions.ShownSession) -> None:
        self._view.replay(session)
        self._remember(session)

    def _remember(self, session: sessions.ShownSession) -> None:
        """The input's history comes from the session log, so that deleting a session leaves no copy."""
        for message in session.messages:
            if message.role == "user" and message.text:
                self._screen.input.history.append_string(message.text)
        self._screen.input.reset(self._screen.input.document)

    async def _refresh(self) -> status.WorkspaceStatus:
        now, session_id = await self._conversation.status(), self._conversation.session_id
        self._settings = " · ".join(filter(None, (now.model, now.effort, now.approval)))
        before, self._counted = self._counted, session_id
        if session_id != before:
            params = status.UsageParams(status.MOST_DAYS, session_id)
            rows = await status.usage(self._app, params) if session_id else []
            self._context = "" if before else self._context
            self._spent = sum((row.usage for row in rows), Usage())
        self._show_status()
        return now

    def _show_status(self) -> None:
        spent = self._spent
        cost = f"{'~' if spent.estimated_cost else ''}${spent.cost:.2f}" if spent.tokens else ""
        parts = self._settings, self._context, cost, "reviewing" if self._reviewing else ""
        self._screen.status = one_line(" · ".join(filter(None, parts)), 200)
        self._screen.redraw()

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(1)
            if self._busy:
                self._screen.redraw()


class _ScreenLog(logging.Handler):
    """A line written straight to stderr would land in the middle of the prompt."""

    def __init__(self, screen: ChatScreen) -> None:
        super().__init__(logging.WARNING)
        self._screen = screen

    def emit(self, record: logging.LogRecord) -> None:
        self._screen.print(plain(self.format(record), "yellow"))
