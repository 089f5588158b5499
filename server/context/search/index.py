"""The FTS5 index. It follows the log in batches, in a file of its own, so that no append waits for it."""

import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from math import inf
from typing import Any, NamedTuple, TypeVar

from ...core.database import Database, Work, scrub
from ...core.places import Places
from ..reading import COLUMNS, LogEntry
from ..tables import log_database
from .documents import TOOL_WORK, documents
from .shards import Document, Shards
from .vectors import drop_deleted, vector_database

_MIGRATIONS = (
    """
    CREATE VIRTUAL TABLE postings USING fts5(terms, content = '', columnsize = 0, tokenize = 'ascii');
    CREATE TABLE terms (term TEXT PRIMARY KEY, documents INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE sessions (number INTEGER PRIMARY KEY, length INTEGER NOT NULL, checksum INTEGER NOT NULL);
    CREATE TABLE totals (kind INTEGER PRIMARY KEY, documents INTEGER NOT NULL, length INTEGER NOT NULL);
    CREATE TABLE progress (source TEXT NOT NULL, last_id INTEGER NOT NULL);
    INSERT INTO progress VALUES ('', 0)
    """,
    """
    DROP TABLE postings;
    CREATE TABLE shards (first INTEGER PRIMARY KEY);
    UPDATE progress SET source = ''
    """,
)
_RECIPE = 1
"""Raise it when the same message gets other terms or keys. Each index is then built anew."""
_BATCH_BYTES = 1_000_000

T = TypeVar("T")
Row = tuple[Any, ...]


class IndexPosition(NamedTuple):
    source: str
    last_id: int


class SearchIndex:
    def __init__(self, places: Places) -> None:
        self.log = log_database(places)
        self.database = Database(places, "search.db", _MIGRATIONS)
        self._vectors = vector_database(places)

    async def read_current(self, work: Work[T], missing: T) -> T:
        """Read an index that has all of the log. If it has already, checking costs no extra trip."""
        logged = await self.log.read(log_progress, None)

        def if_current(db: sqlite3.Connection) -> tuple[T] | None:
            return (work(db),) if progress(db) == logged else None

        if found := await self.database.read(if_current, None):
            return found[0]
        await self.catch_up()
        return await self.database.read(work, missing)

    async def catch_up(self) -> None:
        """Index what the log has gained. Other processes may be doing the same."""
        wanted = inf
        while True:
            done = await self.database.read(progress, IndexPosition("", 0))
            logged = await self.log.read(log_progress, done)
            # What is appended from now on can wait, or a busy log would keep a search from ever starting.
            wanted = min(wanted, logged.last_id)
            if logged.source != done.source or logged.last_id < done.last_id:
                await self.database.write(partial(_restart, done=done, source=logged.source))
            elif done.last_id >= wanted:
                return
            elif batch := await self.log.read(partial(_next_batch, done=done), None):
                await self.database.write(partial(_advance, rows=batch[0], done=done, reached=batch[1]))

    async def forget(self, session: int) -> None:
        """Take a session out of the index. The log must still have it, as FTS5 needs its terms."""
        await self.catch_up()
        query = f"SELECT session, {COLUMNS} FROM messages WHERE session = ? ORDER BY position"
        rows: list[Row] = await self.log.read(lambda db: db.execute(query, (session,)).fetchall(), [])
        await self.database.write(partial(_remove, session=session, rows=rows))

    async def scrub(self) -> None:
        """Erase removed documents from disk."""
        await self.database.write(scrub)
        await drop_deleted(self._vectors, self.log)

    async def close(self) -> None:
        await self._vectors.close()
        await self.database.close()
        await self.log.close()


def progress(db: sqlite3.Connection) -> IndexPosition:
    return IndexPosition(*db.execute("SELECT source, last_id FROM progress").fetchone())


def log_progress(log: sqlite3.Connection) -> IndexPosition:
    token, last_id = log.execute(
        "SELECT token, (SELECT seq FROM sqlite_sequence WHERE name = 'messages') FROM identity"
    ).fetchone()
    return IndexPosition(f"{token}/{_RECIPE}", last_id or 0)


def _next_batch(log: sqlite3.Connection, done: IndexPosition) -> tuple[list[Row], IndexPosition]:
    rows, size = [], 0
    for row in log.execute(
        f"SELECT session, {COLUMNS} FROM messages"
        " WHERE id > ? AND (SELECT parent FROM sessions WHERE number = session) IS NULL ORDER BY id",
        (done.last_id,),
    ):
        rows.append(row)
        size += len(row[-1])
        if size > _BATCH_BYTES:
            return rows, done._replace(last_id=row[1])
    return rows, log_progress(log)


def _advance(db: sqlite3.Connection, rows: list[Row], done: IndexPosition, reached: IndexPosition) -> None:
    if progress(db) == done:
        tally = _Tally()
        Shards(db).add(tally.count(sorted(rows, key=lambda row: row[:2])))
        tally.apply(db, 1)
        db.execute("UPDATE progress SET last_id = ?", (reached.last_id,))


def _remove(db: sqlite3.Connection, session: int, rows: list[Row]) -> None:
    tally = _Tally()
    indexed = list(tally.count(rows))
    (checksum,) = db.execute("SELECT checksum FROM sessions WHERE number = ?", (session,)).fetchone() or [0]
    if checksum != tally.checksums[session]:
        # It was indexed under other terms, as after an upgrade of the stemmer or of the masking.
        _clear(db, "")
        return
    Shards(db).remove(session, indexed)
    tally.apply(db, -1)
    db.execute("DELETE FROM sessions WHERE number = ?", (session,))
    db.executemany("DELETE FROM terms WHERE term = ? AND documents = 0", zip(tally.terms))


def _restart(db: sqlite3.Connection, done: IndexPosition, source: str) -> None:
    if progress(db) == done:  # Or else another process has, and may be about to search what it indexed.
        _clear(db, source)


def _clear(db: sqlite3.Connection, source: str) -> None:
    Shards(db).clear()
    for table in ("terms", "sessions", "totals"):
        db.execute(f"DELETE FROM {table}")
    db.execute("UPDATE progress SET source = ?, last_id = 0", (source,))


class _Tally:
    """The statistics that ranking needs. FTS5 would count them at each query, reading every posting."""

    def __init__(self) -> None:
        self.terms: Counter[str] = Counter()
        self.checksums: Counter[int] = Counter()
        self._session_lengths: Counter[int] = Counter()
        self._kinds: Counter[int] = Counter()
        self._kind_lengths: Counter[int] = Counter()

    def count(self, rows: Iterable[Row]) -> Iterator[Document]:
        for session, *row in rows:
            for key, found in documents(session, LogEntry.from_row(*row)):
                text = " ".join(found)
                self.terms.update(set(found))
                self.checksums[session] += zlib.crc32(text.encode())
                self._session_lengths[session] += len(found)
                self._kinds[key & TOOL_WORK] += 1
                self._kind_lengths[key & TOOL_WORK] += len(found)
                yield key, text

    def apply(self, db: sqlite3.Connection, sign: int) -> None:
        db.executemany(
            "INSERT INTO terms VALUES (?1, ?2) ON CONFLICT (term) DO UPDATE SET documents = documents + ?2",
            ((term, sign * count) for term, count in sorted(self.terms.items())),
        )
        db.executemany(
            "INSERT INTO sessions VALUES (?1, ?2, ?3)"
            " ON CONFLICT (number) DO UPDATE SET length = length + ?2, checksum = checksum + ?3",
            ((n, sign * length, sign * self.checksums[n]) for n, length in self._session_lengths.items()),
        )
        db.executemany(
            "INSERT INTO totals VALUES (?1, ?2, ?3)"
            " ON CONFLICT (kind) DO UPDATE SET documents = documents + ?2, length = length + ?3",
            ((kind, sign * count, sign * self._kind_lengths[kind]) for kind, count in self._kinds.items()),
        )
