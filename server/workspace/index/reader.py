"""One consistent view of the index, for the length of a look-up."""

import sqlite3
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path
from typing import NamedTuple

import msgspec

from .outlines import Outline, Piece
from .store import VERSION, Postings, Summary

_PIECES = msgspec.msgpack.Decoder(list[Piece])


class IndexedCommit(NamedTuple):
    paths: list[str]
    terms: int
    hash: str


class Catalogue:
    """The summary, with what is worked out from it once."""

    def __init__(self, digest: bytes, summary: Summary) -> None:
        self.digest, self.files, self.commit_ages = digest, summary.files, summary.commit_ages
        self.ids = {file.path: number for number, file in self.files.items()}
        mean = sum(file.terms for file in self.files.values()) / max(1, len(self.files))
        self.saturation = {number: 0.4 + 0.8 * file.terms / mean for number, file in self.files.items()}
        """BM25's constant for each file: how many occurrences of a term earn half of its weight."""


class OverlaidPostings(Postings):
    """The files' postings, as they would be if the unsaved buffers were saved."""

    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__(db, "file_postings")
        self.overlay: dict[int, Mapping[int, int]] = {}

    def sizes(self, keys: Iterable[int]) -> dict[int, int]:
        asked = set(keys)
        unsaved = {key: 1 for counts in self.overlay.values() for key in asked if key in counts}
        return unsaved | super().sizes(asked)

    def read(self, keys: Iterable[int]) -> "dict[int, array[int]]":
        found = super().read(asked := set(keys))
        for (number, counts), key in product(self.overlay.items(), asked):
            postings = found.setdefault(key, array("I"))
            own = slice(bisect_left(postings, number << 8), bisect_left(postings, number + 1 << 8))
            postings[own] = array("I", [number << 8 | min(counts[key], 255)] if key in counts else [])
        return {key: postings for key, postings in found.items() if postings}


class Reader:
    def __init__(self, db: sqlite3.Connection, known: Catalogue | None) -> None:
        self._db = db
        self.file_postings = OverlaidPostings(db)
        self.commit_postings = Postings(db, "commit_postings")
        (digest,) = db.execute("SELECT digest FROM summary").fetchone() or (b"",)
        if known is None or known.digest != digest:
            row = db.execute("SELECT summary FROM summary").fetchone()
            known = Catalogue(
                digest, msgspec.msgpack.decode(row[0], type=Summary) if row else Summary({}, {})
            )
        self.catalogue = known
        self._outlines: dict[int, Outline] = {}

    def overlay(self, file_id: int, outline: Outline, counts: Mapping[int, int]) -> None:
        """Use these in place of what is stored for a file."""
        self._outlines[file_id], self.file_postings.overlay[file_id] = outline, counts

    def outline(self, file_id: int) -> Outline:
        if file_id not in self._outlines:
            row = self._db.execute("SELECT pieces, entries FROM outlines WHERE id = ?", (file_id,)).fetchone()
            self._outlines[file_id] = Outline(_PIECES.decode(row[0]), memoryview(row[1]).cast("Q"))
        return self._outlines[file_id]

    def digest(self, file_id: int) -> bytes:
        return bytes(self._db.execute("SELECT digest FROM files WHERE id = ?", (file_id,)).fetchone()[0])

    def commits(self, ids: Iterable[int]) -> dict[int, IndexedCommit]:
        rows = self._db.execute(
            f"SELECT id, paths, terms, hash FROM commits WHERE id IN ({','.join(map(str, ids))})"
        )
        return {number: IndexedCommit(paths.split("\n"), *rest) for number, paths, *rest in rows}


@contextmanager
def reading(file: Path, known: Catalogue | None = None) -> Iterator[Reader]:
    """Raises `sqlite3.Error` for an index that is missing, damaged or of another version."""
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, timeout=0.1)) as db:
        db.execute("BEGIN")
        if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            raise sqlite3.DatabaseError("The index is of another version.")
        yield Reader(db, known)
