"""The library in an SQLite FTS4 table. It lives in memory; a saved image spares the next process the work."""

import sqlite3
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlite_fts4 import decode_matchinfo

from ..core import words
from ..core.files import write_atomically
from .format import Skill

_SCHEMA = """
    CREATE VIRTUAL TABLE texts USING fts4(name, description, body, tokenize=simple);
    CREATE VIRTUAL TABLE vocabulary USING fts4aux(texts);
    CREATE TABLE documents (id INTEGER PRIMARY KEY, name, checksum, description_terms, body_terms);
"""
# Raise the version when the schema changes, or the terms that a text gives.
_IMAGE = "skill-terms-1.cache"
_INDEXED_CHARACTERS = 16_000


class IndexedSkill(NamedTuple):
    skill: Skill
    description_terms: int
    body_terms: int


class TermIndex:
    """Not for two threads at once."""

    def __init__(self, folder: Path) -> None:
        self._image = folder / _IMAGE
        self._skills: list[Skill] | None = None
        self.documents: dict[int, IndexedSkill] = {}
        self._connection = self._open()

    def update(self, skills: list[Skill]) -> None:
        """Indexes only what is new or changed."""
        if skills is self._skills:
            return
        rows = self._connection.execute("SELECT * FROM documents")
        unclaimed = {(name, checksum): (number, *sizes) for number, name, checksum, *sizes in rows}
        documents, changed = {}, False
        with self._connection:
            for skill in skills:
                fields = (skill.name, skill.description, skill.body[:_INDEXED_CHARACTERS])
                key = (skill.name, zlib.crc32("\0".join(fields).encode()))
                changed |= key not in unclaimed
                number, *sizes = unclaimed.pop(key, None) or self._add(key, fields)
                documents[number] = IndexedSkill(skill, *sizes)
            for number, *_ in unclaimed.values():
                self._connection.execute("DELETE FROM texts WHERE docid = ?", (number,))
                self._connection.execute("DELETE FROM documents WHERE id = ?", (number,))
        self._skills, self.documents = skills, documents
        if changed or unclaimed:
            self._save()

    def frequency(self, term: str) -> int:
        """How many skills have the term."""
        query = "SELECT documents FROM vocabulary WHERE term = ? AND col = '*'"
        row = self._connection.execute(query, (term,)).fetchone()
        return row[0] if row else 0

    def occurrences(self, term: str) -> list[tuple[int, tuple[int, ...]]]:
        """For each document that has the term, how often in its name, description and body."""
        query = "SELECT docid, matchinfo(texts, 'y') FROM texts WHERE texts MATCH ?"
        rows = self._connection.execute(query, (f'"{term}"',))
        return [(number, decode_matchinfo(hits)) for number, hits in rows]

    def _add(self, key: tuple[str, int], fields: tuple[str, ...]) -> tuple[int, ...]:
        columns = [words.terms(field) for field in fields]
        sizes = len(columns[1]), len(columns[2])
        added = self._connection.execute("INSERT INTO texts VALUES (?, ?, ?)", [" ".join(c) for c in columns])
        number = added.lastrowid or 0
        self._connection.execute("INSERT INTO documents VALUES (?, ?, ?, ?, ?)", (number, *key, *sizes))
        return number, *sizes

    def _open(self) -> sqlite3.Connection:
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        saved = b""
        with suppress(OSError):
            saved = self._image.read_bytes()
        image = memoryview(saved)[4:]
        if image and zlib.crc32(image).to_bytes(4) == saved[:4]:
            connection.deserialize(image)
        else:
            connection.executescript(_SCHEMA)
        return connection

    def _save(self) -> None:
        """The folder exists only once work was done in the workspace, so merely reading leaves no file."""
        if self._image.parent.is_dir():
            image = self._connection.serialize()
            with suppress(OSError):
                write_atomically(self._image, zlib.crc32(image).to_bytes(4) + image)
