"""One conversation, for the front ends in which everything is typed: the terminal's chat and ACP."""

import asyncio
from typing import Any

from msgspec.structs import asdict

from ..app.app import App
from ..app.shapes import SessionChoices
from ..core import events
from ..core.errors import Remedy
from ..core.text import counted
from . import OPERATIONS, sessions, status

_NOT_FINISHED = {"cancelled": "Stopped.", "budget": "The turn reached its limit. Say so to go on."}


class Conversation:
    """Holds the current session, and what the user may refer to by a number or a short command."""

    def __init__(self, app: App, choices: SessionChoices | None = None) -> None:
        """`choices` apply to each session that it starts or resumes."""
        self.app, self._choices = app, choices or SessionChoices()
        self.session_id = ""
        self.briefing: list[str] = []
        """What the latest turn was told beside the user's message."""
        self.remedies: list[Remedy] = []
        self.listed: list[str] = []
        """The sessions of the latest list, in its order."""
        self.in_order = asyncio.Lock()

    async def start(self) -> str:
        """Give the session's id, and start a session if there is none. Its first turn gives it a prompt."""
        if not self.session_id:
            await self._enter((await self.app.log.create("", [])).session_id)
        return self.session_id

    async def resume(self, session_id: str) -> sessions.ShownSession:
        shown = await sessions.show(self.app, sessions.ShowSessionParams(session_id))
        await self._enter(shown.session_id)
        return shown

    async def status(self) -> status.WorkspaceStatus:
        """The model and the mode that the next turn will have."""
        now = await status.status(self.app, status.StatusParams(self.session_id))
        for name, value in self._chosen().items() if not self.session_id else ():
            setattr(now, name, value)
        return now

    def describe(self, event: events.Event) -> str:
        """Put an event into words, with the command for its next step. Empty for text and tool calls."""
        match event:
            case events.TurnStart():
                self.briefing = []
            case events.Briefed():
                self.briefing.append(event.text)
                return f"{event.summary} (/briefing)"
            case events.Notice() | events.Failure():
                return event.message + self._offer(event.remedy)
            case events.Retry():
                return f"Retrying in {event.wait_seconds:.0f} s: {event.reason}"
            case events.SkillCommitted(proposal=True):
                return f"Proposed: {event.subject} (/lessons show {event.commit[:8]}, accept or reject)"
            case events.SkillCommitted() if event.origin != "user":
                return f"Learned: {event.subject} (/lessons show {event.commit[:8]}, or revert)"
            case events.Compacted():
                return f"Compacted from {event.tokens_before:,} to {event.tokens_after:,} tokens."
            case events.TurnEnd(plan=True):
                return "Type /go to carry out the plan, or say what to change."
            case events.TurnEnd():
                changed = (
                    f"Changed {counted(len(event.changes), 'file')} (/changes, /undo)"
                    if event.changes
                    else ""
                )
                return f"{_NOT_FINISHED.get(event.stop, '')} {changed}".strip()
        return ""

    def _offer(self, remedy: Remedy | None) -> str:
        """A remedy that only an editor can carry out is not offered."""
        if not remedy or remedy.command not in OPERATIONS:
            return ""
        if remedy not in self.remedies:
            self.remedies.append(remedy)
        return f"\n{remedy.title}: /do {self.remedies.index(remedy) + 1} {remedy.ask_for.upper()}".rstrip()

    async def _enter(self, session_id: str) -> None:
        if chosen := self._chosen():
            await status.configure(self.app, status.ConfigureParams(session_id, **chosen))
        self.session_id, self.briefing = session_id, []

    def _chosen(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self._choices).items() if value}
