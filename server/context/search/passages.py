"""Vectors for what was said in sessions. They follow the log in small steps, each of which is kept."""

import asyncio
import sqlite3
import textwrap
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.embeddings import Embedder
from ...core.errors import NightdeskError
from ...core.places import Places
from ..reading import COLUMNS, LogEntry, entries
from ..tables import log_database
from .index import IndexPosition, log_progress, progress
from .vectors import drop_deleted, vector_database

SCALE = 300
"""Components of a unit vector are small, so a byte holds each at this scale."""
_RECIPE = 1
"""Raise it when the same message gets other passages. Each index is then built anew."""
_OLDEST_MESSAGE = 200_000
_LENGTH, _LEAD_IN, _MOST_PER_MESSAGE = 700, 300, 8
_ROWS_PER_STEP, _PASSAGES_PER_STEP = 200, 16


class Passage(NamedTuple):
    session: int
    position: int
    text: str


class PassageIndex:
    def __init__(self, places: Places, embedder: Embedder) -> None:
        self.embedder = embedder
        self.log, self.database = log_database(places), vector_database(places)

    async def logged(self) -> IndexPosition:
        """How far the log has got. A source that differs from the index's makes the index void."""
        source, last_id = await self.log.read(log_progress, IndexPosition("", 0))
        return IndexPosition(f"{source}/{self.embedder.identity}/{_RECIPE}", last_id)

    async def backlog(self) -> int:
        """How many messages are not indexed. Trouble is left for `catch_up` to tell of."""
        try:
            logged, done = await self.logged(), await self.database.read(progress, IndexPosition("", 0))
        except NightdeskError:
            return 0
        return logged.last_id - (done.last_id if done.source == logged.source else 0)

    async def catch_up(self, report: Callable[[int], None] | None = None) -> None:
        """Embed what the log has gained, and `report` how many messages are left. Processes may overlap."""
        source, last_id = await self.logged()
        if not last_id:
            return
        done = await self.database.read(progress, IndexPosition("", 0))
        if done.source != source or done.last_id > (await self.logged()).last_id:
            done = IndexPosition(source, max(0, last_id - _OLDEST_MESSAGE))
            await self.database.write(partial(_restart, start=done))
        while done.source == source and done.last_id < last_id:
            if report:
                report(last_id - done.last_id)
            step = partial(_next_passages, after=done.last_id, last_id=last_id)
            nothing: tuple[list[Passage], int] = [], last_id
            passages, reached = await self.log.read(step, nothing)
            # A passage at a time, so that a cancel or an exit waits for no more than that.
            rows = [(*p[:2], await asyncio.to_thread(self._packed, p.text)) for p in passages]
            done = await self.database.write(partial(_advance, rows=rows, done=done, reached=reached))
            await drop_deleted(self.database, self.log, {passage.session for passage in passages})

    async def close(self) -> None:
        await self.database.close()
        await self.log.close()

    def _packed(self, text: str) -> bytes:
        return bytes(np.rint(self.embedder.embed([text]) * SCALE).clip(-127, 127).astype(np.int8).tobytes())


def _next_passages(log: sqlite3.Connection, after: int, last_id: int) -> tuple[list[Passage], int]:
    passages: list[Passage] = []
    stop = min(last_id, after + _ROWS_PER_STEP)
    for session, *row in log.execute(
        f"SELECT session, {COLUMNS} FROM messages WHERE id > ? AND id <= ?"
        " AND (SELECT parent FROM sessions WHERE number = session) IS NULL ORDER BY id",
        (after, stop),
    ).fetchall():
        entry = LogEntry.from_row(*row)
        if pieces := textwrap.wrap(_said(entry)[: _LENGTH * _MOST_PER_MESSAGE], _LENGTH):
            # "Yes, last week" means little without the question before it.
            before = "".join(map(_said, entries(log, session, entry.position - 1, entry.position)))
            pieces[0] = f"{before[-_LEAD_IN:]} {pieces[0]}"
            passages += [Passage(session, entry.position, piece) for piece in pieces]
        if len(passages) >= _PASSAGES_PER_STEP:
            return passages, entry.message.id
    return passages, stop


def _said(entry: LogEntry) -> str:
    """Secrets are masked. Tool output is left to the lexical index, which suits it better."""
    return "" if entry.message.role == "tool" else entry.text.strip()


def _restart(db: sqlite3.Connection, start: IndexPosition) -> None:
    db.execute("DELETE FROM passages")
    db.execute("UPDATE progress SET source = ?, last_id = ?, removals = removals + 1", start)


def _advance(
    db: sqlite3.Connection, rows: list[tuple[int, int, bytes]], done: IndexPosition, reached: int
) -> IndexPosition:
    if progress(db) == done:
        db.executemany("INSERT INTO passages (session, position, vector) VALUES (?, ?, ?)", rows)
        db.execute("UPDATE progress SET last_id = ?", (reached,))
    return progress(db)
