"""Which files earlier sessions changed, for which requests. Every worktree of a workspace shares it."""

import sqlite3
from array import array
from collections.abc import Iterable

from ...core.database import Database, scrub
from ...core.places import Places
from ...guard.secrets import mask
from ...guard.secrets.files import is_secret_file
from .history import SWEEPING
from .query import parse, readable
from .similar import PastRequest

KEPT = 500
_MIGRATIONS = ("CREATE TABLE requests (id INTEGER PRIMARY KEY, session TEXT, message BLOB, paths TEXT)",)


class PastRequests:
    def __init__(self, places: Places) -> None:
        self._database = Database(places, "requests.db", _MIGRATIONS)
        within = places.root.relative_to(places.checkout or places.root)
        self._prefix = "".join(f"{part}/" for part in within.parts)
        """Paths are stored from the top of the checkout, so that they hold in its subfolders too."""

    async def add(self, session: str, request: str, changed: Iterable[str]) -> None:
        paths = {self._prefix + path for path in changed if path.isprintable() and not is_secret_file(path)}
        message = array("I", parse(mask(readable(request))).message)
        if not message or not 0 < len(paths) <= SWEEPING:
            return

        def insert(db: sqlite3.Connection) -> None:
            row = (session, message.tobytes(), "\n".join(sorted(paths)))
            db.execute("INSERT INTO requests VALUES (NULL, ?, ?, ?)", row)
            db.execute("DELETE FROM requests WHERE id <= last_insert_rowid() - ?", (KEPT,))

        await self._database.write(insert)

    async def all(self) -> list[PastRequest]:
        def select(db: sqlite3.Connection) -> list[PastRequest]:
            rows = db.execute("SELECT message, paths FROM requests")
            return [PastRequest(frozenset(array("I", message)), self._here(paths)) for message, paths in rows]

        return await self._database.read(select, [])

    async def forget(self, session: str) -> None:
        def delete(db: sqlite3.Connection) -> None:
            db.execute("DELETE FROM requests WHERE session = ?", (session,))
            scrub(db)

        if self._database.path.exists():
            await self._database.write(delete)

    async def close(self) -> None:
        await self._database.close()

    def _here(self, paths: str) -> list[str]:
        return [
            path.removeprefix(self._prefix) for path in paths.split("\n") if path.startswith(self._prefix)
        ]
