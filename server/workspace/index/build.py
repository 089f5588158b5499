"""Builds the index, or brings it up to date. It runs as a program of its own, at low priority.

Each batch is one transaction, so a kill loses only that batch. It creates no folder, so a home that was
deleted meanwhile stays deleted.
"""

import asyncio
import gc
import hashlib
import os
import shutil
import sqlite3
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from ...core.errors import NightdeskError
from ...core.places import Places
from ...core.stamps import settled_stamp
from . import sources
from .history import update_history
from .outlines import analyse
from .store import FILE_NAME, LISTED, SCHEMA, VERSION, IndexedFile, Postings, Summary, digest, is_damage

MAX_TOTAL_TERMS = 60_000_000
"""About 400 MB of source."""
_BATCH_CHARACTERS = 12_000_000
_WAIT_SECONDS = 3_600


def main(root: str, folder: str, when_busy: str) -> None:
    gc.disable()  # Nothing here makes cycles.
    if hasattr(os, "nice"):
        os.nice(15)
    try:
        # A database as the lock, since filelock would create a missing folder.
        Path(folder, "lock").write_bytes(b"")  # It holds nothing, and SQLite would refuse a damaged one.
        seconds = _WAIT_SECONDS if when_busy == "wait" else 0
        with closing(sqlite3.connect(Path(folder, "lock"), timeout=seconds)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            build(Places(Path(root)), Path(folder, FILE_NAME))
            _remove_orphans(Path(folder).parent)
    except (NightdeskError, OSError, sqlite3.Error) as error:
        sys.exit(str(error))


def build(places: Places, file: Path) -> None:
    """Call with the lock held."""
    began, names = time.time(), asyncio.run(sources.list_files(places))
    try:
        _update(places, file, names)
    except Exception as error:
        if not is_damage(error):
            raise
        _delete(file)
        _update(places, file, names)
    file.with_name(LISTED).touch()
    os.utime(file.with_name(LISTED), (began, began))


def _update(places: Places, file: Path, names: list[str]) -> None:
    with closing(_open(file)) as db:
        commits = update_history(db, places.root) if places.checkout else []
        postings = Postings(db, "file_postings")
        stored = {row[0]: row[1:] for row in db.execute("SELECT path, stamp, digest, terms FROM files")}
        for name in stored.keys() - set(names):
            _remove(db, postings, name)
        pending = total = 0
        for name in names:
            old_stamp, old_digest, terms = stored.get(name, ("", b"", 0))
            stamp = settled_stamp(os.fsencode(os.path.join(places.root, name)))
            if str(stamp) != old_stamp or stamp == (0, 0, 0, 0):
                text = sources.read_text(places.root, name) if total < MAX_TOTAL_TERMS else ""
                if digest(text) != old_digest:
                    terms = _replace(db, postings, name, text)
                    pending += len(text)
                if total < MAX_TOTAL_TERMS:
                    db.execute("UPDATE files SET stamp = ? WHERE path = ?", (str(stamp), name))
            total += terms
            if pending > _BATCH_CHARACTERS:
                _commit(db, postings, commits)
                pending = 0
                file.stat()  # Ends the build if the home has been deleted.
        _commit(db, postings, commits)


def _open(file: Path) -> sqlite3.Connection:
    with closing(sqlite3.connect(file)) as db:
        is_current = db.execute("PRAGMA user_version").fetchone()[0] == VERSION
    if not is_current:
        _delete(file)
    db = sqlite3.connect(file, timeout=30)
    db.executescript(f"{'' if is_current else SCHEMA} PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
    return db


def _delete(file: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{file}{suffix}").unlink(missing_ok=True)


def _remove(db: sqlite3.Connection, postings: Postings, name: str) -> None:
    for (number,) in db.execute("DELETE FROM files WHERE path = ? RETURNING id", (name,)).fetchall():
        for (keys,) in db.execute("DELETE FROM outlines WHERE id = ? RETURNING keys", (number,)).fetchall():
            postings.remove(number, keys)


def _replace(db: sqlite3.Connection, postings: Postings, name: str, text: str) -> int:
    """Gives the number of its terms. A file with none gets a row too, so that it is not read again."""
    _remove(db, postings, name)
    outline, counts = analyse(name, text)
    terms = sum(piece.terms for piece in outline.pieces)
    number = db.execute("INSERT INTO files VALUES (NULL, ?, '', ?, ?)", (name, digest(text), terms)).lastrowid
    if terms and number:
        blobs = msgspec.msgpack.encode(outline.pieces), outline.entries, postings.add(number, counts)
        db.execute("INSERT INTO outlines VALUES (?, ?, ?, ?)", (number, *blobs))
    return terms


def _commit(db: sqlite3.Connection, postings: Postings, commits: list[str]) -> None:
    postings.flush()
    files = {}
    for number, path, terms in db.execute("SELECT id, path, terms FROM files WHERE terms"):
        kinds = sources.is_test(path), sources.is_source(path)
        files[number] = IndexedFile(path, terms, *kinds, sources.subject(path))
    by_path = {file.path: file for file in files.values()}
    ages = {commit: age for age, commit in enumerate(commits)}
    commit_ages = {}
    for number, commit, listed in db.execute("SELECT id, hash, paths FROM commits"):
        age = commit_ages[number] = ages.get(commit, len(ages))
        paths = listed.split("\n")
        for file in filter(None, map(by_path.get, paths)):
            file.changes += len(paths) ** -0.5
            file.recent_changes += len(paths) ** -0.5 * 0.5 ** (age / 300)
            file.latest_changes += len(paths) ** -0.5 * 0.5 ** (age / 15)
    summary = msgspec.msgpack.encode(Summary(files, commit_ages))
    db.execute("REPLACE INTO summary VALUES (1, ?, ?)", (hashlib.sha256(summary).digest(), summary))
    db.commit()


def _remove_orphans(indexes: Path) -> None:
    """Those of worktrees and folders that have been deleted or moved."""
    for marker in indexes.glob("*/root"):
        with suppress(OSError):
            if not os.path.isdir(marker.read_bytes()):
                shutil.rmtree(marker.parent)


if __name__ == "__main__":
    main(*sys.argv[1:])
