"""JSON Lines of `{id, messages}` into the log."""

import hashlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..core.errors import NightdeskError
from ..core.json_lines import parse_line, read_lines
from ..core.messages import Message
from ..core.shape import Shape
from ..core.text import printable
from . import tables
from .chat_form import from_chat

_LONGEST_LINE_MB = 256
_LONGEST_ID = 500


class ImportProblem(Shape):
    line: int
    message: str


class RenamedSession(Shape):
    line: int
    given: str
    session_id: str


class ImportReport(Shape):
    sessions: int = 0
    """Those that are new or have grown."""
    messages: int = 0
    unchanged: int = 0
    renamed: list[RenamedSession] = []  # noqa: RUF012
    """Their id already belonged to a different conversation."""
    problems: list[ImportProblem] = []  # noqa: RUF012


class Conversation(NamedTuple):
    line: int
    session_id: str
    messages: list[Message]


def read_conversations(path: Path, report: ImportReport) -> Iterator[Conversation]:
    """A line at a time. One that cannot be read goes into the report, and the next is tried."""
    for number, line in read_lines(path, _LONGEST_LINE_MB):
        try:
            yield Conversation(number, *_parse(line))
        except NightdeskError as error:
            report.problems.append(ImportProblem(line=number, message=str(error)))


def store(db: sqlite3.Connection, conversation: Conversation, report: ImportReport) -> None:
    """A conversation that is there already is left, or extended. Another with the same id gets a new one."""
    line, given, messages = conversation
    session_id = given
    while True:
        db.execute("INSERT OR IGNORE INTO sessions (id) VALUES (?)", (session_id,))
        session = tables.session_number(db, session_id)
        stored = tables.read_messages(db, session)
        if all(_gist(old) == _gist(new) for old, new in zip(stored, messages, strict=False)):
            break
        session_id += f"-{_digest(messages)}"
    added = messages[len(stored) :]
    for message in added:
        tables.insert_message(db, session, message, imported=True)
    report.messages += len(added)
    report.sessions += bool(added)
    report.unchanged += not added
    if added and session_id != given:
        report.renamed.append(RenamedSession(line=line, given=given, session_id=session_id))


def _digest(messages: list[Message]) -> str:
    """Part of an id that comes out the same when the file is imported again."""
    return hashlib.sha256(tables.encode(messages)).hexdigest()[:8]


def _gist(message: Message) -> object:
    return message.role, message.content, message.calls, message.images


def _parse(line: bytes) -> tuple[str, list[Message]]:
    record = parse_line(line)
    if not isinstance(record, dict) or not isinstance(record.get("messages"), list):
        raise NightdeskError('It is not an object with a list of "messages".')
    try:
        _, messages = from_chat(record["messages"])
    except (RecursionError, ValueError) as error:
        raise NightdeskError("A message is nested too deeply, or holds too long a value.") from error
    if not messages:
        raise NightdeskError("It has no messages, other than a system prompt.")
    return _session_id(record.get("id"), messages), messages


def _session_id(given: object, messages: list[Message]) -> str:
    if given is None or given == "":
        return f"import-{_digest(messages)}"
    name = str(given)
    if type(given) not in (str, int) or len(name) > _LONGEST_ID or printable(name) != name or "\n" in name:
        raise NightdeskError(f'Its "id" is not one line of text of at most {_LONGEST_ID} characters.')
    return name
