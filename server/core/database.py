"""A private SQLite file: opened on first use, migrated, and worked on by one thread of its own."""

import asyncio
import os
import sqlite3
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from .errors import NightdeskError
from .files import force_to_disk
from .places import Places
from .versions import refuse_newer

T = TypeVar("T")
Work = Callable[[sqlite3.Connection], T]
Mend = Callable[[sqlite3.Connection, sqlite3.Connection], str]
"""Given a damaged database and the rows salvaged from it, makes those consistent and says what was saved."""

_BUSY_SECONDS = 30
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_ALWAYS_ZEROED = 1
"""The `application_id` of a file that has had `secure_delete` on since it was created or last rewritten."""
_REWRITTEN_BYTES = 8_000_000
"""A file up to this size is rewritten about as quickly as it is scanned."""


class Database:
    """Work runs in the order asked for. Make a second instance for reads that must not hold writes up.

    `migrations` are SQL scripts that only ever get appended to; their count is the format's version.
    A damaged file is replaced by the rows that can be read from it, and the work that met it runs again.
    """

    def __init__(
        self, places: Places, name: str, migrations: Sequence[str], mend: Mend | None = None
    ) -> None:
        self._places, self._name, self._migrations, self._mend = places, name, migrations, mend
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=name)
        self._connection: sqlite3.Connection | None = None
        self._opened = 0
        """The inode of the file last opened. Another connection may since have set that file aside."""

    @cached_property
    def path(self) -> Path:
        return self._places.private / self._name

    async def write(self, work: Work[T]) -> T:
        """One transaction, which goes ahead even if the caller is cancelled."""
        return await self._submit(lambda: self._run(work, "BEGIN IMMEDIATE"), shielded=True)

    async def read(self, work: Work[T], missing: T) -> T:
        """One snapshot. Gives `missing`, and creates nothing, while there is no database."""
        return await self._submit(lambda: self._run(work, "BEGIN") if self._inode() else missing)

    async def force_to_disk(self) -> None:
        """Make what was written so far survive a power cut. SQLite sees to all but its journal."""
        try:
            await self._submit(lambda: force_to_disk(Path(f"{self.path}-wal"), self.path.parent))
        except OSError as error:
            raise NightdeskError(f"Cannot write to {self.path}: {error.strerror}.") from error

    async def close(self) -> None:
        await self._submit(self._disconnect)

    async def _submit(self, job: Callable[[], T], *, shielded: bool = False) -> T:
        done = asyncio.wrap_future(self._thread.submit(job))
        try:
            return await (asyncio.shield(done) if shielded else done)
        finally:
            self._places.notices.deliver()

    def _run(self, work: Work[T], begin: str) -> T:
        try:
            try:
                return self._attempt(work, begin)
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
            self._repair()
            return self._attempt(work, begin)
        except sqlite3.DatabaseError as error:
            if _is_damage(error) or isinstance(error, sqlite3.OperationalError):
                raise NightdeskError(f"Cannot use {self.path}: {error}.") from error
            raise

    def _attempt(self, work: Work[T], begin: str) -> T:
        if self._opened != self._inode():
            self._disconnect()
        if begin == "BEGIN" and not self._connection and not os.access(self.path, os.W_OK):
            return self._read_only(work)
        if not self._connection:
            self._places.create_private()
            self._connection = self._open()
        with self._connection as connection:
            connection.execute(begin)
            return work(connection)

    def _read_only(self, work: Work[T]) -> T:
        """SQLite would create a journal even to read. With none there, the file itself is complete."""
        mode = "mode=ro" if Path(f"{self.path}-wal").exists() else "immutable=1"
        self._opened = self._inode()
        with closing(sqlite3.connect(f"{self.path.as_uri()}?{mode}", uri=True)) as connection:
            self._version(connection)
            return work(connection)

    def _inode(self) -> int:
        try:
            return self.path.stat().st_ino
        except OSError:
            return 0

    def _open(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)
        self._opened = self._inode()
        try:
            connection.execute("PRAGMA secure_delete = ON")
            if self._version(connection) < len(self._migrations):
                _enable_wal(connection)
                self._migrate(connection)
            connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
        except BaseException:
            connection.close()
            raise
        return connection

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        refuse_newer(version, len(self._migrations), self.path)
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if not self._version(connection):
                connection.execute(f"PRAGMA application_id = {_ALWAYS_ZEROED}")
            # Statement by statement, since executescript would commit and let a second process in.
            statement = ""
            for piece in ";".join(self._migrations[self._version(connection) :]).split(";"):
                statement += f"{piece};"
                if sqlite3.complete_statement(statement):
                    connection.execute(statement)
                    statement = ""
            connection.execute(f"PRAGMA user_version = {len(self._migrations)}")

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _repair(self) -> None:
        from .salvage import replace_damaged

        self._disconnect()
        self._places.create_private()
        if told := replace_damaged(self.path, self._opened, self._migrations, self._mend):
            self._places.notices.add(told)


def scrub(db: sqlite3.Connection) -> None:
    """Commit, and erase deleted text from the unused space of the file and from its journal."""
    db.commit()
    if not _zero_gaps(db):
        db.execute("VACUUM")
        db.execute(f"PRAGMA application_id = {_ALWAYS_ZEROED}")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _zero_gaps(db: sqlite3.Connection) -> bool:
    """Erase what `secure_delete` leaves, without rewriting a large file. False if that was not done."""
    import subprocess

    path = db.execute("PRAGMA database_list").fetchone()[2]
    (mark,) = db.execute("PRAGMA application_id").fetchone()
    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("page_gaps.py")), path]
    try:
        if mark != _ALWAYS_ZEROED or Path(path).stat().st_size <= _REWRITTEN_BYTES:
            return False
        return not subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode
    except OSError:
        return False


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED


def _enable_wal(connection: sqlite3.Connection) -> None:
    """Changing the journal mode ignores the busy timeout, so two first starts would otherwise collide."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
