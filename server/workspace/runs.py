"""The run record: what code has seen of the commands here. It is private, and never becomes a lesson."""

import re
import sqlite3
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import msgspec

from ..core.database import Database, scrub
from ..core.places import Places
from ..core.text import encodable

_MIGRATIONS = (
    "CREATE TABLE runs (folder TEXT, command TEXT, session TEXT, run BLOB, UNIQUE (folder, command))",
)
_KEPT, _MOST_TESTS = 500, 50
_MISSING = re.compile(r"([\w.+-]{1,60}): (?:command )?not found$|: No module named ([\w.-]{1,60})$", re.M)
_FAILING_TEST = re.compile(
    r"^(?:FAILED|ERROR|SUBFAIL\S*) ([\w./-]+::[\w.:\[\]-]+)"  # pytest
    r"|^(?:FAIL|ERROR): \w+ \(([\w.]+)\)"  # unittest
    r"|^\s*--- FAIL: ([\w./-]+)"  # Go
    r"|^test ([\w:]+) \.\.\. FAILED"  # Rust
    r"|^\s*FAIL +([\w./-]+\.[cm]?[jt]sx?)\b"  # Jest and Vitest
    r"|^rspec ([\w./-]+:\d+)",
    re.M,
)


class Run(NamedTuple):
    command: str
    passed: bool
    seconds: float = 0
    """Of the whole line that held it."""
    day: str = ""
    timed_out: bool = False
    missing: str = ""
    """The program or module that was not there."""
    failing: tuple[str, ...] = ()
    """The tests that failed with none of the agent's changes in place."""


class RunRecord:
    def __init__(self, places: Places) -> None:
        self._database, self._folder = Database(places, "runs.db", _MIGRATIONS), encodable(str(places.root))

    async def record(self, session_id: str, runs: Sequence[Run], output: str, *, unchanged: bool) -> None:
        """Replace what is known of these commands. With `unchanged`, the agent's changes played no part."""

        def work(db: sqlite3.Connection) -> None:
            missing = ["".join(found) for found in _MISSING.findall(output)]
            failing = dict.fromkeys("".join(found)[:200] for found in _FAILING_TEST.findall(output))
            key = "folder = ? AND command = ?"
            for run in runs:
                old = db.execute(f"SELECT run FROM runs WHERE {key}", (self._folder, run.command)).fetchone()
                known = failing if unchanged else _decode(old[0]).failing if old else ()
                run = run._replace(day=date.today().isoformat())
                if not run.passed:
                    run = run._replace(
                        missing=next((name for name in missing if name in run.command.split()), ""),
                        failing=tuple(name for name in known if name in failing)[:_MOST_TESTS],
                    )
                row = (self._folder, run.command, session_id, msgspec.json.encode(run))
                db.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)", row)
            db.execute("DELETE FROM runs WHERE rowid <= (SELECT max(rowid) FROM runs) - ?", (_KEPT,))

        await self._database.write(work)

    async def runs(self) -> list[Run]:
        """The latest run of each command in this folder, newest first."""
        query = "SELECT run FROM runs WHERE folder = ? ORDER BY rowid DESC"
        return await self._database.read(
            lambda db: [_decode(r) for (r,) in db.execute(query, (self._folder,))], []
        )

    async def forget(self, session_id: str) -> None:
        def delete(db: sqlite3.Connection) -> None:
            db.execute("DELETE FROM runs WHERE session = ?", (session_id,))
            scrub(db)

        if await self._database.read(lambda _: True, False):
            await self._database.write(delete)

    async def close(self) -> None:
        await self._database.close()


def _decode(stored: bytes) -> Run:
    return msgspec.json.decode(stored, type=Run)
