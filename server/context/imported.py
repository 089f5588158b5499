"""Looks across the sessions that were imported."""

import sqlite3
from typing import NamedTuple

from ..core.messages import Message
from .tables import decode_message

_MESSAGES_READ = 2_000
_MESSAGES_SEARCHED, _RESULTS = 50_000, 300


class UnreadImport(NamedTuple):
    session_id: str
    agent: str
    after: int
    through: int
    """The ids between which its messages are new to `nightdesk learn`."""


def every_session_id(db: sqlite3.Connection) -> list[str]:
    return [session_id for (session_id,) in db.execute("SELECT id FROM sessions")]


def unread_imports(db: sqlite3.Connection) -> list[UnreadImport]:
    """The sessions with imported messages that no review has seen, last active first."""
    query = """
        SELECT * FROM (
            SELECT id, coalesce(json_extract(state, '$.agent'), ''),
                max(coalesce(json_extract(state, '$.learned_through'), 0),
                    coalesce(json_extract(state, '$.reviewed_through'), 0)) AS after,
                json_extract(state, '$.imported_through') AS through
            FROM sessions WHERE parent IS NULL
        ) WHERE through > after ORDER BY (SELECT time FROM messages WHERE id = through) DESC, through DESC
    """
    return [UnreadImport(*row) for row in db.execute(query)]


def unread_messages(unread: UnreadImport, db: sqlite3.Connection, session: int) -> list[Message]:
    """Of a very long session, only the end."""
    query = (
        "SELECT id, body FROM messages WHERE session = ? AND +id > ? AND +id <= ?"
        " ORDER BY position DESC LIMIT ?"
    )
    rows = db.execute(query, (session, unread.after, unread.through, _MESSAGES_READ))
    return [decode_message(*row) for row in rows][::-1]


def proven_results(db: sqlite3.Connection) -> list[Message]:
    """The latest results with evidence in the user's own sessions with other agents, oldest first."""
    query = """
        SELECT id, body FROM messages WHERE id > (SELECT max(id) FROM messages) - ?
        AND +session IN (SELECT number FROM sessions WHERE json_extract(state, '$.imported') = 'own')
        AND instr(body, CAST('"proof":' AS BLOB)) ORDER BY id DESC LIMIT ?
    """
    return [decode_message(*row) for row in db.execute(query, (_MESSAGES_SEARCHED, _RESULTS))][::-1]
