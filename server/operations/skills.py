"""Overruling what was learned: revert, pin, archive, restore, erase, and answers to proposals."""

import asyncio

from ..app.app import App
from ..app.healing import heal_stores
from ..core.errors import NightdeskError
from ..core.shape import Shape
from ..core.text import encodable
from ..skills import health, layout, lifecycle
from ..skills.library import Library
from ..skills.store import Committed, Provenance, Store, actions, edits
from .consent import require_yes
from .skill_history import SkillTargetParams, find_change, find_proposal


class SkillRevertParams(SkillTargetParams):
    reason: str = ""


class SkillPinParams(Shape):
    name: str
    pinned: bool = True


class SkillRestoreParams(Shape):
    name: str = ""
    """An archived skill; empty for a store that was deleted."""


class SkillArchiveParams(Shape):
    name: str


class StoreEraseParams(Shape):
    user: bool = False
    """The store for every workspace, in place of this workspace's."""


class SkillOutcome(Shape):
    message: str
    commit: str = ""


async def revert(app: App, params: SkillRevertParams) -> SkillOutcome:
    await heal_stores(app.library)
    store, commit = await asyncio.to_thread(find_change, app.library, params.target)
    return _announce(app, await asyncio.to_thread(actions.revert, store, commit, params.reason))


async def pin(app: App, params: SkillPinParams) -> SkillOutcome:
    await heal_stores(app.library)
    store, name = await asyncio.to_thread(app.library.locate, params.name)
    word = "pinned" if params.pinned else "unpinned"
    done = await asyncio.to_thread(
        store.change,
        Provenance("user", word),
        lambda draft: edits.set_marker(draft, name, "pinned", params.pinned),
    )
    return _announce(app, done, f"{name} is {word} already.")


async def archive(app: App, params: SkillArchiveParams) -> SkillOutcome:
    await heal_stores(app.library)
    store, name = await asyncio.to_thread(_locate_even_if_left_out, app.library, params.name)
    provenance = Provenance("user", "archived")
    return _announce(app, await asyncio.to_thread(store.change, provenance, lambda d: edits.archive(d, name)))


async def erase(app: App, params: StoreEraseParams) -> SkillOutcome:
    store = app.library.store_for("user" if params.user else "workspace")
    root = encodable(str(store.root))
    if not await asyncio.to_thread(lambda: store.root.exists() or store.mirror.holds_anything()):
        return SkillOutcome(message=f"There is no store at {root}.")
    detail = "Its skills, memory, history and proposals go, and so does its copy. This cannot be undone."
    await require_yes(app, f"Erase {root} for good?", detail=detail, otherwise="Nothing was erased.")
    await asyncio.to_thread(health.erase, store)
    return SkillOutcome(message=f"Erased {root}.")


async def restore(app: App, params: SkillRestoreParams) -> SkillOutcome:
    missing = await asyncio.to_thread(_deleted, app.library)
    await heal_stores(app.library)
    if params.name:
        skill = await asyncio.to_thread(app.library.get, params.name)
        if skill and lifecycle.standing(skill, await app.skill_usage.history()).state in ("hidden", "stale"):
            await app.skill_usage.revive(skill.name)
            return SkillOutcome(message=f"{skill.name} is in use again.")
        done = await asyncio.to_thread(actions.restore_skill, app.library.stores(), params.name)
        await app.skill_usage.revive(params.name)
        return _announce(app, done)
    restored = [
        s for s in app.library.stores() if await asyncio.to_thread(actions.restore_store, s) or s in missing
    ]
    if not restored:
        raise NightdeskError(
            "No deleted store is known here. To bring back an archived skill, give its name."
        )
    return SkillOutcome(message=f"Restored {' and '.join(encodable(str(store.root)) for store in restored)}.")


async def accept(app: App, params: SkillTargetParams) -> SkillOutcome:
    await heal_stores(app.library)
    store, proposal = await asyncio.to_thread(find_proposal, app.library, params.target)
    done = await asyncio.to_thread(actions.accept, store, proposal)
    return _announce(app, done, "That change is there already.")


async def reject(app: App, params: SkillTargetParams) -> SkillOutcome:
    await heal_stores(app.library)
    store, proposal = await asyncio.to_thread(find_proposal, app.library, params.target)
    await asyncio.to_thread(actions.reject, store, proposal)
    return SkillOutcome(message=f"Rejected {proposal.subject}")


def _locate_even_if_left_out(library: Library, name: str) -> tuple[Store, str]:
    for problem in () if library.get(name) else library.problems():
        for store in library.stores():
            if problem.name == name and problem.place.is_relative_to(skills := store.root / layout.SKILLS):
                return store, problem.place.relative_to(skills).as_posix()
    return library.locate(name)


def _deleted(library: Library) -> list[Store]:
    return [store for store in library.stores() if store.mirror.exists() and not store.repository.exists()]


def _announce(app: App, done: Committed | None, otherwise: str = "Nothing was changed.") -> SkillOutcome:
    if not done:
        return SkillOutcome(message=otherwise)
    name = next(filter(None, map(layout.name_of, done.changes)), "")
    app.emit(done.event(encodable(name), "user"))
    return SkillOutcome(message=f"{done.commit[:8]} {done.subject}", commit=done.commit)
