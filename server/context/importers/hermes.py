"""Hermes: messages in chat form, as the rows of `state.db` or as the lines of a file."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from ...core.errors import NightdeskError
from ...core.messages import Message
from ..chat_form import as_name, as_text, content_of
from .entries import Header, ImportedMessage, Record, as_record, call_of, decoded, seconds_of, user_message

NAME = "Hermes"
DATABASE = "state.db"
HOME_VARIABLE, HOME, TRANSCRIPTS = "HERMES_HOME", ".hermes", (DATABASE, f"profiles/*/{DATABASE}")

_AT_THE_KEYBOARD = ("cli", "tui", "acp", "desktop")
_ENCODED = "\0json:"
# A compaction writes the messages that it keeps a second time.
_MESSAGES = """
    SELECT role, content, tool_call_id, tool_calls, timestamp FROM messages WHERE id IN (
        SELECT min(id) FROM messages WHERE session_id = ?
        GROUP BY role, content, tool_call_id, tool_calls,
            iif(coalesce(tool_call_id, tool_calls) IS NULL, timestamp, 0)
    ) ORDER BY id
"""


def header(records: Sequence[Record], path: Path) -> Header | None:
    is_message = records[0].get("role") in ("session_meta", "system", "user")
    return Header(path.stem) if is_message and "messages" not in records[0] else None


def entries(record: Record) -> Iterator[ImportedMessage]:
    time, role = seconds_of(record.get("timestamp")), record.get("role")
    text, images = content_of(record.get("content"))
    if role == "user":  # Its summaries, notes and loaded skills all begin with a bracket.
        typed, mark, attached = text.partition("--- Attached Context ---")
        yield ImportedMessage(user_message(mark + attached, typed=False), time)
        yield ImportedMessage(user_message(typed, images, typed=not text.startswith("[")), time)
    elif role == "assistant":
        given = record.get("tool_calls")
        uses = (
            [as_record(u) | as_record(as_record(u).get("function")) for u in given]
            if isinstance(given, list)
            else []
        )
        calls = tuple(call_of(use.get("id"), use.get("name"), use.get("arguments")) for use in uses)
        yield ImportedMessage(Message(role="assistant", text=text, calls=calls), time)
    elif role == "tool":
        result = decoded(text)
        failed = result.get("exit_code") or result.get("error")
        call_id = as_name(record.get("tool_call_id"))
        message = Message(role="tool", call_id=call_id, text=text, outcome="failed" if failed else "ok")
        yield ImportedMessage(message, time, result.get("exit_code") == 0 and not failed)


def sessions(database: Path) -> list[tuple[Header, int]]:
    """Each session, oldest first, with the size of its messages."""
    size = (
        "SELECT total(length(CAST(content AS BLOB))) + count(*) FROM messages WHERE session_id = sessions.id"
    )
    found = []
    for row in _rows(database, f"SELECT *, ({size}) AS size FROM sessions ORDER BY started_at"):
        delegated = "_delegate_from" in as_text(row.get("model_config"))
        attended = row.get("source") in _AT_THE_KEYBOARD and not delegated
        parent = "" if attended else as_text(row.get("parent_session_id"))
        found.append(
            (Header(as_text(row.get("id")), as_text(row.get("cwd")), parent, attended), int(row["size"]))
        )
    return found


def messages(database: Path, session_id: str) -> Iterator[Record]:
    for row in _rows(database, _MESSAGES, session_id):
        with suppress(ValueError, RecursionError):
            row["tool_calls"] = json.loads(as_text(row["tool_calls"]) or "[]")
            if as_text(row["content"]).startswith(_ENCODED):
                row["content"] = json.loads(row["content"].removeprefix(_ENCODED))
        yield row


def _rows(database: Path, query: str, *values: str) -> Iterator[Record]:
    # With no journal beside it the file is complete, and opening it in any other way would create one.
    mode = "mode=ro" if Path(f"{database}-wal").exists() else "immutable=1"
    address = f"{database.absolute().as_uri()}?{mode}"
    try:
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as db:
            db.row_factory, db.text_factory = sqlite3.Row, _lenient
            for row in db.execute(query, values):
                yield {k: _lenient(v) if isinstance(v, bytes) else v for k, v in dict(row).items()}
    except sqlite3.Error as error:
        raise NightdeskError(f"{database} cannot be read as Hermes' sessions: {error}.") from error


def _lenient(data: bytes) -> str:
    return data.decode(errors="replace")
