"""How close skills and memory entries are in meaning to a request."""

import asyncio
import hashlib
import sqlite3
from collections.abc import Sequence
from functools import partial

import numpy as np

from ..core.database import Database
from ..core.embeddings import Embedder, Vectors
from ..core.fusion import fuse
from ..core.places import Places
from ..core.text import encodable
from ..core.words import query_terms
from ..guard.secrets import mask
from . import memory
from .bm25 import Bm25
from .format import Skill
from .library import Library

Found = list[tuple[Skill, Bm25]]

_MIGRATIONS = ("CREATE TABLE vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL)",)
_AT_ONCE = 8
"""This many new texts are embedded on the spot. With more, the answer is that there is none yet."""
_RELATED_SKILL, _FITTING_SKILL = 0.15, 0.4
"""Cosines from which a skill is listed, and from which the closest is offered unasked."""
_MOST_ENTRIES, _ENTRIES_RECALLED = 1_000, 3
_RELATED_ENTRY, _WORD_WEIGHT = 0.35, 0.3


class SemanticSkills:
    def __init__(self, places: Places, library: Library, embedder: Embedder) -> None:
        self._library, self._embedder = library, embedder
        self._database = Database(places, "library-vectors.db", _MIGRATIONS)
        self._vectors: dict[str, Vectors] = {}

    async def catch_up(self) -> None:
        """Embed new texts. Vectors are stored by their text and model, and dropped once no text has them."""
        wanted = await asyncio.to_thread(self._texts_by_digest)
        query = "SELECT digest, vector FROM vectors"
        stored: dict[bytes, bytes] = await self._database.read(lambda db: dict(db.execute(query)), {})
        self._vectors = {text: self._vectors[text] for text in wanted.values() if text in self._vectors} | {
            wanted[digest]: np.frombuffer(stored[digest], np.float32) for digest in wanted.keys() & stored
        }
        missing = [digest for digest in wanted if digest not in stored]
        for start in range(0, len(missing), _AT_ONCE):
            digests = missing[start : start + _AT_ONCE]
            vectors = await asyncio.to_thread(self._vectors_of, [wanted[digest] for digest in digests])
            if self._library.places.private.exists():
                await self._database.write(partial(_store, digests=digests, vectors=vectors))
        if unused := stored.keys() - wanted.keys():
            await self._database.write(
                lambda db: db.executemany("DELETE FROM vectors WHERE digest = ?", zip(unused)).close()
            )

    def rescore(self, request: str, skills: Sequence[Skill], lexical: Found) -> Found:
        """Add closeness in meaning to the lexical findings, unless the index is behind."""
        cosines = self._cosines(request, [_described(skill) for skill in skills])
        if not cosines:
            return lexical
        by_words = {skill.name: found for skill, found in lexical}
        best = max(by_words.values(), key=lambda found: found.score, default=Bm25(1))
        # Or else one stray word in common would put any skill above a true paraphrase.
        scale = min(1, max((found.fit for found in by_words.values()), default=0)) ** 2 / best.score
        scores = fuse(
            {name: found.score * scale for name, found in by_words.items()},
            {s.name: max(0, cosine - _RELATED_SKILL) for s, cosine in zip(skills, cosines, strict=True)},
        )
        rescored, fitting = [], max(_FITTING_SKILL, *cosines)
        for skill, cosine in zip(skills, cosines, strict=True):
            found = by_words.get(skill.name, Bm25())
            if score := scores[skill.name]:
                rescored.append((skill, Bm25(score, max(found.fit, cosine >= fitting), found.reasons)))
        return rescored

    def entries_for(self, request: str) -> list[str]:
        """The memory entries that bear most on the request, by meaning and by words."""
        entries, asked = self._entries(), set(query_terms(request[:2_000]))
        scored = [
            (cosine + _WORD_WEIGHT * len(asked.intersection(query_terms(entry))) / (len(asked) + 1), entry)
            for entry, cosine in zip(entries, self._cosines(request, entries), strict=False)
        ]
        best = sorted(scored, reverse=True)[:_ENTRIES_RECALLED]
        return [
            entry
            for score, entry in best
            if score >= _RELATED_ENTRY and not self._library.screen.objection("MEMORY.md", entry.encode())
        ]

    async def close(self) -> None:
        await self._database.close()

    def _cosines(self, request: str, texts: list[str]) -> list[float]:
        if not texts or sum(text not in self._vectors for text in texts) > _AT_ONCE:
            return []
        return list((self._vectors_of(texts) @ self._embedder.embed([request])[0]).tolist())

    def _vectors_of(self, texts: list[str]) -> Vectors:
        known = self._vectors
        for text in texts:
            if text not in known:
                known[text] = self._embedder.embed([mask(text)])[0]
        return np.array([known[text] for text in texts])

    def _texts_by_digest(self) -> dict[bytes, str]:
        texts = [*map(_described, self._library.skills()), *self._entries()]
        return {hashlib.sha256(encodable(self._embedder.identity + t).encode()).digest(): t for t in texts}

    def _entries(self) -> list[str]:
        roots = self._library.roots.items()
        return [entry for target, root in roots for entry in memory.entries(root, target)[:_MOST_ENTRIES]]


def _described(skill: Skill) -> str:
    return f"{skill.name.replace('-', ' ')}. {skill.description}"


def _store(db: sqlite3.Connection, digests: list[bytes], vectors: Vectors) -> None:
    rows = zip(digests, (vector.tobytes() for vector in vectors), strict=True)
    db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
