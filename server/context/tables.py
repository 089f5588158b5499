"""The session log's file, and how a message is written in it."""

import json
import sqlite3
import time
from collections.abc import Callable
from typing import TypeVar

import msgspec

from ..core.database import Database
from ..core.errors import NightdeskError
from ..core.messages import Message
from ..core.places import Places
from ..core.text import encodable, one_line
from .mending import mend_log, pair_calls

T = TypeVar("T")

# AUTOINCREMENT, because the search index and skills' evidence refer to numbers that must never be reused.
_MIGRATIONS = (
    """
    CREATE TABLE identity (token TEXT NOT NULL);
    INSERT INTO identity VALUES (hex(randomblob(8)));
    CREATE TABLE sessions (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        parent INTEGER REFERENCES sessions ON DELETE CASCADE,
        state TEXT NOT NULL DEFAULT '{}'
    );
    CREATE INDEX sessions_by_parent ON sessions (parent);
    CREATE TABLE prompts (
        session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
        body BLOB NOT NULL
    );
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        position INTEGER NOT NULL,
        time INTEGER NOT NULL,
        imported INTEGER NOT NULL,
        body BLOB NOT NULL,
        UNIQUE (session, position)
    );
    CREATE TABLE compactions (
        session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
        replaces INTEGER NOT NULL,
        view BLOB NOT NULL
    );
    CREATE INDEX compactions_by_session ON compactions (session)
    """,
)
_GARBLED = "[A message here was damaged on disk, and cannot be read.]"
_decoder = msgspec.json.Decoder(Message)


class UnknownSessionError(NightdeskError):
    def __init__(self, session_id: str) -> None:
        super().__init__(
            f"This workspace has no session '{one_line(session_id)}'. `nightdesk sessions list` shows them."
        )


def log_database(places: Places) -> Database:
    return Database(places, "sessions.db", _MIGRATIONS, mend_log)


async def read_session(
    database: Database, session_id: str, work: Callable[[sqlite3.Connection, int], T]
) -> T:
    """Run `work` with the session's number."""
    found: list[T] = await database.read(lambda db: [work(db, session_number(db, session_id))], [])
    if not found:
        raise UnknownSessionError(session_id)
    return found[0]


def find_session(db: sqlite3.Connection, session_id: str) -> int | None:
    row = db.execute("SELECT number FROM sessions WHERE id = ?", (encodable(session_id),)).fetchone()
    return row[0] if row else None


def session_number(db: sqlite3.Connection, session_id: str) -> int:
    if (number := find_session(db, session_id)) is None:
        raise UnknownSessionError(session_id)
    return number


def session_size(db: sqlite3.Connection, session: int) -> int:
    last = db.execute("SELECT max(position) FROM messages WHERE session = ?", (session,)).fetchone()[0]
    return 0 if last is None else int(last) + 1


def family(db: sqlite3.Connection, session: int) -> dict[int, str]:
    """The numbers and ids of a session and of its subagents' sessions."""
    return dict(db.execute("SELECT number, id FROM sessions WHERE number = ?1 OR parent = ?1", (session,)))


def delete_session(db: sqlite3.Connection, session: int) -> None:
    db.execute("DELETE FROM sessions WHERE number = ?", (session,))


def insert_message(db: sqlite3.Connection, session: int, message: Message, *, imported: bool = False) -> int:
    cursor = db.execute(
        "INSERT INTO messages (session, position, time, imported, body)"
        " SELECT ?1, coalesce(max(position) + 1, 0), ?2, ?3, ?4 FROM messages WHERE session = ?1",
        (session, int(time.time()), imported, encode(message)),
    )
    return cursor.lastrowid or 0


def read_messages(db: sqlite3.Connection, session: int, start: int = 0) -> list[Message]:
    rows = db.execute(
        "SELECT id, body FROM messages WHERE session = ? AND position >= ? ORDER BY position",
        (session, start),
    )
    messages = [decode_message(*row) for row in rows]
    return pair_calls(messages) if any(message.appended is _GARBLED for message in messages) else messages


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return encodable(json.dumps(msgspec.to_builtins(value), ensure_ascii=False)).encode()


def decode_message(message_id: int, body: bytes) -> Message:
    """Decode a stored message. Garbled bytes, which SQLite does not notice, cost only that message."""
    try:
        message = _decoder.decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError):
        message = Message(role="user", appended=_GARBLED)
    message.id = message_id
    return message
