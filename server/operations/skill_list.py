"""Listing and finding skills."""

import asyncio
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from ..app.app import App
from ..core.events import Notice
from ..core.shape import Shape
from ..core.text import encodable
from ..skills import layout, lifecycle
from ..skills.format import Owner, Scope, Skill
from ..skills.library import Library
from ..skills.trial_results import TrialSummary, read_results
from ..skills.usage import History


class SkillListParams(Shape):
    all: bool = False
    """Also the memory files and the archived skills."""


class ListedSkill(Shape):
    name: str
    description: str
    path: str
    scope: Scope
    kind: Literal["skill", "memory"] = "skill"
    owner: Owner = "user"
    pinned: bool = False
    verdict: str = "safe"
    state: lifecycle.State | Literal["archived"] = "active"
    offered: int = 0
    loaded: int = 0
    successes: int = 0
    failures: int = 0
    idle_days: int = 0
    trial: TrialSummary | None = None


class FindSkillsParams(Shape):
    query: str
    limit: Annotated[int, Meta(ge=1)] = 5


class FoundSkill(Shape):
    name: str
    description: str
    path: str
    score: float
    why: str
    state: str


async def find(app: App, params: FindSkillsParams) -> list[FoundSkill]:
    return [
        FoundSkill(
            name=match.skill.name,
            description=match.skill.description,
            path=str(match.skill.path),
            score=round(match.score, 3),
            why=match.why,
            state=match.standing.state,
        )
        for match in await app.ranking.find(params.query, params.limit)
    ]


async def list_skills(app: App, params: SkillListParams) -> list[ListedSkill]:
    skills = await asyncio.to_thread(app.library.skills)
    for problem in await asyncio.to_thread(app.library.problems):
        app.emit(Notice(message=encodable(f"Left out: {problem}")))
    listed = await asyncio.to_thread(_with_records, skills, await app.skill_usage.history(), app.places.store)
    return listed + await asyncio.to_thread(_memories_and_archive, app.library) if params.all else listed


def _listed(skill: Skill) -> ListedSkill:
    return ListedSkill(
        name=skill.name,
        description=skill.description,
        path=encodable(str(skill.path)),
        scope=skill.scope,
        owner=skill.owner,
        pinned=skill.pinned,
        verdict=skill.verdict,
    )


def _with_records(skills: list[Skill], history: History, store: Path) -> list[ListedSkill]:
    trials, listed = read_results(store, skills), []
    for skill in skills:
        trial = trials.get(skill.name)
        counts = (now := lifecycle.standing(skill, history, trial.verdict if trial else "")).counts
        record = replace(_listed(skill), state=now.state, idle_days=now.idle_days, trial=trial)
        record.offered, record.loaded = counts.offered, counts.loaded
        record.successes, record.failures = counts.successes, counts.failures
        listed.append(record)
    return listed


def _memories_and_archive(library: Library) -> list[ListedSkill]:
    files: dict[Scope, Path] = {
        scope: root / layout.MEMORY_FILES[scope] for scope, root in library.roots.items()
    }
    memories = [
        ListedSkill(name=file.name, description="", path=encodable(str(file)), scope=scope, kind="memory")
        for scope, file in files.items()
        if file.is_file()
    ]
    return memories + [replace(_listed(skill), state="archived") for skill in library.archived()]
