"""The postings, in one FTS5 table for each range of sessions.

FTS5 keeps a removed document's terms until the whole table is merged. Small tables make that quick.
A shard is named by the number of its first session.
"""

import json
import sqlite3
from bisect import bisect_right
from collections.abc import Iterable
from itertools import groupby

from .documents import SESSION_SHIFT

_TERMS_PER_SHARD = 2_000_000

Document = tuple[int, str]


class Shards:
    """Valid within one transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._firsts: list[int] = [first for (first,) in db.execute("SELECT first FROM shards ORDER BY 1")]

    def keys(self, match: str, start: int, stop: int, most: int, *, newest: bool = False) -> list[int]:
        """The lowest, or else the `newest`, keys that match in the sessions from `start` up to `stop`."""
        firsts = self._firsts[bisect_right(self._firsts, start) - 1 : bisect_right(self._firsts, stop - 1)]
        keys: list[int] = []
        for first in reversed(firsts) if newest else firsts:
            # As one JSON array: row by row, each step would give up the interpreter's lock and wait for it.
            (found,) = self._db.execute(
                f"SELECT json_group_array(rowid) FROM (SELECT rowid FROM postings_{first}(?)"
                f" WHERE rowid >= ? AND rowid < ? ORDER BY rowid {'DESC' if newest else ''} LIMIT ?)",
                (match, start << SESSION_SHIFT, stop << SESSION_SHIFT, most - len(keys)),
            ).fetchone()
            keys += json.loads(found)
            if len(keys) == most:
                break
        return sorted(keys)

    def add(self, documents: Iterable[Document]) -> None:
        """Give them in the order of their keys: FTS5 starts a new segment at each key that is lower."""
        self._make_room()
        for first, group in groupby(documents, lambda document: self._of(document[0] >> SESSION_SHIFT)):
            self._db.executemany(f"INSERT INTO postings_{first} (rowid, terms) VALUES (?, ?)", group)

    def remove(self, session: int, documents: list[Document]) -> None:
        if documents:
            table = f"postings_{self._of(session)}"
            self._db.executemany(
                f"INSERT INTO {table} ({table}, rowid, terms) VALUES ('delete', ?, ?)", documents
            )
            self._merge(self._of(session))

    def clear(self) -> None:
        while self._firsts:
            self._db.execute(f"DROP TABLE postings_{self._firsts.pop()}")
        self._db.execute("DELETE FROM shards")

    def _make_room(self) -> None:
        first = 0
        if self._firsts:
            query = "SELECT total(length), max(number) + 1 FROM sessions WHERE number >= ?"
            size, first = self._db.execute(query, self._firsts[-1:]).fetchone()
            if size < _TERMS_PER_SHARD:
                return
            self._merge(self._firsts[-1])  # It will seldom change now, and one segment is quicker to search.
        self._db.execute(
            f"CREATE VIRTUAL TABLE postings_{first}"
            " USING fts5(terms, content = '', columnsize = 0, tokenize = 'ascii')"
        )
        self._db.execute("INSERT INTO shards VALUES (?)", (first,))
        self._firsts.append(first)

    def _of(self, session: int) -> int:
        return self._firsts[bisect_right(self._firsts, session) - 1]

    def _merge(self, first: int) -> None:
        self._db.execute(f"INSERT INTO postings_{first} (postings_{first}) VALUES ('optimize')")
