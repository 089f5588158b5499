"""Which skills the model hears of: an index in the system prompt, and a few matches with each request."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterable, Sequence
from heapq import nlargest
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from ..core.fusion import fuse
from ..core.text import counted, one_line
from ..core.words import terms
from .bm25 import Bm25, Query, score_skills
from .format import Skill
from .library import Library
from .lifecycle import Standing, standing
from .term_index import TermIndex
from .trial_results import read_results
from .usage import History, SkillUsage

if TYPE_CHECKING:
    from .semantic import SemanticSkills

SemanticSource = Callable[[bool], Awaitable["SemanticSkills | None"]]
"""Its argument tells whether the caller can wait a moment for it."""

INDEX_BYTES, OFFER_BYTES = 2000, 1700
_MOST_OFFERED = 3
_SHORTLIST = 30
_STALE_WEIGHT = 0.6
_SURE, _RELATED = 2.0, 0.5
_SHORT_SKILL_CHARACTERS = 1_200
_MOST_RELATED = 5
_INDEX_HEAD = "Skills of this workspace:"
_OFFER_HEAD = "Skills that may fit this request; read those that do with skill_view:"
_NOTES = {"probation": " (new, unproven)", "demoted": " (work that used it went badly)"}


class Match(NamedTuple):
    skill: Skill
    score: float
    why: str
    standing: Standing
    warning: str = ""
    """Names what it mentions that the code no longer has."""
    fit: float = 0

    @property
    def is_sure(self) -> bool:
        """Whether it fits well enough to be loaded unasked.

        Less will do for a short skill of this workspace. A long one matches by chance, and costs more.
        """
        by_length = min(_SURE, max(1, len(self.skill.body) / _SHORT_SKILL_CHARACTERS))
        needed = by_length if self.skill.scope == "workspace" else _SURE
        return self.fit >= needed and self.standing.state != "demoted"


class Ranking:
    def __init__(self, library: Library, usage: SkillUsage, semantic: SemanticSource | None = None) -> None:
        self._semantic = semantic
        self._library, self._usage = library, usage
        self._lock = threading.Lock()
        self._terms: TermIndex | None = None

    async def find(self, query: str, limit: int = 5) -> list[Match]:
        """Search the skills. The best match comes first, however weak."""
        semantic = await self._semantic(True) if self._semantic and query.strip() else None
        return await asyncio.to_thread(self._find, query, limit, await self._usage.history(), semantic)

    async def offer(
        self, prompt: str, file: str | PurePath | None = None, errors: Iterable[str] = ()
    ) -> list[Match]:
        """The few skills that fit the request, the open file's path or its errors. Often none."""
        place = " ".join(PurePath(file).parts[-3:]) if file else ""
        history = await self._usage.history()
        semantic = await self._semantic(False) if self._semantic and prompt.strip() else None
        errors = list(dict.fromkeys(errors))[:3]
        return await asyncio.to_thread(self._offer, prompt, place, errors, history, semantic)

    async def related(self, prompt: str) -> list[Match]:
        """Skills of this workspace that may fit a request, if the code that it concerns bears that out.

        Tasks of one kind often share only their verb: "Add argmin" has no telling word of "Add a function".
        """
        return await asyncio.to_thread(self._related, prompt, await self._usage.history())

    async def offerable(self, skills: list[Skill]) -> list[Skill]:
        """Keep the skills that may be named unasked, the most valuable first."""
        skills = [skill for skill in skills if _may_be_offered(skill, Query.of())]
        ranked = await asyncio.to_thread(self._by_value, skills, await self._usage.history())
        return [skill for skill, _ in ranked]

    async def index(self) -> str:
        return await asyncio.to_thread(self._index, await self._usage.history())

    def _find(
        self, text: str, limit: int, history: History, semantic: "SemanticSkills | None"
    ) -> list[Match]:
        if not (skills := self._library.skills()):
            return []
        query = Query.of((text, 1))
        found = self._search(skills, query)
        if semantic:
            found = semantic.rescore(text, skills, found)
        found = nlargest(limit + _SHORTLIST, found, key=lambda pair: pair[1].score)
        return self._stale_lower(self._ranked(found, query, history), limit)[:limit]

    def _offer(
        self, prompt: str, place: str, errors: list[str], history: History, semantic: "SemanticSkills | None"
    ) -> list[Match]:
        if not (skills := self._library.skills()) or Query.of((prompt, 1)).is_small_talk:
            return []
        # Each error is asked for by itself, or a long one would drown a short request.
        queries = [Query.of((prompt, 1), (place, 0.6)), *(Query.of((error[:300], 1)) for error in errors)]
        lists = []
        for query in queries:
            found = self._search(skills, query)
            if semantic and query is queries[0]:
                found = semantic.rescore(prompt, skills, found)
            good = [pair for pair in found if pair[1].fit >= 1 and _may_be_offered(pair[0], query)]
            ranked = self._ranked(nlargest(_SHORTLIST, good, key=lambda pair: pair[1].score), query, history)
            shown = self._stale_lower([m for m in ranked if not m.standing.is_withheld], _MOST_OFFERED)
            lists.append([match for match in shown[:_MOST_OFFERED] if match.score >= shown[0].score / 2])
        offered: list[Match] = []
        matches = {match.skill.name: match for best in reversed(lists) for match in best}
        # Scores for different queries cannot be compared, so reciprocal ranks stand in for them.
        ranks = ({m.skill.name: 1 / (10 + rank) for rank, m in enumerate(best)} for best in lists)
        for name in list(fuse(*ranks))[:_MOST_OFFERED]:
            if _size(render_offer([*offered, matches[name]])) <= OFFER_BYTES:
                offered.append(matches[name])
        return offered

    def _related(self, prompt: str, history: History) -> list[Match]:
        skills, query = self._library.last_seen, Query.of((prompt, 1))
        if not any(skill.scope == "workspace" for skill in skills):
            return []
        verb = next(iter(query.weights), "")
        found = [
            (skill, bm25)
            for skill, bm25 in self._search(skills, query)
            if skill.scope == "workspace" and _may_be_offered(skill, query)
            if bm25.fit >= _RELATED
            or any(term == verb and place != "text" for _, term, place in bm25.reasons)
        ]
        ranked = self._ranked(nlargest(_MOST_RELATED, found, key=lambda pair: pair[1].fit), query, history)
        return [
            match for match in ranked if not match.standing.is_withheld and match.standing.state != "demoted"
        ]

    def _search(self, skills: list[Skill], query: Query) -> list[tuple[Skill, Bm25]]:
        with self._lock:
            terms = self._terms = self._terms or TermIndex(self._library.places.private)
            terms.update(skills)
            return [(terms.documents[n].skill, found) for n, found in score_skills(terms, query).items()]

    def _ranked(self, found: list[tuple[Skill, Bm25]], query: Query, history: History) -> list[Match]:
        standings = self._standings([skill for skill, _ in found], history)
        matches = (
            Match(skill, bm25.score * now.weight, _why(bm25, query), now, fit=bm25.fit)
            for (skill, bm25), now in zip(found, standings, strict=True)
        )
        return sorted(matches, key=lambda match: (-match.score, match.skill.name))

    def _stale_lower(self, matches: list[Match], wanted: int) -> list[Match]:
        """Only the skills that make the first `wanted` are checked against the code."""
        checked: set[str] = set()
        while due := [match.skill for match in matches[:wanted] if match.skill.name not in checked]:
            checked.update(skill.name for skill in due)
            stale = self._library.stale(due)
            matches = [
                m._replace(score=m.score * _STALE_WEIGHT, warning=stale[m.skill.name])
                if m.skill.name in stale
                else m
                for m in matches
            ]
            matches.sort(key=lambda match: (-match.score, match.skill.name))
        return matches

    def _standings(self, skills: list[Skill], history: History) -> list[Standing]:
        trials = {
            name: trial.verdict for name, trial in read_results(self._library.places.store, skills).items()
        }
        return [standing(skill, history, trials.get(skill.name, "")) for skill in skills]

    def _by_value(self, skills: list[Skill], history: History) -> list[tuple[Skill, Standing]]:
        pairs = zip(skills, self._standings(skills, history), strict=True)
        return sorted((pair for pair in pairs if not pair[1].is_withheld), key=lambda pair: -_value(*pair))

    def _index(self, history: History) -> str:
        skills = [skill for skill in self._library.skills() if _may_be_offered(skill, Query.of())]
        lines, room = [], INDEX_BYTES - _size(f"{_INDEX_HEAD}\n{_more(len(skills))}")
        for skill, now in self._by_value(skills, history):
            line = _line(skill, now.state)
            if now.state != "demoted" and _size(line) < room:
                lines.append(line)
                room -= _size(line) + 1
        if left_out := len(skills) - len(lines):
            lines.append(_more(left_out))
        return "\n".join([_INDEX_HEAD, *lines]) if skills else ""


def render_offer(matches: Sequence[Match]) -> str:
    """Write an offer for the model, within `OFFER_BYTES`. A description is whole or absent."""
    lines = [_line(match.skill, match.standing.state) for match in matches]
    lines += [match.warning for match in matches if match.warning]
    for index in reversed(range(len(matches))):
        if _size("\n".join([_OFFER_HEAD, *lines])) > OFFER_BYTES:
            lines[index] = f"- {matches[index].skill.name}{_NOTES.get(matches[index].standing.state, '')}"
    return "\n".join([_OFFER_HEAD, *lines]) if lines else ""


def _may_be_offered(skill: Skill, query: Query) -> bool:
    """A bundled skill waits for a request with one of its trigger words."""
    if skill.scope == "bundled":
        return not query.weights.keys().isdisjoint(terms(skill.metadata.get("triggers", "")))
    return not skill.user_only


def _value(skill: Skill, now: Standing) -> float:
    """What was pinned, proved useful or learned here comes before what merely lies around."""
    origin = {"workspace": 3, "user": 2, "found": 1, "bundled": 0.5}[skill.scope]
    return 100 * skill.pinned + (origin + min(10, now.counts.successes + now.counts.loaded / 10)) * now.weight


def _why(bm25: Bm25, query: Query) -> str:
    places: dict[str, dict[str, None]] = {}
    for _, term, place in nlargest(5, bm25.reasons):
        places.setdefault(place, {})[one_line(query.spellings[term], 40)] = None
    return "; ".join(f"{', '.join(found)} in its {place}" for place, found in places.items()) or "by meaning"


def _line(skill: Skill, state: str) -> str:
    return f"- {skill.name}{_NOTES.get(state, '')}: {skill.description}"


def _more(number: int) -> str:
    return f"{counted(number, 'more skill')} can be found with skill_view(query)."


def _size(text: str) -> int:
    return len(text.encode())
