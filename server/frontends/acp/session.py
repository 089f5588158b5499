"""One ACP session: it sends a conversation's events to the client, and asks the client's user."""

import asyncio
import logging
import os
from typing import Any, Literal

import acp
from acp import RequestError, schema

from ...app.app import App
from ...core import events
from ...core.errors import NightdeskError
from ...core.places import Places
from ...core.ports import Approval, Decision
from ...core.settings import load_settings
from ...core.tasks import Tasks
from ...core.text import fenced, one_line
from ...operations import skill_list, slash, status
from ...operations.conversation import Conversation
from ...operations.slash.arguments import CommandResult, one_of
from ...operations.slash.work import MODES
from . import requests, updates
from .files import ClientFiles

log = logging.getLogger(__name__)

_STOPS: dict[str, Literal["max_turn_requests", "cancelled"]] = {
    "budget": "max_turn_requests",
    "cancelled": "cancelled",
}


class AcpSession(ClientFiles):
    def __init__(self, client: acp.Client, files: schema.FileSystemCapabilities, places: Places) -> None:
        super().__init__(client, files)
        self.app, self._work = App(places, load_settings({}), self), Tasks()
        self._conversation, self._updates = Conversation(self.app), updates.Updates(places.root)
        self._outbox: asyncio.Queue[Any] = asyncio.Queue()
        self._sender = asyncio.create_task(self._send_updates())
        self._mode, self._failure, self._prompts = "", "", 0
        self._between_turns: list[str] = []

    async def begin(self, session_id: str | None, mcp_servers: list[Any]) -> None:
        """Start a session, or replay the given one."""
        self.app.runtime.roles.extra.from_client = requests.server_configs(mcp_servers)
        shown = await self._conversation.resume(session_id) if session_id else None
        self.id = await self._conversation.start()
        self._post(*self._updates.replay(shown) if shown else ())
        await self._outbox.join()

    async def cancel(self) -> None:
        """A prompt that comes right after the cancel is not stopped with it."""
        stopped, self._work = self._work, Tasks()
        await stopped.close()

    async def close(self) -> None:
        await self.cancel()
        await self.app.close()
        await self._outbox.join()
        self._sender.cancel()

    async def modes(self) -> schema.SessionModeState:
        self._mode = (await self._conversation.status()).approval
        modes = [schema.SessionMode(id=id, name=id.title(), description=what) for id, what in MODES.items()]
        return schema.SessionModeState(current_mode_id=self._mode, available_modes=modes)

    async def set_mode(self, mode: str) -> None:
        params = status.ConfigureParams(self.id, approval=one_of(mode, list(MODES)))
        self._mode = (await status.configure(self.app, params)).approval

    async def announce_commands(self) -> None:
        skills = await skill_list.list_skills(self.app, skill_list.SkillListParams(passive=True))
        usable = {s.name: ("", one_line(s.description, 200)) for s in skills if not s.error}
        own = {name: (command.hint, command.description) for name, command in slash.COMMANDS.items()}
        self._post(updates.commands(usable | own))

    async def prompt(self, blocks: list[Any]) -> schema.PromptResponse:
        params = requests.ask_params(blocks, self.app.places.root)
        # Some clients drop what comes between two turns, such as the lesson of a review.
        self._post(*(updates.note(f"Since your last message: {told}") for told in self._between_turns))
        self._between_turns, self._prompts = [], self._prompts + 1
        task = self._work.spawn(slash.send(self._conversation, params))
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            self._prompts -= 1
        result = CommandResult(stop="cancelled") if task.cancelled() else task.result()
        draft = result.draft and f"The message that was taken back:\n{result.draft}"
        self._post(*(updates.note(text) for text in (result.text, draft) if text))
        if result.diff:
            self._post(updates.message(fenced(result.diff).replace("\n", "diff\n", 1)))
        self._tell_mode((await self._conversation.status()).approval)
        await self._outbox.join()
        if result.stop == "error":
            raise NightdeskError(self._failure or "The turn failed.")
        return schema.PromptResponse(stop_reason=_STOPS.get(result.stop, "end_turn"))

    def emit(self, event: events.Event) -> None:
        words = self._conversation.describe(event)
        match event:
            case events.Failure() if self._prompts:
                self._failure = words  # It becomes the prompt's error.
                return
            case events.TurnStart():
                self._tell_mode(event.approval)
            case events.SkillCommitted():
                self.app.tasks.spawn(self.announce_commands())
        if words and not self._prompts and not isinstance(event, events.TurnEnd):
            self._between_turns.append(words)
        self._post(*self._updates.of(event, words))

    async def approve(self, request: Approval) -> Decision:
        call = self._updates.question(request, request.call_id or os.urandom(6).hex())
        await self._outbox.join()
        try:
            answer = await self.client.request_permission(self.id, call, updates.options(request))
        except (RequestError, ConnectionError, ValueError):
            return Decision(decision="unanswered", reason="The editor could not ask the user.")
        decision = requests.decision(answer, request)
        if not request.call_id:
            self._post(
                schema.ToolCallProgress(
                    tool_call_id=call.tool_call_id, status="completed" if decision.allowed else "failed"
                )
            )
        elif decision.allowed:
            self._post(schema.ToolCallProgress(tool_call_id=call.tool_call_id, status="in_progress"))
        return decision

    def _tell_mode(self, mode: str) -> None:
        if mode != self._mode:
            self._mode = mode
            self._post(schema.CurrentModeUpdate(current_mode_id=mode))

    def _post(self, *posted: Any) -> None:
        for update in posted:
            self._outbox.put_nowait(update)

    async def _send_updates(self) -> None:
        while True:
            update = await self._outbox.get()
            try:
                await self.client.session_update(self.id, update)
            except (OSError, ValueError) as error:  # The client has gone, or the text cannot be encoded.
                log.warning("An update was not sent: %s", error)
            self._outbox.task_done()
