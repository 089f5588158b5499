"""Copies every row that can still be read from a damaged SQLite file into a sound one."""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from .errors import NightdeskError
from .files import replace_file
from .sqlite_pages import Value, leaf_rows, readable_rows

_TYPES: dict[str, Any] = {"INTEGER": int, "REAL": (int, float), "TEXT": str, "BLOB": (bytes, str)}
# These are made from other data. With rows missing they would answer wrongly, so they are made anew.
INDEXES = ("search.db", "vectors.db", "library-vectors.db")
_UNREADABLE = (sqlite3.DatabaseError, UnicodeDecodeError)


class TableColumn(NamedTuple):
    position: int
    name: str
    type: str
    required: bool
    default: str | None
    key: int


class SalvagedTable(NamedTuple):
    name: str
    columns: list[TableColumn]
    has_rowid: bool

    def fits(self, values: Sequence[Value]) -> bool:
        """Whether a stored row could be one of this table. Rows from before a column was added lack it."""
        is_aliased = [column.type for column in self.columns if column.key] == ["INTEGER"]
        for column, value in zip(self.columns, values, strict=False):
            if column.key and is_aliased:
                fits = value is None
            else:
                fits = (
                    not column.required
                    if value is None
                    else isinstance(value, _TYPES.get(column.type, object))
                )
            if not fits:
                return False
        absent = self.columns[len(values) :]
        is_whole = not any(column.required and column.default is None for column in absent)
        return self.has_rowid and is_whole and len(values) <= len(self.columns)


def replace_damaged(
    file: Path,
    inode: int,
    migrations: Sequence[str],
    mend: Callable[[sqlite3.Connection, sqlite3.Connection], str] | None,
) -> str:
    """Put a sound database in the place of the file with this inode. Gives what to tell the user."""
    new, kept = file.with_suffix(".salvaged"), Path(f"{file}.damaged-{time.time_ns()}")
    try:
        with FileLock(file.with_name("salvage.lock")):
            if file.stat().st_ino != inode:
                return ""  # Another connection has done it.
            new.unlink(missing_ok=True)
            with closing(sqlite3.connect(file)) as damaged, closing(sqlite3.connect(new)) as sound:
                list(readable_rows(damaged, "PRAGMA wal_checkpoint(PASSIVE)"))
                (version,) = next(readable_rows(damaged, "PRAGMA user_version"), (0,))
                version = version if 0 < version <= len(migrations) else len(migrations)
                sound.executescript(";".join([*migrations[:version], f"PRAGMA user_version = {version}"]))
                outcome = "it is built again"
                if file.name not in INDEXES:
                    _salvage(damaged, file, sound)
                    outcome = mend(damaged, sound) if mend else "every row that could be read was saved"
                sound.commit()
                sound.execute("PRAGMA journal_mode = WAL")
            _swap(file, new, kept)
    except OSError as error:
        raise NightdeskError(f"{file} is damaged, and cannot be repaired: {error.strerror}.") from error
    return f"{file.name} was damaged, and {outcome}. The damaged file is kept as {kept}."


def _swap(file: Path, new: Path, kept: Path) -> None:
    """There is a file at every moment, or another process would start an empty one."""
    try:
        os.link(file, kept)
    except OSError:
        shutil.copyfile(file, kept)
    for suffix in ("-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{file}{suffix}").rename(f"{kept}{suffix}")
    replace_file(new, file)


def _salvage(damaged: sqlite3.Connection, file: Path, sound: sqlite3.Connection) -> None:
    """Fill the empty tables of `sound`. One that its migration has filled starts afresh."""
    query = "SELECT name, sql FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    tables = [
        SalvagedTable(name, _columns(sound, name), "WITHOUT ROWID" not in sql)
        for name, sql in sound.execute(query).fetchall()
    ]
    empty = [table for table in tables if not sound.execute(f"SELECT 1 FROM {table.name}").fetchone()]
    if unfinished := [table for table in empty if not _copy(damaged, sound, table)]:
        with file.open("rb") as opened, mmap(opened.fileno(), 0, access=ACCESS_READ) as pages:
            for rowid, values in leaf_rows(pages):
                fitting = [table for table in tables if table.fits(values)]
                exact = [table for table in fitting if len(table.columns) == len(values)] or fitting
                if len(exact) == 1 and exact[0] in unfinished:
                    _insert(sound, exact[0], [rowid, *values])
    for name, last in readable_rows(damaged, "SELECT name, seq FROM sqlite_sequence"):
        sound.execute("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", (last, name))


def _columns(db: sqlite3.Connection, table: str) -> list[TableColumn]:
    return [TableColumn(*row) for row in db.execute(f"PRAGMA table_info({table})")]


def _copy(damaged: sqlite3.Connection, sound: sqlite3.Connection, table: SalvagedTable) -> bool:
    """Copy rows until one cannot be read. True if all could."""
    try:
        for row in damaged.execute(f"SELECT {'rowid, ' * table.has_rowid}* FROM {table.name} NOT INDEXED"):
            _insert(sound, table, row)
    except _UNREADABLE as error:
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL:
            raise
        return False
    return True


def _insert(sound: sqlite3.Connection, table: SalvagedTable, values: Sequence[Value]) -> None:
    names = ["rowid"] * table.has_rowid + [f'"{column.name}"' for column in table.columns]
    keys = {f'"{column.name}"' for column in table.columns if column.key}
    row = {n: v for n, v in zip(names, values, strict=False) if v is not None or n not in keys}
    marks = ", ".join("?" * len(row))
    sound.execute(f"INSERT OR IGNORE INTO {table.name} ({', '.join(row)}) VALUES ({marks})", [*row.values()])
