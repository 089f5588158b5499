"""Summaries that were paid for. Doing a stopped job again costs only what it had not yet asked."""

import hashlib
import sqlite3
import time

from ...core.database import Database, scrub
from ...core.places import Places
from ...core.ports import Writer
from ..compaction.summary import without_reasoning

_KEPT_SECONDS = 30 * 24 * 3600
_MIGRATIONS = [
    """
    CREATE TABLE replies (question BLOB PRIMARY KEY, reply TEXT NOT NULL, time REAL NOT NULL);
    CREATE INDEX replies_by_time ON replies (time)
    """
]


class Replies:
    def __init__(self, places: Places) -> None:
        self._database = Database(places, "trajectories.db", _MIGRATIONS)

    def remembering(self, writer: Writer, model: str) -> Writer:
        async def write(system: str, prompt: str) -> str:
            question = hashlib.sha256("\0".join((model, system, prompt)).encode()).digest()
            query = "SELECT reply FROM replies WHERE question = ?"
            if row := await self._database.read(lambda db: db.execute(query, (question,)).fetchone(), None):
                return str(row[0])
            if reply := without_reasoning(await writer.write(system, prompt)):
                await self._database.write(lambda db: _store(db, question, reply))
            return reply

        return Writer(write, writer.window)

    async def forget(self) -> None:
        """Erase all stored summaries, since nothing tells which session an exported run came from."""
        if await self._database.read(lambda _: True, False):
            await self._database.write(lambda db: db.execute("DELETE FROM replies").rowcount)
            await self._database.write(scrub)

    async def close(self) -> None:
        await self._database.close()


def _store(db: sqlite3.Connection, question: bytes, reply: str) -> None:
    db.execute("DELETE FROM replies WHERE time < ?", (time.time() - _KEPT_SECONDS,))
    db.execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", (question, reply, time.time()))
