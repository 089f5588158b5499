"""Chooses what an undo or a redo takes back, and keeps the record of having done it."""

import os
import sqlite3
from typing import NamedTuple

from . import journal
from .entries import Entry
from .journal import Record

_LIVE = "session = ? AND action = 0 AND undone_by IS NULL"


class SelectedRecords(NamedTuple):
    records: list[Record]
    turns: tuple[int, int] = (0, -1)
    """The first and the last turn, whose commands are taken back too."""
    undo: int = 0
    """For a redo: the action that it takes back."""


def live_turns(db: sqlite3.Connection, session_id: str) -> list[int]:
    """The turns that changed files or ran commands, and are not undone, newest first."""
    query = f"""SELECT turn FROM changes WHERE {_LIVE} UNION SELECT turn FROM commands
                WHERE session = ? AND undone_by IS NULL ORDER BY turn DESC"""
    return [turn for (turn,) in db.execute(query, (session_id, session_id))]


def of_turns(db: sqlite3.Connection, session_id: str, first: int, last: int) -> SelectedRecords:
    found = journal.records(db, f"{_LIVE} AND turn BETWEEN ? AND ?", session_id, first, last)
    return SelectedRecords(found, (first, last))


def of_last_undo(db: sqlite3.Connection, session_id: str) -> SelectedRecords:
    query = "SELECT coalesce(max(action), 0) FROM changes WHERE session = ? AND action > 0"
    (undo,) = db.execute(query, (session_id,)).fetchone()
    return SelectedRecords(
        journal.records(db, "session = ? AND action = ?", session_id, undo) if undo else [], undo=undo
    )


def interrupted(db: sqlite3.Connection, session_id: str) -> list[Record]:
    """The changes of an undo or a redo that a kill or an error stopped halfway."""
    unfinished = "session = ? AND action IN (SELECT id FROM actions WHERE NOT finished)"
    return journal.records(db, unfinished, session_id)


def command_spans(
    db: sqlite3.Connection, session_id: str, selection: SelectedRecords
) -> dict[bytes, list[tuple[int, int]]]:
    """When the selected turns' commands ran, by folder."""
    query = """SELECT folder, began, ended FROM commands
               WHERE session = ? AND turn BETWEEN ? AND ? AND undone_by IS NULL AND ended IS NOT NULL"""
    spans: dict[bytes, list[tuple[int, int]]] = {}
    for folder, began, ended in db.execute(query, (session_id, *selection.turns)):
        spans.setdefault(folder, []).append((began, ended))
    return spans


def last_change_before_commands(db: sqlite3.Connection, session_id: str, selection: SelectedRecords) -> int:
    query = """SELECT coalesce(min(since), 0) FROM commands
               WHERE session = ? AND turn BETWEEN ? AND ? AND undone_by IS NULL"""
    return int(db.execute(query, (session_id, *selection.turns)).fetchone()[0])


def ignored_folders(db: sqlite3.Connection, folder: bytes) -> list[str]:
    rows = db.execute(
        "SELECT path, entry FROM scanned WHERE folder = ? AND entry LIKE 'ignored %'", (folder,)
    )
    paths = [os.fsdecode(path) for path, entry in rows if Entry.parse(entry).kind == "ignored"]
    return [path for path in paths if path.rpartition("/")[2] != ".git"]


def begin(db: sqlite3.Connection, session_id: str) -> int:
    return db.execute("INSERT INTO actions (session) VALUES (?)", (session_id,)).lastrowid or 0


def finish_undo(db: sqlite3.Connection, session_id: str, action: int, settled: SelectedRecords) -> None:
    db.executemany("UPDATE changes SET undone_by = ? WHERE id = ?", ((action, r.id) for r in settled.records))
    statement = (
        "UPDATE commands SET undone_by = ? WHERE session = ? AND turn BETWEEN ? AND ? AND undone_by IS NULL"
    )
    db.execute(statement, (action, session_id, *settled.turns))
    db.execute("UPDATE actions SET finished = 1 WHERE id = ?", (action,))


def finish_redo(db: sqlite3.Connection, session_id: str, action: int, settled: SelectedRecords) -> None:
    """The turn's changes count again, but for those of files that could not be redone."""
    db.executemany("DELETE FROM changes WHERE id = ?", ((record.id,) for record in settled.records))
    statement = """UPDATE changes SET undone_by = NULL WHERE session = ?1 AND undone_by = ?2
                   AND path NOT IN (SELECT path FROM changes WHERE session = ?1 AND action = ?2)"""
    db.execute(statement, (session_id, settled.undo))
    db.execute(
        "UPDATE commands SET undone_by = NULL WHERE session = ? AND undone_by = ?", (session_id, settled.undo)
    )
    reassign(db, session_id, action, journal.NOBODYS)


def reassign(db: sqlite3.Connection, session_id: str, action: int, to: int) -> None:
    db.execute("UPDATE changes SET action = ? WHERE session = ? AND action = ?", (to, session_id, action))
    db.execute("DELETE FROM actions WHERE id = ?", (action,))


def drop_interrupted(db: sqlite3.Connection, session_id: str) -> None:
    unfinished = "SELECT id FROM actions WHERE session = ?1 AND NOT finished"
    db.execute(f"DELETE FROM changes WHERE session = ?1 AND action IN ({unfinished})", (session_id,))
    db.execute(f"DELETE FROM actions WHERE id IN ({unfinished})", (session_id,))
