"""Brings conversations from files into the log. Importing the same again adds only what is new."""

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..core.database import Database
from ..core.errors import NightdeskError
from ..core.events import Progress, Sink
from ..core.messages import Message
from ..core.places import Places
from ..core.shape import Shape
from ..guard.secrets.files import is_secret_file
from . import tables
from .importers import hermes
from .importers.conversations import ConversationReader, FoundConversation, digest, holds_conversations
from .importers.entries import ImportedMessage, Proven

_BATCH_BYTES = 4_000_000
_PROGRESS_SECONDS = 2


class ImportProblem(Shape):
    line: int
    """0 for a file as a whole."""
    message: str
    file: str = ""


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
    ignored: list[str] = []  # noqa: RUF012
    """The JSON files of a folder that hold no conversation."""


@dataclass
class Importer:
    places: Places
    database: Database
    index: Callable[[], Awaitable[None]]
    """Makes what was stored searchable."""
    proven: Proven | None
    emit: Sink

    def __post_init__(self) -> None:
        self.report = ImportReport()
        self.deleted: set[str] = set()
        """Set it to the ids of conversations to leave out."""
        self.stored: set[str] = set()
        """The ids of the user's own sessions that the log now holds."""
        self._reader = ConversationReader(self.places, self.proven, self._complain)
        self._total, self._indexed, self._told = 0, 0, time.monotonic()

    async def add(self, path: Path) -> ImportReport:
        """Import a file, or every transcript under a folder."""
        if await asyncio.to_thread(path.is_dir):
            return await self.add_all(await asyncio.to_thread(self._transcripts_in, path))
        self._total = await asyncio.to_thread(_size, [path])
        await self._add_file(path, False)
        await self.index()
        return self.report

    async def add_all(self, files: Sequence[Path], *, only_own: bool = False) -> ImportReport:
        """A file that cannot be read goes into the report, and the next is tried."""
        self._total = await asyncio.to_thread(_size, files)
        for path in sorted(files, key=lambda path: (path.name.startswith("agent-"), path)):  # Subagents last.
            try:
                await self._add_file(path, only_own)
            except NightdeskError as error:
                self._complain(path, 0, str(error))
        await self.index()
        return self.report

    async def _add_file(self, path: Path, only_own: bool) -> None:
        conversations = self._reader.conversations(path, only_own=only_own)
        while conversation := await asyncio.to_thread(next, conversations, None):
            if conversation.session_id not in self.deleted:
                await self._add_conversation(conversation)

    async def _add_conversation(self, conversation: FoundConversation) -> None:
        """One that is there already is left, or extended. Another with the same id gets a new one."""
        session_id, start, added = conversation.session_id, 0, 0
        batches = _batches(conversation)
        while batch := await asyncio.to_thread(next, batches, None):
            stored = await self.database.write(partial(_store, conversation, session_id, start, batch))
            if isinstance(stored, Message):
                session_id += f"-{digest([stored] if conversation.agent else [e.message for e in batch])}"
                batches, start = _batches(conversation), 0
            else:
                start, added = start + len(batch), added + stored
                await self._advance()
        if start and conversation.own:
            self.stored.add(conversation.session_id)
        self.report.messages += added
        self.report.sessions += bool(added)
        self.report.unchanged += bool(start and not added)
        if added and session_id != conversation.session_id:
            self.report.renamed.append(RenamedSession(conversation.line, conversation.session_id, session_id))

    async def _advance(self) -> None:
        done = self._reader.done
        if done - self._indexed > _BATCH_BYTES:
            self._indexed = done
            await self.index()
        if time.monotonic() - self._told > _PROGRESS_SECONDS:
            self._told, total = time.monotonic(), max(self._total, done, 1)
            message = f"Imported {done / 1e6:,.0f} of {total / 1e6:,.0f} MB"
            self.emit(Progress(operation="sessions.import", message=message, fraction=done / total))

    def _transcripts_in(self, folder: Path) -> list[Path]:
        files = []
        for path in sorted(folder.rglob("*")):
            is_data = path.suffix.lower() in (".jsonl", ".json") or path.name == hermes.DATABASE
            if is_data and not is_secret_file(path) and path.is_file():
                if holds_conversations(path):
                    files.append(path)
                else:
                    self.report.ignored.append(str(path))
        if not files:
            raise NightdeskError(f"{folder} holds no transcript in a form that Nightdesk reads.")
        return files

    def _complain(self, path: Path, line: int, message: str) -> None:
        self.report.problems.append(ImportProblem(line, message, str(path)))


def _size(files: Sequence[Path]) -> int:
    return sum(path.stat().st_size for path in files if path.is_file())


def _batches(conversation: FoundConversation) -> Iterator[list[ImportedMessage]]:
    """A transcript may be larger than memory. A batch never parts a call from its result."""
    batch: list[ImportedMessage] = []
    size = 0
    for entry in conversation.read():
        if size > _BATCH_BYTES and entry.message.role != "tool":
            yield batch
            batch, size = [], 0
        batch.append(entry)
        size += len(tables.encode(entry.message)) if conversation.agent else 0
    if batch:
        yield batch


def _store(
    conversation: FoundConversation,
    session_id: str,
    start: int,
    batch: list[ImportedMessage],
    db: sqlite3.Connection,
) -> int | Message:
    """Give the number of messages added, or else the first one that differs from what the session holds."""
    state = tables.encode({"imported": "own" if conversation.own else "other", "agent": conversation.agent})
    row = (session_id, tables.find_session(db, conversation.parent), state.decode())
    db.execute("INSERT OR IGNORE INTO sessions (id, parent, state) VALUES (?, ?, ?)", row)
    session = tables.session_number(db, session_id)
    query = "SELECT id, body FROM messages WHERE session = ? AND position >= ? ORDER BY position LIMIT ?"
    stored = db.execute(query, (session, start, len(batch))).fetchall()
    for old, new in zip(stored, batch, strict=False):
        if _gist(tables.decode_message(*old)) != _gist(new.message):
            return new.message
    now = int(time.time())
    rows = [
        (session, position, min(entry.time or now, now), not conversation.own, tables.encode(entry.message))
        for position, entry in enumerate(batch[len(stored) :], start + len(stored))
    ]
    db.executemany(
        "INSERT INTO messages (session, position, time, imported, body) VALUES (?, ?, ?, ?, ?)", rows
    )
    if rows:
        marked = "json_set(state, '$.imported_through', last_insert_rowid())"
        db.execute(f"UPDATE sessions SET state = {marked} WHERE number = ?", (session,))
    return len(rows)


def _gist(message: Message) -> object:
    return message.role, message.content, message.calls, message.images
