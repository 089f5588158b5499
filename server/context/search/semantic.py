"""Fuses the lexical ranking of sessions with how close their passages are in meaning."""

import sqlite3
from math import log

import numpy as np
from numpy.typing import NDArray

from ...core.embeddings import Vectors
from ...core.errors import NightdeskError
from ...core.fusion import fuse
from ...core.words import query_terms
from ...guard.secrets import mask
from .passages import SCALE, PassageIndex
from .query import QUOTED
from .ranking import Ranked, SessionFilter

_NEWEST_PASSAGES = 100_000
_SHORTLIST, _SAMPLE = 300, 1_000
_WEIGHT = 1.5
_RELATED = 0.25
"""The least cosine at which a session is listed for its meaning alone."""
_GOOD_MATCH = 0.4
"""A lexical score counts in full from this share of what one rare match for each word would get."""
_PLACE_KEPT = 2
"""The session that is closest in meaning is listed at this index or before."""
_PRIOR, _RIDGE = 200, 2.0


class SemanticSessions:
    def __init__(self, index: PassageIndex) -> None:
        self.index = index
        self._removals = -1
        self._keys = np.empty((0, 3), np.int64)
        """Id, session and position of each passage, the newest first."""
        self._vectors = np.empty((0, index.embedder.dimensions), np.int8)
        self._sampled = 0

    async def rescore(self, query: str, lexical: list[Ranked], scope: SessionFilter) -> list[Ranked]:
        """Rank sessions by both words and vectors, best first, with whatever is indexed by now."""
        source = (await self.index.logged()).source

        def work(db: sqlite3.Connection) -> list[Ranked]:
            return self._rescore(query, lexical, scope) if self._load(db, source) else lexical

        try:
            return await self.index.database.read(work, lexical)
        except NightdeskError:  # Indexing meets the same trouble, and tells of it.
            return lexical

    def _rescore(self, query: str, lexical: list[Ranked], scope: SessionFilter) -> list[Ranked]:
        close = self._closest(query, [each.session for each in lexical], scope)
        good = _GOOD_MATCH * min(8, len(query_terms(query))) * log(2 + len(self._keys))
        # Or else one stray word in common would put any session above a true paraphrase.
        full = max([good, *(each.score for each in lexical)])
        best, is_quoted = max(close.values(), default=Ranked(0, 0, 0)), QUOTED.search(query)
        by_words = {each.session: each.score / full for each in lexical}
        # A session that has no vectors yet is taken to be as close as its words suggest.
        by_vectors = {session: best.score * score for session, score in by_words.items()}
        by_vectors |= {n: each.score for n, each in close.items() if n in by_words or not is_quoted}
        positions = {each.session: each.position for each in (*close.values(), *lexical)}
        fused = {n: Ranked(score, n, positions[n]) for n, score in fuse(by_words, by_vectors).items()}
        ranked = sorted(fused.values(), reverse=True)
        # In a large log, some sessions always share a word or two with a paraphrase.
        if (closest := fused.get(best.session)) and closest in ranked[_PLACE_KEPT + 1 :]:
            ranked.remove(closest)
            ranked.insert(_PLACE_KEPT, closest._replace(score=ranked[_PLACE_KEPT].score))
        return ranked

    def _closest(self, query: str, listed: list[int], scope: SessionFilter) -> dict[int, Ranked]:
        """The closest passage of each session that is related, or already listed."""
        (asked,) = self.index.embedder.embed([mask(query)])
        _, sessions, positions = self._keys.T
        cosines = np.einsum("ij,j->i", self._vectors, asked / SCALE)
        visible = ~((sessions == scope.current) & np.isin(positions, list(scope.hidden)))
        if scope.only:
            visible &= sessions == scope.only

        def nearest(wanted: NDArray[np.bool_], most: int) -> NDArray[np.intp]:
            rows = np.flatnonzero(wanted & visible)
            return rows[np.argsort(-cosines[rows])[:most]]

        shortlist = [nearest(cosines >= _RELATED, _SHORTLIST), *(nearest(sessions == n, 20) for n in listed)]
        rows = np.concatenate(shortlist)
        vectors = np.divide(self._vectors[rows], SCALE, dtype=np.float32)
        scores = self._whitened(vectors) @ self._whitened(asked)
        found = map(Ranked, (_WEIGHT * scores).tolist(), sessions[rows].tolist(), positions[rows].tolist())
        return {each.session: each for each in sorted(found)}

    def _whitened(self, vectors: Vectors) -> Vectors:
        """Plays down what all passages share, such as the project's name, as rarity does for words."""
        if len(self._keys) > 1.2 * self._sampled:
            sample = self._vectors[:: 1 + len(self._keys) // _SAMPLE] / np.float32(SCALE)
            self._sampled, self._mean = len(self._keys), sample.sum(axis=0) / (len(sample) + _PRIOR)
            spread = (sample - self._mean).T @ (sample - self._mean) / (len(sample) + _PRIOR)
            spread += np.eye(len(spread), dtype=np.float32) * _RIDGE / len(spread)
            self._whitening = np.linalg.cholesky(np.linalg.inv(spread))
        moved = (vectors - self._mean) @ self._whitening
        return np.asarray(moved / np.linalg.norm(moved, axis=-1, keepdims=True), np.float32)

    def _load(self, db: sqlite3.Connection, source: str) -> bool:
        indexed, removals = db.execute("SELECT source, removals FROM progress").fetchone()
        if indexed != source:
            return False
        if removals != self._removals:
            self._removals, self._sampled = removals, 0
            self._keys, self._vectors = self._keys[:0], self._vectors[:0]
        rows = db.execute(
            "SELECT id, session, position, vector FROM passages WHERE id > ? ORDER BY id DESC LIMIT ?",
            (int(self._keys[0, 0]) if len(self._keys) else 0, _NEWEST_PASSAGES),
        ).fetchall()
        if rows:
            vectors = np.frombuffer(b"".join(row[3] for row in rows), np.int8).reshape(len(rows), -1)
            self._vectors = np.concatenate([vectors, self._vectors])[:_NEWEST_PASSAGES]
            self._keys = np.concatenate([np.array([row[:3] for row in rows]), self._keys])[:_NEWEST_PASSAGES]
        return len(self._keys) > 0
