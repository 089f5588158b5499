"""Keeps the checkpoints within their size, deletes a session's, and checks them."""

import asyncio
import sqlite3
import time
from contextlib import suppress

from ...core.database import scrub
from ...core.errors import NightdeskError
from ...core.text import counted
from .journal import held_objects
from .recorder import Recorder
from .storage import Storage

KEPT_BYTES = 1_000_000_000
KEPT_TURNS = 2_000
_TURN = "session = ? AND turn = ?"
_IDLE_SECONDS = 30 * 24 * 3600


async def prune(storage: Storage) -> None:
    """Past a limit, drop whole turns, oldest first, down to three quarters of it. The newest always stays."""

    def turns(db: sqlite3.Connection) -> list[tuple[str, int]]:
        query = "SELECT session, turn FROM changes GROUP BY session, turn ORDER BY max(id) DESC"
        return db.execute(query).fetchall()

    def drop(db: sqlite3.Connection) -> None:
        for folder, used in db.execute("SELECT folder, used FROM scans").fetchall():
            if used < time.time() - _IDLE_SECONDS or not storage.root(folder).is_dir():
                _drop_scan(db, folder)
        sizes = storage.objects.sizes()
        room = KEPT_BYTES * 3 // 4 - sum(sizes.pop(id_, 0) for id_ in held_objects(db, "scanned"))
        for number, turn in enumerate(turns(db)):
            room -= sum(sizes.pop(id_, 0) for id_ in held_objects(db, "changes", _TURN, *turn))
            if number and (room < 0 or number >= KEPT_TURNS * 3 // 4):
                # With the turns before it, so that an undo never passes over a gap in silence.
                for table in ("changes", "commands"):
                    db.execute(f"DELETE FROM {table} WHERE session = ? AND turn <= ?", turn)

    # A project whose own files fill the limit must not be repacked after every turn.
    floor = storage.objects.folder / "size-after-pruning"
    limit = KEPT_BYTES
    with suppress(OSError, ValueError):
        limit = max(limit, int(floor.read_text()) + KEPT_BYTES // 4)
    size = await asyncio.to_thread(storage.objects.disk_usage)
    if size > limit or len(await storage.listed(turns)) > KEPT_TURNS:
        async with storage.lock("edits"), storage.lock("scans"):
            await storage.database.write(drop)
            await _collect(storage)
            floor.write_text(str(await asyncio.to_thread(storage.objects.disk_usage)))


async def forget(storage: Storage, recorder: Recorder, session_id: str) -> None:
    """Delete a session's checkpoints, and all bytes that only they held."""

    def folders(db: sqlite3.Connection) -> list[bytes]:
        query = """SELECT folder FROM changes WHERE session = ?1 UNION SELECT folder FROM commands
                   WHERE session = ?1"""
        return [folder for (folder,) in db.execute(query, (session_id,))]

    def delete(db: sqlite3.Connection) -> None:
        for folder in touched:
            if not storage.root(folder).is_dir():
                _drop_scan(db, folder)
        for table in ("changes", "commands", "actions"):
            db.execute(f"DELETE FROM {table} WHERE session = ?", (session_id,))

    if not (touched := await storage.listed(folders)):
        return
    scanned = await storage.listed(lambda db: db.execute("SELECT folder FROM scans").fetchall())
    for folder in touched:  # The saved scan may still hold what the session wrote and the user has removed.
        if (folder,) in scanned and storage.root(folder).is_dir():
            await recorder.scan(storage.root(folder))
    async with storage.lock("edits"), storage.lock("scans"):
        await storage.database.write(delete)
        await _collect(storage)
        await storage.database.write(scrub)


async def check(storage: Storage) -> str:
    """One sentence on the checkpoints. Raises if a copy that undo needs is missing or damaged."""

    def survey(db: sqlite3.Connection) -> tuple[set[str], int]:
        query = "SELECT count(*) FROM (SELECT DISTINCT session, turn FROM changes WHERE action = 0)"
        return held_objects(db, "changes"), db.execute(query).fetchone()[0]

    if not storage.exists():
        return "There are no checkpoints yet."
    async with storage.lock("edits"):
        needed, turns = await storage.database.read(survey, (set[str](), 0))
        missing = needed - await asyncio.to_thread(storage.objects.intact, needed)
    if missing:
        raise NightdeskError(
            f"{len(missing):,} of the {len(needed):,} copies in {storage.objects.folder} cannot be read. "
            "Undo names the files that it cannot restore, and new checkpoints are not affected."
        )
    size = await asyncio.to_thread(storage.objects.disk_usage)
    return f"The checkpoints of {counted(turns, 'turn')} are whole, and take {size / 1e6:,.1f} MB."


def _drop_scan(db: sqlite3.Connection, folder: bytes) -> None:
    for table in ("scans", "scanned"):
        db.execute(f"DELETE FROM {table} WHERE folder = ?", (folder,))


async def _collect(storage: Storage) -> None:
    held = await storage.database.write(lambda db: held_objects(db, "changes") | held_objects(db, "scanned"))
    storage.objects.create()
    await asyncio.to_thread(storage.objects.keep_only, held)
