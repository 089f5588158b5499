"""Keeps what each edit replaced, and takes a turn's edits back as a three-way merge."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import takewhile
from pathlib import Path

from ...core.diffs import merge
from ...core.errors import NightdeskError
from ...core.shape import Shape
from ...core.text import counted, encodable, newline_of, one_line
from ..caller import Caller
from .command_changes import CommandLog
from .database import EditDatabase, best_effort, pack, unpack
from .documents import Document, Documents
from .encoding import plain, respell
from .observer import EditObserver

KEPT_BYTES = 128_000_000
_BLOCK = 256
_NAMES_SHOWN = 8


class Undone(Shape):
    restored: list[str]
    conflicts: list[str]
    """Left as they are, because the edited lines were changed again."""
    not_restorable: list[str]
    """Changed by commands."""
    message: str


class _ConflictError(NightdeskError):
    pass


class UndoLog:
    def __init__(
        self, records: EditDatabase, documents: Documents, commands: CommandLog, observer: EditObserver
    ) -> None:
        self._records, self._documents, self._commands, self._observer = (
            records,
            documents,
            commands,
            observer,
        )

    @asynccontextmanager
    async def recording(self, call: Caller, document: Document, after: str) -> AsyncIterator[None]:
        """Recorded first, so that no crash leaves an edit which cannot be undone."""

        def insert(db: sqlite3.Connection) -> int | None:
            _make_room(db, call)
            new_folders = len(list(takewhile(lambda folder: not folder.exists(), document.path.parents)))
            data = pack(after)
            patch = (0, 0, None) if document.text is None else _reverse_patch(pack(document.text), data)
            row = (call.session_id, call.turn, pack(document.name), new_folders, *patch, data)
            return db.execute("INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid

        row_id = await self._records.write(insert)
        try:
            yield
        except Exception:
            await self._records.execute("DELETE FROM edits WHERE id = ?", row_id)
            raise

    async def undo(self, session_id: str) -> Undone:
        query = "SELECT DISTINCT turn, path FROM edits WHERE session = ? ORDER BY turn DESC, path"
        edits = await self._records.rows(query, session_id)
        edited = {unpack(path) for _, path in edits}
        turn, by_commands = await self._commands.last_changes(session_id, edits[0][0] if edits else 0, edited)
        # File times are coarse, so an edit just before or after a command seems to be the command's.
        by_commands = [
            n for n in by_commands if not (n in edited and await self._is_as_edited(session_id, n))
        ]
        await self._observer.look()
        restored, conflicts = [], []
        for name in (unpack(path) for edit_turn, path in edits if edit_turn == turn):
            try:
                if await self._restore(session_id, turn, name):
                    restored.append(name)
            except _ConflictError:
                conflicts.append(name)
            statement = "DELETE FROM edits WHERE session = ? AND turn = ? AND path = ?"
            await self._records.execute(statement, session_id, turn, pack(name))
        if edits or by_commands:
            await self._records.execute(
                "DELETE FROM commands WHERE session = ? AND turn >= ?", session_id, turn
            )
        return _report(*([*map(encodable, names)] for names in (restored, conflicts, by_commands)))

    async def _is_as_edited(self, session_id: str, name: str) -> bool:
        query = "SELECT after FROM edits WHERE session = ? AND path = ? ORDER BY id DESC LIMIT 1"
        with suppress(NightdeskError):
            now = await self._documents.load(self._documents.bounds.root / name)
            return any(
                unpack(after) == now.text
                for (after,) in await self._records.rows(query, session_id, pack(name))
            )
        return False

    async def _restore(self, session_id: str, turn: int, name: str) -> bool:
        """False if the file already is as it was. A failed write raises, and the undo can be tried again."""
        bounds = self._documents.bounds
        try:
            now = await self._documents.load(bounds.writable(str(bounds.root / name)))
        except NightdeskError as error:
            raise _ConflictError from error
        if now.name != name:
            raise _ConflictError
        text, new_folders = await self._records.read(partial(_rewind, session_id, turn, now), (now.text, 0))
        if text == now.text:
            return False
        if text is None:
            await asyncio.to_thread(_remove, now.path, new_folders)
        else:
            await self._documents.store(now, text)
        with best_effort():
            await self._observer.undone(session_id, turn, now, text)
        return True


def _rewind(session_id: str, turn: int, now: Document, db: sqlite3.Connection) -> tuple[str | None, int]:
    query = """SELECT new_folders, start, stop, replaced, after FROM edits
               WHERE session = ? AND turn = ? AND path = ? ORDER BY id DESC"""
    text, new_folders = now.text, 0
    for folders, start, stop, replaced, data in db.execute(query, (session_id, turn, pack(now.name))):
        after = unpack(data)
        if replaced is None:
            if text is not None and plain(text).rstrip() != plain(after).rstrip():
                raise _ConflictError
            text, new_folders = None, folders
        elif text is not None:
            text = _take_back(text, unpack(data[:start] + replaced + data[stop:]), after)
    if text is None and replaced is not None:
        raise _ConflictError
    return text, new_folders


def _take_back(text: str, before: str, after: str) -> str:
    if (merged := merge(after, text, before)) is not None:
        return merged
    # An editor may have changed the line endings, or added a final newline, on saving.
    ending = "\n" if text.endswith("\n") and not after.endswith("\n") else ""
    if (merged := merge(plain(after) + ending, plain(text), plain(before) + ending)) is None:
        raise _ConflictError
    return respell(text, merged, newline_of(text))


def _remove(path: Path, new_folders: int) -> None:
    path.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in path.parents[:new_folders]:
            folder.rmdir()


def _reverse_patch(before: bytes, after: bytes) -> tuple[int, int, bytes]:
    start = _common_blocks(before, after)
    tail = _common_blocks(before[start:][::-1], after[start:][::-1])
    return start, len(after) - tail, before[start : len(before) - tail]


def _common_blocks(one: bytes, other: bytes) -> int:
    size, most = 0, min(len(one), len(other)) - _BLOCK
    while size <= most and one[size : size + _BLOCK] == other[size : size + _BLOCK]:
        size += _BLOCK
    return size


def _make_room(db: sqlite3.Connection, call: Caller) -> None:
    """Drops whole turns, oldest first, and never the running one."""

    def pragma(name: str) -> int:
        return int(db.execute(f"PRAGMA {name}").fetchone()[0])

    oldest = "SELECT session, turn FROM edits WHERE (session, turn) != (?, ?) ORDER BY id LIMIT 1"
    while (pragma("page_count") - pragma("freelist_count")) * pragma("page_size") > KEPT_BYTES:
        if not (turn := db.execute(oldest, (call.session_id, call.turn)).fetchone()):
            return
        db.execute("DELETE FROM edits WHERE session = ? AND turn = ?", turn)


def _report(restored: list[str], conflicts: list[str], by_commands: list[str]) -> Undone:
    clauses = [
        template.format(_listed(names))
        for template, names in (
            ("restored {}", restored),
            ("left {} alone, since the edited text was changed again", conflicts),
            ("cannot restore what commands changed in {}", by_commands),
        )
        if names
    ]
    message = "; ".join(clauses) or "there is nothing to undo"
    return Undone(restored, conflicts, by_commands, f"{message[0].upper()}{message[1:]}.")


def _listed(names: list[str]) -> str:
    more = f" and {counted(len(names) - _NAMES_SHOWN, 'more file')}" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(map(one_line, names[:_NAMES_SHOWN])) + more
