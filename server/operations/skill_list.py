"""Listing and finding skills."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from ..app.app import App
from ..app.healing import heal_stores
from ..core.errors import NightdeskError
from ..core.shape import Shape
from ..core.text import encodable, one_line
from ..guard.scanner import GuardFinding
from ..skills import layout, lifecycle
from ..skills.format import Owner, Scope, Skill
from ..skills.library import Library
from ..skills.problems import SkillProblem, shown_line
from ..skills.trial_results import TrialSummary, read_results
from ..skills.usage import History
from .looking import LookParams, heal_unless_passive


class SkillListParams(LookParams):
    all: bool = False
    """Also the memory files, the archived skills, and those that are blocked or broken."""


class ListedFinding(Shape):
    path: str
    line: int
    message: str
    text: str
    """The line itself, with secrets masked. It is for a person, never for a model."""


class ListedSkill(Shape):
    name: str
    description: str
    path: str
    scope: Scope
    kind: Literal["skill", "memory"] = "skill"
    owner: Owner = "user"
    pinned: bool = False
    verdict: str = "safe"
    state: lifecycle.State | Literal["archived", "held", "blocked", "broken"] = "active"
    offered: int = 0
    loaded: int = 0
    successes: int = 0
    failures: int = 0
    idle_days: int = 0
    trial: TrialSummary | None = None
    user_only: bool = False
    folder: str = ""
    """The folder of the checkout in which it was learned; empty for its top."""
    error: str = ""
    """Why the skill, or an entry of the memory, is not loaded."""
    line: int = 0
    """Where `error` points."""
    findings: tuple[ListedFinding, ...] = ()
    """What the guard holds or blocks. `skills.allow` takes `path`."""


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
    await heal_stores(app.library)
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
    await heal_unless_passive(app, params)
    skills = await asyncio.to_thread(app.library.skills)
    problems = await asyncio.to_thread(app.library.problems)
    for problem in () if params.passive else problems:
        app.emit(problem.notice())
    listed = await asyncio.to_thread(_with_records, skills, await app.skill_usage.history(), app.places.store)
    if params.all:
        listed += await asyncio.to_thread(_memories_and_archive, app.library)
    shown = [problem for problem in problems if params.all or problem.verdict == "held"]
    return await asyncio.to_thread(_with_problems, listed, shown)


def _with_problems(listed: list[ListedSkill], problems: list[SkillProblem]) -> list[ListedSkill]:
    """A memory is one row, however many of its entries are left out."""
    rows = {row.path: row for row in listed}
    for problem in problems:
        path = encodable(str(problem.path))
        row = rows.setdefault(
            path, ListedSkill(name=problem.name, description="", path=path, scope=problem.scope)
        )
        row.findings += tuple(_listed_finding(problem, found) for found in problem.findings)
        if not row.error:
            row.error, row.line, row.verdict = (
                encodable(problem.message),
                problem.line,
                problem.verdict or "safe",
            )
            row.kind = "memory" if problem.is_memory else "skill"
            row.state = "broken" if not problem.findings else "held" if row.verdict == "held" else "blocked"
    return list(rows.values())


def _listed_finding(problem: SkillProblem, found: GuardFinding) -> ListedFinding:
    file = problem.place / found.file if problem.place.is_dir() else problem.place
    text = ""
    # A finding of the structure may be a link that must not be followed.
    if found.category != "structure":
        with suppress(OSError):
            text = shown_line(file.read_bytes(), found.line)
    return ListedFinding(path=encodable(str(file)), line=found.line, message=found.message, text=text)


def _folder_of(skill: Skill, store: Path) -> str:
    with suppress(NightdeskError, OSError):
        file = layout.inside(store, layout.marker(skill.name, "folder"))
        if skill.scope == "workspace" and file.is_file():
            with file.open(errors="replace", encoding="utf-8") as opened:
                return one_line(opened.read(300), 300)
    return ""


def _listed(skill: Skill) -> ListedSkill:
    return ListedSkill(
        name=skill.name,
        description=skill.description,
        path=encodable(str(skill.path)),
        scope=skill.scope,
        owner=skill.owner,
        pinned=skill.pinned,
        verdict=skill.verdict,
        user_only=skill.user_only,
    )


def _with_records(skills: list[Skill], history: History, store: Path) -> list[ListedSkill]:
    trials, listed = read_results(store, skills), []
    for skill in skills:
        trial = trials.get(skill.name)
        counts = (now := lifecycle.standing(skill, history, trial.verdict if trial else "")).counts
        record = replace(_listed(skill), state=now.state, idle_days=now.idle_days, trial=trial)
        record.offered, record.loaded = counts.offered, counts.loaded
        record.successes, record.failures = counts.successes, counts.failures
        record.folder = _folder_of(skill, store)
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
