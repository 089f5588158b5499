"""The index's SQLite file. It is a cache: one of another version, or a damaged one, is built anew."""

import hashlib
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from ...core.places import Places

VERSION = 1
"""Raise it whenever the tables, the keys or the cutting of pieces change."""
FILE_NAME = "index.db"
LISTED = "listed"
"""An empty file beside it, dated to when the last finished build listed the workspace."""
SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp TEXT, digest BLOB, terms INTEGER);
CREATE TABLE outlines (id INTEGER PRIMARY KEY, pieces BLOB, entries BLOB, keys BLOB);
CREATE TABLE commits (id INTEGER PRIMARY KEY, hash TEXT, paths TEXT, terms INTEGER, keys BLOB);
CREATE TABLE file_postings (key INTEGER PRIMARY KEY, postings BLOB);
CREATE TABLE commit_postings (key INTEGER PRIMARY KEY, postings BLOB);
CREATE TABLE summary (id INTEGER PRIMARY KEY, digest BLOB, summary BLOB);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class IndexedFile(msgspec.Struct, array_like=True, gc=False):
    path: str
    terms: int
    is_test: bool
    is_source: bool
    subject: str
    changes: float = 0
    """The commits that changed it, each counting for less the more files it changed."""
    recent_changes: float = 0
    latest_changes: float = 0
    """The same, fading with a half-life of 300 commits and of 15."""


class Summary(msgspec.Struct):
    """What every look-up needs, small enough to keep in memory."""

    files: dict[int, IndexedFile]
    commit_ages: dict[int, int]
    """0 for the newest."""


class Postings:
    """For each key, the files or commits that hold it, as a sorted array of `id << 8 | count`."""

    def __init__(self, db: sqlite3.Connection, table: str) -> None:
        self._db, self._table = db, table
        self._added: defaultdict[int, array[int]] = defaultdict(lambda: array("I"))
        self._removed: set[int] = set()
        self._touched: set[int] = set()

    def sizes(self, keys: Iterable[int]) -> dict[int, int]:
        """How many hold each key. Those that none holds are left out."""
        return dict(self._select("length(postings) / 4", keys))

    def read(self, keys: Iterable[int]) -> "dict[int, array[int]]":
        return {key: array("I", postings) for key, postings in self._select("postings", keys)}

    def add(self, holder: int, counts: Mapping[int, int]) -> bytes:
        """Gives what `remove` will need. Nothing is written until `flush`."""
        for key, count in counts.items():
            self._added[key].append(holder << 8 | (count if count < 255 else 255))
        return array("I", counts).tobytes()

    def remove(self, holder: int, keys: bytes) -> None:
        self._removed.add(holder)
        self._touched.update(array("I", keys))

    def flush(self) -> None:
        keys, removed = sorted(self._touched | self._added.keys()), self._removed
        for at in range(0, len(keys), 2_000):
            batch = keys[at : at + 2_000]
            stored = self.read(batch)
            for key in self._touched.intersection(stored):
                stored[key] = array("I", [posting for posting in stored[key] if posting >> 8 not in removed])
            rows = [(key, b"".join((stored.get(key, b""), self._added.pop(key, b"")))) for key in batch]
            self._db.executemany(f"REPLACE INTO {self._table} VALUES (?, ?)", [r for r in rows if r[1]])
            self._db.executemany(
                f"DELETE FROM {self._table} WHERE key = ?", [r[:1] for r in rows if not r[1]]
            )
        self._removed.clear()
        self._touched.clear()

    def _select(self, column: str, keys: Iterable[int]) -> sqlite3.Cursor:
        listed = ",".join(map(str, keys))
        return self._db.execute(f"SELECT key, {column} FROM {self._table} WHERE key IN ({listed})")


def index_folder(places: Places) -> Path:
    """Worktrees and subfolders share `places.private`, so each root has a folder of its own in it."""
    return places.private / "index" / hashlib.sha256(bytes(places.root)).hexdigest()[:16]


def digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()[:16]


def is_damage(error: Exception) -> bool:
    """SQLite does not check what a blob holds, so damage also shows as a failure to read one."""
    codes = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR
    is_unreadable = isinstance(error, (msgspec.DecodeError, ValueError, TypeError, LookupError))
    return is_unreadable or getattr(error, "sqlite_errorcode", 0) & 0xFF in codes
