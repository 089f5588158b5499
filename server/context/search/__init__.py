"""Session search: plain words in, the best sessions out, with no model call."""

import sqlite3
from collections.abc import Awaitable, Callable, Collection
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from ...core.places import Places
from ...core.text import encodable
from ..reading import SessionInfo, describe, entries
from ..tables import find_session, session_number
from .index import SearchIndex
from .query import clauses
from .ranking import Ranked, SessionFilter, rank
from .snippet import snippet

if TYPE_CHECKING:
    from .semantic import SemanticSessions

SemanticSource = Callable[[], Awaitable["SemanticSessions | None"]]
_RESCORED = 25


class SessionHit(SessionInfo, kw_only=True):
    """A session, and its message that matched best."""

    message_id: int
    role: str
    snippet: str
    matched: list[str]
    """The words of the snippet to highlight."""
    score: float


class SessionSearch:
    def __init__(self, places: Places, semantic: SemanticSource | None = None) -> None:
        self._index, self._semantic = SearchIndex(places), semantic

    async def find(
        self, query: str, limit: int, *, in_view: tuple[str, Collection[int]] = ("", ()), only: str = ""
    ) -> list[SessionHit]:
        """Find the best sessions. `in_view` is a session and positions to skip; `only` keeps to one."""
        scope = SessionFilter()
        if in_view[1] or only:
            scope = await self._index.log.read(
                lambda db: SessionFilter(
                    find_session(db, in_view[0]), in_view[1], session_number(db, only) if only else None
                ),
                scope,
            )

        semantic = await self._semantic() if self._semantic and query.strip() else None
        depth = max(limit, _RESCORED) if semantic else limit

        def look_up(db: sqlite3.Connection) -> tuple[list[Ranked], set[str]]:
            asked = clauses(db, encodable(query))
            return rank(db, asked, depth, scope), {term for clause in asked for term in clause.terms}

        nothing: tuple[list[Ranked], set[str]] = [], set()
        ranked, wanted = await self._index.read_current(look_up, nothing)
        if semantic:
            ranked = (await semantic.rescore(encodable(query), ranked, scope))[:limit]
        return await self._index.log.read(lambda db: _hits(db, ranked, wanted), [])

    async def close(self) -> None:
        await self._index.close()


def _hits(db: sqlite3.Connection, ranked: list[Ranked], wanted: set[str]) -> list[SessionHit]:
    hits = []
    for score, session, position in ranked:
        # None, if the session was deleted a moment ago.
        for entry in entries(db, session, position, position + 1):
            line, matched = snippet(entry.full_text, wanted)
            hits.append(
                SessionHit(
                    **asdict(describe(db, session)),
                    message_id=entry.message.id,
                    role=entry.message.role,
                    snippet=line,
                    matched=matched,
                    score=round(score, 3),
                )
            )
    return hits
