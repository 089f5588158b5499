"""Moves the edits that version 0.1.0 recorded into the checkpoints, so that they can still be undone."""

import codecs
import sqlite3
from contextlib import suppress
from pathlib import Path

from ..snapshots import journal
from ..snapshots.entries import ABSENT, Entry, Step
from ..snapshots.storage import UNKNOWN_FOLDER, Storage
from .database import EditDatabase, unpack

_BEFORE_ALL_OTHERS = -(10**12)


async def adopt(edits: EditDatabase, storage: Storage, session_id: str) -> None:
    """Call with the lock `edits`. That version noted no folder, so they apply where the undo is asked for."""
    query = """SELECT id, turn, path, new_folders, start, stop, replaced, after FROM edits
               WHERE session = ? ORDER BY id"""

    def entry(name: str, text: bytes) -> Entry:
        bom = b""
        with suppress(OSError), (storage.places.root / name).open("rb") as file:
            bom = codecs.BOM_UTF8 if file.read(3) == codecs.BOM_UTF8 else b""
        return Entry("file", 0o644, storage.objects.add(bom + unpack(text).encode(errors="surrogateescape")))

    def insert(db: sqlite3.Connection) -> None:
        storage.objects.create()
        if journal.records(db, "session = ? AND position < 0", session_id):
            return  # A kill came between the two databases.
        for id_, turn, path, new_folders, start, stop, replaced, after in rows:
            name = unpack(path)
            before = ABSENT if replaced is None else entry(name, after[:start] + replaced + after[stop:])
            steps = [
                Step(p.as_posix(), ABSENT, Entry("folder", 0o755)) for p in Path(name).parents[:new_folders]
            ]
            steps.append(Step(name, before, entry(name, after)))
            owner = journal.Owner(session_id, turn)
            journal.add(db, owner, UNKNOWN_FOLDER, steps, position=_BEFORE_ALL_OTHERS + id_)

    if rows := await edits.rows(query, session_id):
        await storage.database.write(insert)
        await storage.flush()
        await edits.execute("DELETE FROM edits WHERE session = ?", session_id)
