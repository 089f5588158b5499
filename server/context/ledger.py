"""What each role has spent, by day."""

import asyncio
import logging
import sqlite3
from datetime import date, timedelta

from ..core.database import Database
from ..core.errors import NightdeskError
from ..core.events import Spent
from ..core.messages import Usage
from ..core.places import Places
from ..core.shape import Shape
from ..core.text import encodable

log = logging.getLogger(__name__)

_FLUSH_SECONDS = 0.5
_MIGRATIONS = (
    """
    CREATE TABLE calls (
        day TEXT, session TEXT, role TEXT, model TEXT,
        input INTEGER, cache_read INTEGER, cache_write INTEGER, output INTEGER, cost REAL
    );
    CREATE INDEX calls_by_day ON calls (day)
    """,
    "ALTER TABLE calls ADD COLUMN estimated_cost REAL NOT NULL DEFAULT 0",
)


class RoleUsage(Shape):
    role: str
    calls: int
    usage: Usage


class Ledger:
    def __init__(self, places: Places) -> None:
        self._database = Database(places, "spending.db", _MIGRATIONS)
        self._unwritten: list[tuple[object, ...]] = []
        self._flushing: asyncio.Task[None] | None = None

    def record(self, spent: Spent) -> None:
        """Written a moment later and in a batch, to stay off the path from one step to the next."""
        counts = (getattr(spent.usage, name) for name in Usage.__struct_fields__)
        labels = map(encodable, (date.today().isoformat(), spent.session_id, spent.role, spent.model))
        self._unwritten.append((*labels, *counts))
        self._flushing = self._flushing or asyncio.create_task(self._flush_soon())

    async def by_role(self, days: int, session_id: str | None = None) -> list[RoleUsage]:
        await self._flush()
        since = (date.today() - timedelta(days=days - 1)).isoformat()

        def query(db: sqlite3.Connection) -> list[RoleUsage]:
            rows = db.execute(
                "SELECT role, count(*), sum(input), sum(cache_read), sum(cache_write), sum(output),"
                " sum(cost), sum(estimated_cost)"
                " FROM calls WHERE day >= ? AND session = coalesce(?, session) GROUP BY role ORDER BY role",
                (since, session_id),
            )
            return [
                RoleUsage(role, calls, Usage(**dict(zip(Usage.__struct_fields__, sums, strict=True))))
                for role, calls, *sums in rows
            ]

        return await self._database.read(query, [])

    async def close(self) -> None:
        if self._flushing:
            self._flushing.cancel()
        await self._flush()
        await self._database.close()

    async def _flush_soon(self) -> None:
        await asyncio.sleep(_FLUSH_SECONDS)
        self._flushing = None
        await self._flush()

    async def _flush(self) -> None:
        rows, self._unwritten = self._unwritten, []
        if not rows:
            return
        try:
            await self._database.write(
                lambda db: db.executemany("INSERT INTO calls VALUES (?,?,?,?,?,?,?,?,?,?)", rows).close()
            )
        except NightdeskError as error:
            self._unwritten[:0] = rows
            log.warning("Spending is not recorded yet: %s", error)
