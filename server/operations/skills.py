"""Seeing what was learned, and overruling it."""

import asyncio
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from ..app.app import App
from ..core.errors import NightdeskError
from ..core.events import Notice
from ..core.shape import Shape
from ..core.text import encodable
from ..skills import layout, lifecycle
from ..skills.format import Owner, Scope, Skill
from ..skills.library import Library
from ..skills.store import Committed, Provenance, actions, edits
from ..skills.trial_results import TrialSummary, verdicts
from ..skills.usage import History
from .skill_history import SkillTargetParams, find_change, find_proposal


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


class SkillRevertParams(SkillTargetParams):
    reason: str = ""


class SkillPinParams(Shape):
    name: str
    pinned: bool = True


class SkillRestoreParams(Shape):
    name: str = ""
    """An archived skill; empty for a store that was deleted."""


class SkillOutcome(Shape):
    message: str
    commit: str = ""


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


async def revert(app: App, params: SkillRevertParams) -> SkillOutcome:
    store, commit = await asyncio.to_thread(find_change, app.library, params.target)
    return _announce(app, await asyncio.to_thread(actions.revert, store, commit, params.reason))


async def pin(app: App, params: SkillPinParams) -> SkillOutcome:
    store, name = await asyncio.to_thread(app.library.locate, params.name)
    word = "pinned" if params.pinned else "unpinned"
    done = await asyncio.to_thread(
        store.change,
        Provenance("user", word),
        lambda draft: edits.set_marker(draft, name, "pinned", params.pinned),
    )
    return _announce(app, done, f"{name} is {word} already.")


async def restore(app: App, params: SkillRestoreParams) -> SkillOutcome:
    if params.name:
        skill = await asyncio.to_thread(app.library.get, params.name)
        if skill and lifecycle.standing(skill, await app.skill_usage.history()).state in ("hidden", "stale"):
            await app.skill_usage.revive(skill.name)
            return SkillOutcome(message=f"{skill.name} is in use again.")
        done = await asyncio.to_thread(actions.restore_skill, app.library.stores(), params.name)
        await app.skill_usage.revive(params.name)
        return _announce(app, done)
    restored = [s for s in app.library.stores() if await asyncio.to_thread(actions.restore_store, s)]
    if not restored:
        raise NightdeskError(
            "No deleted store is known here. To bring back an archived skill, give its name."
        )
    return SkillOutcome(message=f"Restored {' and '.join(encodable(str(store.root)) for store in restored)}.")


async def accept(app: App, params: SkillTargetParams) -> SkillOutcome:
    store, proposal = await asyncio.to_thread(find_proposal, app.library, params.target)
    done = await asyncio.to_thread(actions.accept, store, proposal)
    return _announce(app, done, "That change is there already.")


async def reject(app: App, params: SkillTargetParams) -> SkillOutcome:
    store, proposal = await asyncio.to_thread(find_proposal, app.library, params.target)
    await asyncio.to_thread(actions.reject, store, proposal)
    return SkillOutcome(message=f"Rejected {proposal.subject}")


def _announce(app: App, done: Committed | None, otherwise: str = "Nothing was changed.") -> SkillOutcome:
    if not done:
        return SkillOutcome(message=otherwise)
    name = next(filter(None, map(layout.name_of, done.changes)), "")
    app.emit(done.event(encodable(name), "user"))
    return SkillOutcome(message=f"{done.commit[:8]} {done.subject}", commit=done.commit)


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
    trials, listed = verdicts(store, skills), []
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
