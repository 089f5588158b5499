"""The private database behind feedback. It also holds the edits that version 0.1.0 recorded for undo."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ...core.database import Database, Work, scrub
from ...core.errors import NightdeskError
from ...core.places import Places

log = logging.getLogger(__name__)
T = TypeVar("T")

# Paths and texts are blobs, since neither need be UTF-8.
_MIGRATIONS = (
    """
    -- The text before an edit is after[:start] + replaced + after[stop:]. replaced is null for a new file.
    CREATE TABLE edits (
        id INTEGER PRIMARY KEY, session TEXT NOT NULL, turn INTEGER NOT NULL, path BLOB NOT NULL,
        new_folders INTEGER NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL, replaced BLOB,
        after BLOB NOT NULL
    );
    CREATE INDEX edits_by_turn ON edits (session, turn);
    CREATE TABLE commands (
        id INTEGER PRIMARY KEY, session TEXT NOT NULL, turn INTEGER NOT NULL,
        began INTEGER NOT NULL, ended INTEGER NOT NULL, listing BLOB NOT NULL
    );
    CREATE INDEX commands_by_turn ON commands (session, turn);
    CREATE TABLE watched (
        path BLOB PRIMARY KEY, stamp TEXT NOT NULL, written REAL NOT NULL, reflog INTEGER NOT NULL,
        owners BLOB NOT NULL, text BLOB NOT NULL
    );
    CREATE TABLE notes (id INTEGER PRIMARY KEY, session TEXT NOT NULL, note BLOB NOT NULL);
    CREATE INDEX notes_by_session ON notes (session)
    """,
    "ALTER TABLE notes ADD COLUMN passed_on INTEGER NOT NULL DEFAULT 0",
)


class EditDatabase:
    """Without `places` it is switched off, and always empty."""

    def __init__(self, places: Places | None) -> None:
        self._database = Database(places, "edits.db", _MIGRATIONS) if places else None

    async def read(self, work: Work[T], missing: T) -> T:
        return await self._database.read(work, missing) if self._database else missing

    async def rows(self, query: str, *values: object) -> list[Any]:
        return await self.read(lambda db: db.execute(query, values).fetchall(), [])

    async def write(self, work: Work[T]) -> T | None:
        return await self._database.write(work) if self._database else None

    async def execute(self, statement: str, *values: object) -> None:
        await self.write(lambda db: db.execute(statement, values).rowcount)

    async def forget(self, session_id: str) -> None:
        def delete(db: sqlite3.Connection) -> None:
            db.execute("DELETE FROM watched WHERE instr(owners, ?)", (pack(session_id),))
            for table in ("edits", "commands", "notes"):
                db.execute(f"DELETE FROM {table} WHERE session = ?", (session_id,))

        if await self.read(lambda _: True, False):
            await self.write(delete)
            await self.write(scrub)

    async def close(self) -> None:
        if self._database:
            await self._database.close()


@contextmanager
def best_effort() -> Iterator[None]:
    """For notes made after the deed: if they fail, say on a full disk, its true result must still be told."""
    try:
        yield
    except NightdeskError as error:
        log.warning("A note for undo or feedback was not kept. %s", error)


def pack(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def unpack(data: bytes) -> str:
    return data.decode(errors="surrogatepass")
