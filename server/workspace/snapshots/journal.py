"""The database that says which turn changed which path, and holds the last scan of each folder."""

import os
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from .entries import Entry, Step

NAME = "checkpoints.db"
OWN, NOBODYS = 0, -1
"""Values of `action` for a turn's own change, and for one that is merely no running command's."""

# A folder is named relative to the top of the project where it can be, so that it follows a move.
MIGRATIONS = (
    """
    CREATE TABLE scans (folder BLOB PRIMARY KEY, version INTEGER NOT NULL, used REAL NOT NULL);
    CREATE TABLE scanned (
        folder BLOB NOT NULL, path BLOB NOT NULL, stamp INTEGER NOT NULL, entry TEXT NOT NULL,
        PRIMARY KEY (folder, path)
    ) WITHOUT ROWID;
    -- since is the newest change when the command began. ended is null while it runs.
    CREATE TABLE commands (
        token TEXT NOT NULL, session TEXT NOT NULL, turn INTEGER NOT NULL, folder BLOB NOT NULL,
        since INTEGER NOT NULL, began INTEGER NOT NULL, ended INTEGER, undone_by INTEGER
    );
    CREATE INDEX commands_by_turn ON commands (session, turn);
    CREATE INDEX commands_running ON commands (folder) WHERE ended IS NULL;
    -- A positive action is the undo or redo that made the change. position is set if it was found late.
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, turn INTEGER NOT NULL,
        folder BLOB NOT NULL, action INTEGER NOT NULL, path BLOB NOT NULL, before TEXT NOT NULL,
        after TEXT NOT NULL, disk TEXT, position REAL, undone_by INTEGER
    );
    CREATE INDEX changes_by_turn ON changes (session, turn);
    CREATE INDEX changes_of_nobody ON changes (folder) WHERE action = -1;
    CREATE TABLE actions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, finished INTEGER NOT NULL DEFAULT 0
    )
    """,
)


class Owner(NamedTuple):
    session_id: str
    turn: int
    """The id of the user's message that began it."""


class Record(NamedTuple):
    id: int
    owner: Owner
    folder: bytes
    step: Step


class CommandRow(NamedTuple):
    token: str
    session_id: str
    turn: int
    since: int


def add(
    db: sqlite3.Connection,
    owner: Owner,
    folder: bytes,
    steps: Iterable[Step],
    action: int = OWN,
    position: float | None = None,
) -> list[int]:
    """Record changes, and give their ids."""
    statement = "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)"
    rows = ((os.fsencode(path), str(old), str(new), disk and str(disk)) for path, old, new, disk in steps)
    return [db.execute(statement, (*owner, folder, action, *row, position)).lastrowid or 0 for row in rows]


def records(db: sqlite3.Connection, condition: str, *values: object) -> list[Record]:
    """The changes that meet an SQL condition, in the order in which they happened."""
    query = f"""SELECT id, session, turn, folder, path, before, after, disk FROM changes
                WHERE {condition} ORDER BY coalesce(position, id)"""
    parse = Entry.parse
    return [
        Record(
            id_, Owner(*owner), folder, Step(os.fsdecode(path), parse(old), parse(new), disk and parse(disk))
        )
        for id_, *owner, folder, path, old, new, disk in db.execute(query, values)
    ]


def running(db: sqlite3.Connection, folder: bytes) -> list[CommandRow]:
    """The commands that have not ended, or whose process died, oldest first."""
    query = (
        "SELECT token, session, turn, since FROM commands WHERE folder = ? AND ended IS NULL ORDER BY began"
    )
    return [CommandRow(*row) for row in db.execute(query, (folder,))]


def begin_command(db: sqlite3.Connection, token: str, owner: Owner, folder: bytes, began: int) -> None:
    statement = "INSERT INTO commands SELECT ?, ?, ?, ?, coalesce(max(id), 0), ?, NULL, NULL FROM changes"
    db.execute(statement, (token, *owner, folder, began))


def end_command(db: sqlite3.Connection, token: str, folder: bytes, ended: int) -> None:
    statement = "UPDATE commands SET ended = ? WHERE folder = ? AND ended IS NULL AND token = ?"
    db.execute(statement, (ended, folder, token))
    if not running(db, folder):
        db.execute("DELETE FROM changes WHERE folder = ? AND action = -1", (folder,))


def credit(db: sqlite3.Connection, command: CommandRow, folder: bytes, steps: list[Step]) -> None:
    """Record what a scan found as the command's, less what others are known to have done while it ran."""
    owner = Owner(command.session_id, command.turn)
    by_path: dict[str, list[Record]] = {}
    for record in records(db, "id > ? AND folder = ? AND disk IS NULL", command.since, folder):
        by_path.setdefault(record.step.path, []).append(record)
    for path, before, after, _ in steps:
        others = by_path.get(path, [])
        others = others[max((n + 1 for n, r in enumerate(others) if r.step.after == before), default=0) :]
        if others:
            first = others[0]
            # The user's save is recorded with no earlier state.
            if first.step.before not in (before, first.step.after):
                add(db, owner, folder, [Step(path, before, first.step.before)], position=first.id - 0.5)
            before = others[-1].step.after
        if before != after:
            add(db, owner, folder, [Step(path, before, after)])


def held_objects(db: sqlite3.Connection, table: str, condition: str = "1", *values: object) -> set[str]:
    """The objects that the matching rows of `changes` or `scanned` need."""
    columns = "entry" if table == "scanned" else "before, after, disk"
    rows = db.execute(f"SELECT {columns} FROM {table} WHERE {condition}", values)
    return {entry.id for row in rows for text in row if text and (entry := Entry.parse(text)).stored}
