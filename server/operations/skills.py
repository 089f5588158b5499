"""Overruling what was learned: revert, pin, restore, and answers to proposals."""

import asyncio

from ..app.app import App
from ..core.errors import NightdeskError
from ..core.shape import Shape
from ..core.text import encodable
from ..skills import layout, lifecycle
from ..skills.store import Committed, Provenance, actions, edits
from .skill_history import SkillTargetParams, find_change, find_proposal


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
