"""The session log: every message, in SQLite, as it happens."""

import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec

from ..core.errors import NightdeskError
from ..core.messages import Message, ToolSpec
from ..core.places import Places
from ..core.transcript import Transcript
from . import tables

T = TypeVar("T")

_REMEMBERED_HISTORIES = 4


class SessionLog:
    """A method that is given an unknown session id raises `UnknownSessionError`."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._database = tables.log_database(places)
        self._histories: dict[int, list[Message]] = {}

    async def create(
        self,
        system: str,
        tools: Sequence[ToolSpec],
        *,
        parent: str | None = None,
        session_id: str | None = None,
    ) -> Transcript:
        """`parent` is the id of the session that a subagent works for."""
        chosen = session_id or f"{time.strftime('%Y%m%d')}-{os.urandom(4).hex()}"

        def work(db: sqlite3.Connection) -> None:
            if tables.find_session(db, chosen):
                raise NightdeskError(f"The session {chosen} already exists.")
            above = tables.session_number(db, parent) if parent else None
            number = db.execute("INSERT INTO sessions (id, parent) VALUES (?, ?)", (chosen, above)).lastrowid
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
            replaced, view = db.execute(
                "SELECT replaces, view FROM compactions WHERE session = ? ORDER BY rowid DESC", (session,)
            ).fetchone() or (0, b"[]")
            transcript.messages = msgspec.json.decode(view, type=list[Message])
            transcript.messages += tables.read_messages(db, session, replaced)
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

    async def compact(self, session_id: str, view: Sequence[Message]) -> None:
        """The view is kept apart from the originals, just as it is: its new messages keep the id 0."""
        kept = list(view)

        def work(db: sqlite3.Connection, session: int) -> None:
            row = (session, tables.session_size(db, session), tables.encode(kept))
            db.execute("INSERT INTO compactions VALUES (?, ?, ?)", row)

        await self._write(session_id, work)

    async def history(self, session_id: str) -> list[Message]:
        def work(db: sqlite3.Connection, session: int) -> list[Message]:
            known = self._histories.pop(session, [])
            self._histories[session] = known + tables.read_messages(db, session, len(known))
            if len(self._histories) > _REMEMBERED_HISTORIES:
                del self._histories[next(iter(self._histories))]
            return [*self._histories[session]]

        return await self._read(session_id, work)

    async def last_id(self, session_id: str) -> int:
        """The id of the last original message, or 0."""

        def work(db: sqlite3.Connection, session: int) -> int:
            row = db.execute(
                "SELECT id FROM messages WHERE session = ? ORDER BY position DESC LIMIT 1", (session,)
            ).fetchone()
            return row[0] if row else 0

        return await self._read(session_id, work)

    async def get_state(self, session_id: str) -> dict[str, Any]:
        return await self._read(session_id, _state)

    async def set_state(self, session_id: str, **values: Any) -> None:
        """Set these keys, and leave the others."""

        def work(db: sqlite3.Connection, session: int) -> None:
            state = tables.encode(_state(db, session) | values)
            db.execute("UPDATE sessions SET state = ? WHERE number = ?", (state.decode(), session))

        await self._write(session_id, work)

    async def close(self) -> None:
        await self._database.close()

    async def _read(self, session_id: str, work: Callable[[sqlite3.Connection, int], T]) -> T:
        return await tables.read_session(self._database, session_id, work)

    async def _write(self, session_id: str, work: Callable[[sqlite3.Connection, int], None]) -> None:
        await self._database.write(lambda db: work(db, tables.session_number(db, session_id)))


def _state(db: sqlite3.Connection, session: int) -> dict[str, Any]:
    (state,) = db.execute("SELECT state FROM sessions WHERE number = ?", (session,)).fetchone()
    return msgspec.json.decode(state, type=dict[str, Any])
