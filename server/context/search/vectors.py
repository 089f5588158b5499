"""The file of passages' vectors. It needs no model, so deleting a session clears it with the setting off."""

import sqlite3

from ...core.database import Database, scrub
from ...core.places import Places

_MIGRATIONS = (
    """
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        session INTEGER NOT NULL,
        position INTEGER NOT NULL,
        vector BLOB NOT NULL
    );
    CREATE INDEX passages_by_session ON passages (session);
    CREATE TABLE progress (source TEXT NOT NULL, last_id INTEGER NOT NULL, removals INTEGER NOT NULL);
    INSERT INTO progress VALUES ('', 0, 0)
    """,
)


def vector_database(places: Places) -> Database:
    return Database(places, "vectors.db", _MIGRATIONS)


async def drop_deleted(vectors: Database, log: Database, sessions: set[int] | None = None) -> None:
    """Remove what is kept of those of `sessions`, or of all, that the log no longer has."""
    if sessions is None:
        query = "SELECT DISTINCT session FROM passages"
        sessions = await vectors.read(lambda db: {row[0] for row in db.execute(query)}, set())

    def missing(db: sqlite3.Connection) -> list[int]:
        return [
            n for n in sessions if not db.execute("SELECT 1 FROM sessions WHERE number = ?", (n,)).fetchone()
        ]

    def remove(db: sqlite3.Connection) -> None:
        db.executemany("DELETE FROM passages WHERE session = ?", zip(gone))
        db.execute("UPDATE progress SET removals = removals + 1")
        scrub(db)

    gone: list[int] = await log.read(missing, [])
    if gone:
        await vectors.write(remove)
