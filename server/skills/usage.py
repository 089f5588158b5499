"""When skills were offered and loaded, and how those turns ended. Private, and never committed."""

import sqlite3
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from ..core.database import Database
from ..core.events import Stop
from ..core.places import Places

_MIGRATIONS = (
    """
    CREATE TABLE days (day INTEGER PRIMARY KEY);
    CREATE TABLE skills (
        name TEXT PRIMARY KEY, offered INTEGER NOT NULL DEFAULT 0, revived INTEGER NOT NULL DEFAULT 0,
        hidden INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE loads (
        session TEXT, turn INTEGER, name TEXT, day INTEGER NOT NULL, stop TEXT NOT NULL,
        harmed INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (name, session, turn)
    ) WITHOUT ROWID
    """,
)
_COUNTS = """
    SELECT name, offered, count(day), count(DISTINCT CASE WHEN stop = 'done' AND NOT harmed THEN session END),
        count(nullif(stop = 'budget' AND NOT harmed, 0)), count(nullif(harmed, 0)),
        max(revived, coalesce(max(day), 0)), hidden
    FROM skills LEFT JOIN loads USING (name) GROUP BY name
"""


class Counts(NamedTuple):
    offered: int = 0
    loaded: int = 0
    successes: int = 0
    """Different sessions in which a turn loaded it, ended well and was not taken back."""
    failures: int = 0
    """Turns that loaded it and ran out of budget. A cancel or a provider's error is not a skill's fault."""
    harmed: int = 0
    """Turns that loaded it and were undone or rejected."""
    last_day: int = 0
    """The ordinal of the day on which it was last loaded or revived."""
    hidden: bool = False


class History(NamedTuple):
    counts: dict[str, Counts]
    days: list[int]
    """Ordinals of the days on which the workspace was used, in order."""


class SkillUsage:
    def __init__(self, places: Places) -> None:
        self._database = Database(places, "skill-usage.db", _MIGRATIONS)

    async def record_turn(
        self,
        session_id: str,
        turn: int,
        offered: Iterable[str],
        loaded: Iterable[str],
        stop: Stop,
        *,
        day: date | None = None,
    ) -> None:
        """Record a turn's skills. Call for every turn, also one without any: it counts the days of use."""
        today, offers, loads = (day or date.today()).toordinal(), set(offered), set(loaded)

        def record(connection: sqlite3.Connection) -> None:
            connection.execute("INSERT OR IGNORE INTO days VALUES (?)", (today,))
            for name in offers | loads:
                connection.execute("INSERT OR IGNORE INTO skills (name) VALUES (?)", (name,))
                connection.execute(
                    "UPDATE skills SET offered = offered + ?, hidden = hidden AND NOT ? WHERE name = ?",
                    (name in offers, name in loads, name),
                )
            connection.executemany(
                "INSERT OR IGNORE INTO loads VALUES (?, ?, ?, ?, ?, 0)",
                [(session_id, turn, name, today, stop) for name in loads],
            )

        await self._database.write(record)

    async def record_harm(self, session_id: str, turn: int, *, harmed: bool = True) -> None:
        """Record that the work of a turn was undone or rejected, or that it was brought back after all."""
        statement = "UPDATE loads SET harmed = ? WHERE session = ? AND turn = ?"
        await self._write(statement, harmed, session_id, turn)

    async def hide(self, name: str) -> None:
        """Keep a skill out of the index and the offers, on this machine only, until it is used again."""
        await self._write(
            "INSERT INTO skills (name, hidden) VALUES (?, 1) ON CONFLICT (name) DO UPDATE SET hidden = 1",
            name,
        )

    async def revive(self, name: str) -> None:
        """Start a skill's ageing afresh, as after restoring it."""
        await self._write(
            "INSERT INTO skills (name, revived) VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET revived = excluded.revived, hidden = 0",
            name,
            date.today().toordinal(),
        )

    async def history(self) -> History:
        def read(connection: sqlite3.Connection) -> History:
            rows = connection.execute(_COUNTS)
            return History(
                {row[0]: Counts._make([*row[1:-1], bool(row[-1])]) for row in rows},
                [day for (day,) in connection.execute("SELECT day FROM days ORDER BY day")],
            )

        return await self._database.read(read, History({}, []))

    async def close(self) -> None:
        await self._database.close()

    async def _write(self, statement: str, *values: object) -> None:
        await self._database.write(lambda connection: connection.execute(statement, values).rowcount)
