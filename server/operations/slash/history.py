"""The slash commands that look back, or go back: in the files, the conversation and past sessions."""

from collections.abc import Sequence
from typing import Any

from ...context.reading import SessionInfo, local_time
from ...core.errors import NightdeskError
from ...core.text import one_line
from .. import changes, rewind, sessions
from ..conversation import Conversation
from .arguments import CommandResult, by_number, current_session, no_arguments, numbered, one_of

_LISTED = 10


async def show_changes(conversation: Conversation, given: str) -> CommandResult:
    whole = bool(given and one_of(given, ["all"]))
    params = changes.ChangesParams(current_session(conversation), whole_session=whole)
    found = await changes.changes(conversation.app, params)
    listing = "\n".join(f"{file.status} {file.path}" for file in found)
    return CommandResult(listing or "Nothing was changed.", "".join(file.diff for file in found))


async def undo(conversation: Conversation, given: str) -> CommandResult:
    no_arguments(given)
    params = changes.UndoParams(current_session(conversation))
    return CommandResult((await changes.undo(conversation.app, params)).message)


async def redo(conversation: Conversation, given: str) -> CommandResult:
    no_arguments(given)
    params = changes.UndoParams(current_session(conversation))
    return CommandResult((await changes.redo(conversation.app, params)).message)


async def go_back(conversation: Conversation, given: str) -> CommandResult:
    app, session_id = conversation.app, current_session(conversation)
    shown = await sessions.show(app, sessions.ShowSessionParams(session_id))
    typed = [each for each in shown.messages if each.role == "user" and each.text and not each.steers]
    if not given:
        how = "/rewind N goes back to before that message. Add `files` or `conversation` for only that."
        listing = numbered(one_line(message.text, 70) for message in typed)
        return CommandResult(f"{listing}\n{how}" if typed else "There is no message to go back to.")
    number, _, word = given.partition(" ")
    what: Any = one_of(word.strip() or "both", ["both", "files", "conversation"])
    done = await rewind.rewind(
        app, rewind.RewindParams(session_id, by_number(number, typed).message_id, what)
    )
    return CommandResult(done.message, draft=done.prompt)


async def search(conversation: Conversation, given: str) -> CommandResult:
    if not given:
        raise NightdeskError("Say what to look for: /search WORDS")
    hits = await sessions.search(conversation.app, sessions.SearchSessionsParams(given, _LISTED))
    notes = [f"\n   {one_line(hit.snippet, 160)}" for hit in hits]
    return CommandResult(_list(conversation, hits, notes) or "Nothing matches.")


async def new(conversation: Conversation, given: str) -> CommandResult:
    no_arguments(given)
    _require_idle(conversation)
    conversation.session_id, conversation.briefing = "", []
    return CommandResult("This is a new session.")


async def resume(conversation: Conversation, given: str) -> CommandResult:
    if not given:
        found = await sessions.list_sessions(conversation.app, sessions.ListSessionsParams(_LISTED))
        listing = _list(conversation, found, [""] * len(found))
        return CommandResult(f"{listing}\n/resume N continues one." if found else "No sessions yet.")
    _require_idle(conversation)
    is_number = given.isdecimal() and len(given) < 3 and conversation.listed
    chosen = by_number(given, conversation.listed) if is_number else given
    return CommandResult(resumed=await conversation.resume(chosen))


def _list(conversation: Conversation, found: Sequence[SessionInfo], notes: list[str]) -> str:
    conversation.listed = [info.session_id for info in found]
    return numbered(
        f"{local_time(info.updated)}  {info.title}{note}" for info, note in zip(found, notes, strict=True)
    )


def _require_idle(conversation: Conversation) -> None:
    if conversation.app.runtime.turns.running:
        raise NightdeskError("A turn is under way. Wait for it to end, or stop it.")
