"""The log as people and the search tool are shown it: with secrets masked."""

import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

import msgspec

from ..core.errors import NightdeskError
from ..core.messages import Message, ToolCall
from ..core.shape import Shape
from ..core.text import one_line
from ..guard.secrets import mask
from .tables import decode_message

COLUMNS = "id, position, time, imported, body"
_TITLE_FROM = 4_000
_OPENING_MESSAGES = 5


class SessionInfo(Shape):
    session_id: str
    title: str
    """The start of the user's first message."""
    messages: int
    updated: str
    """ISO 8601, in UTC."""
    folder: str = ""
    """Where its last turn ran; empty if that is not known."""


class LogEntry(NamedTuple):
    position: int
    time: int
    message: Message
    """The original, except that an imported user message has its words in `text`, as a typed one does."""

    @classmethod
    def from_row(cls, message_id: int, position: int, time: int, imported: int, body: bytes) -> "LogEntry":
        message = decode_message(message_id, body)
        if imported:
            message = msgspec.structs.replace(message, text=message.content, appended="")
        return cls(position, time, message)

    @property
    def text(self) -> str:
        return mask(self.message.text)

    @property
    def calls(self) -> list[tuple[ToolCall, str]]:
        """Each call, with its arguments as lines of `name: value`."""
        return [(call, mask(_arguments(call))) for call in self.message.calls]

    @property
    def full_text(self) -> str:
        return "\n".join(filter(None, [self.text, *(f"{call.name} {given}" for call, given in self.calls)]))


def entries(db: sqlite3.Connection, session: int, start: int, stop: int) -> Iterator[LogEntry]:
    rows = db.execute(
        f"SELECT {COLUMNS} FROM messages WHERE session = ? AND position >= ? AND position < ?"
        " ORDER BY position",
        (session, start, stop),
    )
    return (LogEntry.from_row(*row) for row in rows)


def position_of(db: sqlite3.Connection, session: int, message_id: int) -> int:
    # As text, because SQLite refuses an integer of more than 64 bits.
    row = db.execute("SELECT position FROM messages WHERE id = ? AND session = ?", (str(message_id), session))
    if found := row.fetchone():
        return int(found[0])
    first, last = db.execute("SELECT min(id), max(id) FROM messages WHERE session = ?", (session,)).fetchone()
    known = f"Its ids run from {first} to {last}, possibly with gaps." if first else "It is empty."
    raise NightdeskError(f"That session has no message {message_id}. {known}")


def describe(db: sqlite3.Connection, session: int) -> SessionInfo:
    session_id, state, size, updated = db.execute(
        "SELECT sessions.id, state, coalesce(position + 1, 0), coalesce(time, 0) FROM sessions"
        " LEFT JOIN messages ON messages.id ="
        " (SELECT id FROM messages WHERE session = ?1 ORDER BY position DESC LIMIT 1) WHERE number = ?1",
        (session,),
    ).fetchone()
    folder = msgspec.json.decode(state, type=dict).get("folder", "")
    return SessionInfo(session_id, _title(db, session), size, timestamp(updated), folder)


def recent(db: sqlite3.Connection, limit: int) -> list[SessionInfo]:
    """By the time of the last message, which for an imported transcript is when it was written."""
    rows = db.execute(
        "SELECT number FROM sessions JOIN messages"
        " ON messages.id = (SELECT id FROM messages WHERE session = number ORDER BY position DESC LIMIT 1)"
        " WHERE parent IS NULL ORDER BY time DESC, messages.id DESC LIMIT ?",
        (limit,),
    )
    return [describe(db, session) for (session,) in rows.fetchall()]


def timestamp(time: int) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")


@lru_cache(maxsize=64)
def local_time(stamp: str) -> str:
    return datetime.fromisoformat(stamp).astimezone().isoformat(" ")[:16]


def _title(db: sqlite3.Connection, session: int) -> str:
    fallback = ""
    for entry in entries(db, session, 0, _OPENING_MESSAGES):
        text = entry.message.text.strip()[:_TITLE_FROM]
        if text and entry.message.role == "user":
            return _as_title(text)
        fallback = fallback or text
    return _as_title(fallback) or "Untitled"


@lru_cache(maxsize=256)
def _as_title(text: str) -> str:
    """Remembered, since each key typed into a picker brings mostly the same sessions up."""
    return one_line(mask(text), 80)


def _arguments(call: ToolCall) -> str:
    """Decoded, since in JSON an escaped line break glues an `n` to the next word, or to a key."""
    try:
        return "\n".join(_lines("", msgspec.json.decode(call.arguments, type=dict)))
    except (msgspec.DecodeError, RecursionError):
        return call.arguments


def _lines(name: str, value: object) -> list[str]:
    if isinstance(value, dict):
        return [line for key, inner in value.items() for line in _lines(key, inner)]
    if isinstance(value, list):
        return [line for inner in value for line in _lines(name, inner)]
    return [] if value is None else [f"{name}: {value}"]
