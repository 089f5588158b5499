"""Past conversations: list, search, show, open, import and delete."""

import asyncio
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from ..agent import dispatch
from ..agent.tool import Tool
from ..app.app import App
from ..context.importing import ImportReport
from ..context.markdown import TranscriptLocation
from ..context.reading import LogEntry, SessionInfo, describe, entries, timestamp
from ..context.search import SessionHit
from ..context.trajectories.replies import Replies
from ..core.errors import NightdeskError
from ..core.events import Notice, Stop, ToolStart
from ..core.messages import Outcome, ToolCall
from ..core.places import config_file
from ..core.shape import Shape
from ..core.text import clip, counted
from ..guard.secrets import mask
from ..review.onboarding.commands import proven
from ..review.onboarding.plan import note_imported
from . import NoParams
from .consent import require_yes

MOST_HITS, MOST_LISTED = 1_000, 1_000_000
_RESULT_CHARACTERS = 4_000


class ListSessionsParams(Shape):
    limit: Annotated[int, Meta(ge=1, le=MOST_LISTED)] = 50


class SearchSessionsParams(Shape):
    query: str
    limit: Annotated[int, Meta(ge=1, le=MOST_HITS)] = 10


class ShowSessionParams(Shape):
    session_id: str


class LocateMessageParams(Shape):
    session_id: str
    message_id: int | None = None
    query: str = ""
    """Picks the line within the message."""


class ImportSessionsParams(Shape):
    path: str
    """A file or a folder: absolute, or relative to the workspace."""


class DeleteSessionParams(Shape):
    session_id: str


class ShownMessage(Shape):
    message_id: int
    role: Literal["user", "assistant", "tool"]
    time: str
    text: str
    """What the user typed, the reply, or the head and the tail of a result."""
    images: int
    calls: list[ToolStart]
    call_id: str
    outcome: Outcome
    steers: bool
    """A message of the user's that joined a running turn. A rewind cannot go to it."""


class ShownNote(Shape):
    after_message_id: int
    text: str


class ShownSession(Shape):
    session_id: str
    title: str
    updated: str
    messages: list[ShownMessage]
    folder: str
    state: Stop | Literal["running", "interrupted"]
    """How its last turn stands. One that a crash cut short is `interrupted`."""
    notes: list[ShownNote]


async def list_sessions(app: App, params: ListSessionsParams) -> list[SessionInfo]:
    return await app.log.recent(params.limit)


async def search(app: App, params: SearchSessionsParams) -> list[SessionHit]:
    return await app.search.find(params.query, params.limit)


async def show(app: App, params: ShowSessionParams) -> ShownSession:
    """The original messages, without what a rewind abandoned or what was appended for the model alone."""
    tools, state = app.runtime.roles.tools, await app.log.get_state(params.session_id)
    stop = state.get("stop", "done")
    if not stop:
        stop = "running" if await app.runtime.sessions.is_busy(params.session_id) else "interrupted"
    notes = [ShownNote(*note) for note in state.get("notes", ())]

    def work(db: sqlite3.Connection, session: int) -> ShownSession:
        info = describe(db, session)
        shown = (
            _shown(entry, tools)
            for entry in entries(db, session, 0, info.messages)
            if not any(first <= entry.message.id <= last for first, last in state.get("abandoned", ()))
        )
        messages = [each for each in shown if each.text or each.images or each.calls or each.call_id]
        return ShownSession(info.session_id, info.title, info.updated, messages, info.folder, stop, notes)

    return await app.log.view(params.session_id, work)


async def locate(app: App, params: LocateMessageParams) -> TranscriptLocation:
    return await app.log.locate(params.session_id, params.message_id, params.query)


async def import_sessions(app: App, params: ImportSessionsParams) -> ImportReport:
    importer = app.log.importer(proven, app.emit)
    report = await importer.add(app.places.root / Path(params.path))
    await asyncio.to_thread(note_imported, app.places, importer.stored)
    if semantic := app.semantic:
        await semantic.imported()
    return report


async def delete(app: App, params: DeleteSessionParams) -> SessionInfo:
    info = await app.log.info(params.session_id)
    question = f"Delete the session “{info.title}” ({counted(info.messages, 'message')}) for good?"
    await require_yes(app, question, subject=info.session_id, otherwise="Nothing was deleted.")
    # The log goes last, so that after a failure the session is still there to be deleted again.
    async with app.runtime.sessions.hold(info.session_id):
        await app.own(Replies(app.places)).forget()
        for records in (app.runtime.files, app.runtime.runs, app.runtime.index):
            await records.forget(info.session_id)
        for store in app.library.stores():
            await asyncio.to_thread(store.quotes.forget, info.session_id)
        await app.log.delete(info.session_id)
    for copy in await asyncio.to_thread(sorted, app.places.private.glob("*.damaged-*")):
        app.emit(Notice(message=f"{copy} is a copy of a damaged database, and may still hold the session."))
    return info


def _shown(entry: LogEntry, tools: Mapping[str, Tool[Any]]) -> ShownMessage:
    message = entry.message
    return ShownMessage(
        message_id=message.id,
        role=message.role,
        time=timestamp(entry.time),
        text=clip(entry.text, _RESULT_CHARACTERS) if message.role == "tool" else entry.text,
        images=len(message.images),
        calls=[dispatch.describe(_masked(call), tools) for call in message.calls],
        call_id=message.call_id,
        outcome=message.outcome,
        steers=message.steers,
    )


def _masked(call: ToolCall) -> ToolCall:
    """Masked before it is cut to a title, since half a key is no longer recognised."""
    try:
        given = msgspec.json.decode(call.arguments, type=dict)
    except (msgspec.DecodeError, RecursionError):
        return call
    masked = {
        name: mask(value[:_RESULT_CHARACTERS]) for name, value in given.items() if isinstance(value, str)
    }
    return ToolCall(call.id, call.name, msgspec.json.encode(masked).decode())


async def index(app: App, params: NoParams) -> None:
    """Complete the index by meaning."""
    if not (semantic := app.semantic):
        raise NightdeskError(
            f"Semantic recall is off. Put `enabled = true` under [semantic] in {config_file()}."
        )
    await semantic.index_all()
