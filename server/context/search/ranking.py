"""BM25 over a message, its neighbourhood and its whole session, in bounded work.

Only the newest postings of a common clause are read. Sessions that rarer clauses bring up are then looked up
in the common ones, so an old session is scored as fully as a new one.
"""

import json
import sqlite3
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection
from functools import partial
from heapq import nlargest
from math import log
from typing import NamedTuple

from .documents import (
    POSITION_MASK,
    POSITION_SHIFT,
    SESSION_SHIFT,
    TOOL_WORK,
    TRAITS_MASK,
    length_of,
    position_of,
)
from .query import Clause
from .shards import Shards

_POSTINGS_PER_QUERY, _WHOLE_CLAUSE, _PART_OF_A_CLAUSE = 5_000, 2_000, 400
_SPARE_FINALISTS, _CENTRES = 7, 4
_TOOL_WEIGHT = 0.4
_MESSAGE_K, _MESSAGE_B = 1.2, 0.4
_SESSION_K, _SESSION_B = 2.5, 0.75
_NEIGHBOURS = [(step, 1 - 0.2 * abs(step)) for step in range(-3, 4)]
_MANY_MATCHES = 1.2


class Ranked(NamedTuple):
    score: float
    session: int
    position: int


class SessionFilter(NamedTuple):
    current: int | None = None
    hidden: Collection[int] = ()
    """Positions in the current session that are not to be found."""
    only: int | None = None


def rank(db: sqlite3.Connection, clauses: list[Clause], limit: int, scope: SessionFilter) -> list[Ranked]:
    """The best message of each of the best sessions. Among equals, the newest comes first."""
    if not clauses:
        return []
    corpus = _Corpus(db)
    lists, left = [], _POSTINGS_PER_QUERY
    for clause in clauses:
        # Reading a clause to its end is worth much more than reading somewhat further into it.
        size = clause.documents or 0
        share = size + 1 if 0 < size < min(left, _WHOLE_CLAUSE) else _PART_OF_A_CLAUSE
        left -= share
        lists.append(_Postings(clause, corpus, scope, share, limit))

    def scored(sessions: list[int]) -> list[Ranked]:
        return [
            _score(session, damping, lists, corpus) for session, damping in corpus.dampings(sessions).items()
        ]

    if scope.only:
        return scored([scope.only]) if any(each.within(scope.only) for each in lists) else []

    rough = _rough_scores(lists)
    quoted = [postings.by_session for postings in lists if postings.clause.kind == "quote"]
    candidates = sorted(set(rough).intersection(*quoted) or rough, reverse=True)
    finalists = nlargest(limit + _SPARE_FINALISTS, candidates, key=rough.__getitem__)
    return nlargest(limit, scored(finalists))


def _rough_scores(lists: list["_Postings"]) -> dict[int, float]:
    rough: dict[int, float] = defaultdict(float)
    by_term = {postings.clause.terms[0]: postings for postings in lists if postings.clause.kind == "term"}
    counted = {term: set(postings.by_session) for term, postings in by_term.items()}
    for postings in lists:
        for session, weight in postings.by_session.items():
            rough[session] += postings.rarity * weight
        if postings.clause.kind not in ("term", "any"):
            # Where a combination matches, so do its terms, even if their postings were not read that far.
            for term in filter(by_term.__contains__, postings.clause.terms):
                for session in postings.by_session.keys() - counted[term]:
                    rough[session] += by_term[term].rarity * postings.by_session[session] * _MANY_MATCHES
                counted[term].update(postings.by_session)
    return rough


def _score(session: int, damping: float, lists: list["_Postings"], corpus: "_Corpus") -> Ranked:
    own: dict[int, float] = {}
    matches: list[dict[int, float]] = []
    whole, weights = 0.0, corpus.weights
    for postings in lists:
        if keys := postings.within(session):
            scores: dict[int, float] = {}
            said, rarity = 0, postings.rarity
            for key in keys:
                said += not key & TOOL_WORK
                # What a message says comes first, and stands for its tool calls too.
                if (position := key >> POSITION_SHIFT & POSITION_MASK) not in scores:
                    scores[position] = score = rarity * weights[key & TRAITS_MASK]
                    own[position] = own.get(position, 0) + score
            matches.append(scores)
            # However often a word comes up in tool output, it counts for less than being said once.
            frequency = said + _TOOL_WEIGHT * (said < len(keys))
            whole += postings.session_rarity * frequency * (_SESSION_K + 1) / (frequency + damping)

    centres = sorted(sorted(own), key=own.__getitem__, reverse=True)[:_CENTRES]
    best = own[centres[0]]
    if len(matches) > 1:  # Neighbours only add clauses that a message lacks.
        best = max([_with_neighbours(centre, own, matches) for centre in centres])
    return Ranked(best + whole, session, centres[0])


def _with_neighbours(centre: int, own: dict[int, float], matches: list[dict[int, float]]) -> float:
    """The sum over the clauses of their best match in or near a message."""
    near = [(centre + step, share) for step, share in _NEIGHBOURS if centre + step in own]
    total = 0.0
    for scores in matches:
        best = 0.0
        for position, share in near:
            if position in scores and scores[position] * share > best:
                best = scores[position] * share
        total += best
    return total


def _rarity(matching: float, total: int) -> float:
    return log(1 + (total - min(matching, total) + 0.5) / (matching + 0.5))


class _Corpus:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self.shards = db, Shards(db)
        totals = db.execute("SELECT kind, documents, length FROM totals WHERE documents > 0").fetchall()
        self.documents = sum(documents for _, documents, _ in totals)
        self.sessions: int = db.execute("SELECT count(*) FROM sessions").fetchone()[0]
        self._session_length = sum(length for *_, length in totals) / max(self.sessions, 1)
        self.weights = [0.0] * (TRAITS_MASK + 1)
        """What a match counts for, by the kind and the length of its document."""
        for kind, documents, length in totals:
            for traits in range(kind, kind + TOOL_WORK):
                damping = _MESSAGE_K * (1 - _MESSAGE_B + _MESSAGE_B * length_of(traits) * documents / length)
                self.weights[traits] = (_TOOL_WEIGHT if kind else 1) * (_MESSAGE_K + 1) / (1 + damping)

    def dampings(self, sessions: list[int]) -> dict[int, float]:
        query = "SELECT number, length FROM sessions WHERE number IN (SELECT value FROM json_each(?))"
        return {
            session: _SESSION_K * (1 - _SESSION_B + _SESSION_B * length / self._session_length)
            for session, length in self._db.execute(query, (json.dumps(sessions),))
        }

    def sessions_from(self, session: int) -> int:
        return int(
            self._db.execute("SELECT count(*) FROM sessions WHERE number >= ?", (session,)).fetchone()[0]
        )


class _Postings:
    """The documents that match one clause, in the sessions from `_horizon` on."""

    def __init__(self, clause: Clause, corpus: _Corpus, scope: SessionFilter, share: int, limit: int) -> None:
        self.clause, self._corpus, self._scope = clause, corpus, scope
        self._fetch = partial(corpus.shards.keys, clause.match)
        self._keys: list[int] = []
        self.by_session: dict[int, float] = {}
        """The weight of each session's best match, and a little more if it has several."""
        self._horizon = 1 << 62 - SESSION_SHIFT
        read = 0
        if clause.kind in ("all", "quote") or share > (clause.documents or share):
            # Whole lists are stepped through for these, and FTS5 is twice as fast upwards.
            keys = self._fetch(0, self._horizon, _WHOLE_CLAUSE)
            if len(keys) < _WHOLE_CLAUSE:
                read, self._horizon = self._add(keys), 0
        # One long session can use up the share, so go on below it until there are enough sessions.
        while self._horizon and (not read or len(self.by_session) < limit):
            keys = self._fetch(0, self._horizon, share, newest=True)
            read += self._add(keys)
            self._horizon = keys[0] >> SESSION_SHIFT if len(keys) == share else 0
        scale = corpus.sessions / corpus.sessions_from(self._horizon) if self._horizon else 1
        self.rarity = clause.weight * _rarity(clause.documents or read * scale, corpus.documents)
        self.session_rarity = clause.weight * _rarity(len(self.by_session) * scale, corpus.sessions)

    def within(self, session: int) -> list[int]:
        if session < self._horizon:
            return self._visible(self._fetch(session, session + 1, _PART_OF_A_CLAUSE))
        start = bisect_left(self._keys, session << SESSION_SHIFT)
        return self._keys[start : bisect_left(self._keys, session + 1 << SESSION_SHIFT, start)]

    def _add(self, keys: list[int]) -> int:
        visible = self._visible(keys)
        self._keys[:0] = visible
        weights, last, best, count = self._corpus.weights, 0, 0.0, 0
        # The hottest loop of a search, so it calls nothing. The key 0 ends the last session.
        for key in [*visible, 0]:
            session, weight = key >> SESSION_SHIFT, weights[key & TRAITS_MASK]
            if session != last:
                if count:
                    self.by_session[last] = best * (_MANY_MATCHES - (_MANY_MATCHES - 1) / count)
                last, best, count = session, weight, 0
            elif weight > best:
                best = weight
            count += 1
        return len(keys)

    def _visible(self, keys: list[int]) -> list[int]:
        current, hidden, _ = self._scope
        if not hidden:
            return keys
        return [key for key in keys if key >> SESSION_SHIFT != current or position_of(key) not in hidden]
