"""The session log: every message, in SQLite, as it happens."""

import asyncio
import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..core.database import scrub
from ..core.errors import NightdeskError
from ..core.events import Sink
from ..core.messages import Message, ToolSpec
from ..core.places import Places
from ..core.transcript import Transcript
from . import importing, reading, tables
from .importers.entries import Proven
from .markdown import TranscriptLocation, Transcripts
from .search.follower import Follower
from .search.index import SearchIndex

T = TypeVar("T")

_REMEMBERED_HISTORIES = 4


class SessionLog:
    """A method that is given an unknown session id raises `UnknownSessionError`."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._database = tables.log_database(places)
        self._histories: dict[tuple[int, str], list[Message]] = {}
        self._follower = Follower(SearchIndex(places))
        self._reader = tables.log_database(places)
        """For what is only shown, so that a long transcript holds up no append."""

    async def create(
        self,
        system: str,
        tools: Sequence[ToolSpec],
        *,
        parent: str | None = None,
        session_id: str | None = None,
    ) -> Transcript:
        """Start a session. `parent` is the id of the session that a subagent works for."""
        chosen = session_id or f"{time.strftime('%Y%m%d')}-{os.urandom(4).hex()}"

        def work(db: sqlite3.Connection) -> None:
            if tables.find_session(db, chosen):
                raise NightdeskError(f"The session {chosen} already exists.")
            above = tables.session_number(db, parent) if parent else None
            number = db.execute("INSERT INTO sessions (id, parent) VALUES (?, ?)", (chosen, above)).lastrowid
            if system or tools:  # Otherwise `freeze` gives them later.
                db.execute("INSERT INTO prompts VALUES (?, ?)", (number, tables.encode((system, tools))))

        await self._database.write(work)
        return Transcript(chosen, system, tools, journal=self)

    async def open(self, session_id: str) -> Transcript:
        def work(db: sqlite3.Connection, session: int) -> Transcript:
            transcript = Transcript(session_id, "", [], journal=self)
            if row := db.execute("SELECT body FROM prompts WHERE session = ?", (session,)).fetchone():
                transcript.system, transcript.tools = msgspec.json.decode(
                    row[0], type=tuple[str, list[ToolSpec]]
                )
            transcript.messages = _view(db, session, tables.session_size(db, session))
            return transcript

        return await self._read(session_id, work)

    async def freeze(self, session_id: str, system: str, tools: Sequence[ToolSpec]) -> None:
        """Give an imported session its prompt and tools. A session that has them keeps them."""
        body = tables.encode((system, tools))
        await self._write(
            session_id,
            lambda db, n: db.execute("INSERT OR IGNORE INTO prompts VALUES (?, ?)", (n, body)).close(),
        )

    async def append(self, session_id: str, message: Message) -> None:
        def work(db: sqlite3.Connection, session: int) -> None:
            message.id = tables.insert_message(db, session, message)

        await self._write(session_id, work)
        self._follower.notify()

    async def compact(self, session_id: str, view: Sequence[Message]) -> None:
        """Store a compacted view, apart from the originals. Its new messages keep the id 0."""
        kept = list(view)

        def work(db: sqlite3.Connection, session: int) -> None:
            row = (session, tables.session_size(db, session), tables.encode(kept))
            db.execute("INSERT INTO compactions VALUES (?, ?, ?)", row)

        await self._write(session_id, work)

    async def rewind(self, session_id: str, message_id: int) -> Message:
        """Make the view what it was before this message of the user's, which is given back.

        What came from there on is abandoned: it stays searchable, and is left out of the history.
        """

        def work(db: sqlite3.Connection) -> Message:
            session = tables.session_number(db, session_id)
            position = reading.position_of(db, session, message_id)
            later, state = tables.read_messages(db, session, position), _state(db, session)
            abandoned = [*state.get("abandoned", ()), (message_id, later[-1].id)]
            row = (session, position + len(later), tables.encode(_view(db, session, position)))
            db.execute("INSERT INTO compactions VALUES (?, ?, ?)", row)
            _set_state(db, session, {"abandoned": abandoned})
            return later[0]

        return await self._database.write(work)

    async def history(self, session_id: str, after: int = 0, *, abandoned: bool = False) -> list[Message]:
        """The originals with an id above `after`. Only those that are new since the last call are read."""

        def work(db: sqlite3.Connection, session: int) -> list[Message]:
            key = session, session_id  # a log that replaces a damaged one gives the numbers out again
            known = self._histories.pop(key, [])
            self._histories[key] = known + tables.read_messages(db, session, len(known))
            if len(self._histories) > _REMEMBERED_HISTORIES:
                del self._histories[next(iter(self._histories))]
            spans = () if abandoned else _state(db, session).get("abandoned", ())
            return [
                message
                for message in self._histories[key]
                if message.id > after and not any(first <= message.id <= last for first, last in spans)
            ]

        return await self._read(session_id, work)

    async def with_subagents(self, session_id: str, after: int, through: int) -> list[Message]:
        """The originals with ids in that range, and among them those of the session's subagents."""
        # The plus signs keep SQLite from scanning that range of ids through every other session.
        query = (
            "SELECT id, body FROM messages WHERE +id > ?2 AND +id <= ?3"
            " AND session IN (SELECT number FROM sessions WHERE number = ?1 OR parent = ?1) ORDER BY +id"
        )

        def work(db: sqlite3.Connection, session: int) -> list[Message]:
            return [tables.decode_message(*row) for row in db.execute(query, (session, after, through))]

        return await self.view(session_id, work)

    async def revision(self, session_id: str) -> tuple[int, int]:
        """Changes whenever the session's view does, by a message, a compaction or a rewind."""

        def work(db: sqlite3.Connection, session: int) -> tuple[int, int]:
            (views,) = db.execute("SELECT count(*) FROM compactions WHERE session = ?", (session,)).fetchone()
            return tables.session_size(db, session), views

        return await self._read(session_id, work)

    async def get_state(self, session_id: str) -> dict[str, Any]:
        return await self._read(session_id, _state)

    async def set_state(self, session_id: str, **values: Any) -> None:
        """Set these keys, and leave the others."""
        await self._write(session_id, lambda db, session: _set_state(db, session, values))

    async def add_note(self, session_id: str, text: str) -> None:
        """Keep a line for the chat alone, such as the outcome of an undo."""

        def work(db: sqlite3.Connection, session: int) -> None:
            (last,) = db.execute("SELECT max(id) FROM messages WHERE session = ?", (session,)).fetchone()
            _set_state(db, session, {"notes": [*_state(db, session).get("notes", ()), (last or 0, text)]})

        await self._write(session_id, work)

    async def recent(self, limit: int) -> list[reading.SessionInfo]:
        """List the sessions that last got a message, without subagents' sessions and empty ones."""
        return await self._reader.read(partial(reading.recent, limit=limit), [])

    async def session_ids(self) -> list[str]:
        """List the ids of the sessions, oldest first, without subagents' sessions."""
        query = "SELECT id FROM sessions WHERE parent IS NULL ORDER BY number"
        return await self._reader.read(lambda db: [row[0] for row in db.execute(query)], [])

    async def info(self, session_id: str) -> reading.SessionInfo:
        return await self.view(session_id, reading.describe)

    async def view(self, session_id: str, work: Callable[[sqlite3.Connection, int], T]) -> T:
        """Run functions of `reading` on the session, in one snapshot and off the event loop."""
        return await tables.read_session(self._reader, session_id, work)

    async def locate(self, session_id: str, message_id: int | None, query: str) -> TranscriptLocation:
        def work(db: sqlite3.Connection, session: int) -> TranscriptLocation:
            position = None if message_id is None else reading.position_of(db, session, message_id)
            return self._transcripts.locate(db, session, position, query)

        return await self.view(session_id, work)

    async def scan(self, work: Callable[[sqlite3.Connection], T], missing: T) -> T:
        """Run a query across sessions. Gives `missing` while there is no log."""
        return await self._reader.read(work, missing)

    def importer(self, proven: Proven | None = None, emit: Sink = lambda _: None) -> importing.Importer:
        """Without `proven`, no transcript counts as the user's own."""
        return importing.Importer(self._places, self._database, self._follower.index.catch_up, proven, emit)

    async def import_file(self, path: Path) -> importing.ImportReport:
        """Import the conversations of a file that nobody vouches for, and make them searchable."""
        return await self.importer().add(path)

    async def delete(self, session_id: str) -> None:
        """Erase a session from disk, with its subagents' sessions, index entries and transcripts."""
        family = await self.view(session_id, tables.family)
        # Once begun it is finished, or a session could be left that is listed but cannot be found.
        await asyncio.shield(self._delete(family))

    async def force_to_disk(self) -> None:
        await self._database.force_to_disk()

    async def close(self) -> None:
        await self._follower.close()
        await self._reader.close()
        await self._database.close()

    @cached_property
    def _transcripts(self) -> Transcripts:
        return Transcripts(self._places.private / "transcripts")

    async def _delete(self, family: dict[int, str]) -> None:
        index, session = self._follower.index, min(family)
        for session_id in family.values():
            await asyncio.to_thread(self._transcripts.remove, session_id)
        await index.forget(session)
        await self._database.write(partial(tables.delete_session, session=session))
        await asyncio.gather(self._database.write(scrub), index.scrub())

    async def _read(self, session_id: str, work: Callable[[sqlite3.Connection, int], T]) -> T:
        return await tables.read_session(self._database, session_id, work)

    async def _write(self, session_id: str, work: Callable[[sqlite3.Connection, int], None]) -> None:
        await self._database.write(lambda db: work(db, tables.session_number(db, session_id)))


def _state(db: sqlite3.Connection, session: int) -> dict[str, Any]:
    (state,) = db.execute("SELECT state FROM sessions WHERE number = ?", (session,)).fetchone()
    return msgspec.json.decode(state, type=dict[str, Any])


def _set_state(db: sqlite3.Connection, session: int, values: dict[str, Any]) -> None:
    state = tables.encode(_state(db, session) | values)
    db.execute("UPDATE sessions SET state = ? WHERE number = ?", (state.decode(), session))


def _view(db: sqlite3.Connection, session: int, size: int) -> list[Message]:
    """What the model saw when the session had `size` messages."""
    query = "SELECT replaces, view FROM compactions WHERE session = ? AND replaces <= ? ORDER BY rowid DESC"
    replaced, view = db.execute(query, (session, size)).fetchone() or (0, b"[]")
    since = tables.read_messages(db, session, replaced)[: size - replaced]
    return msgspec.json.decode(view, type=list[Message]) + since
