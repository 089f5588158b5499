"""Sharing what was learned: with a team, and with the user's other workspaces."""

import asyncio
from functools import partial

from msgspec import field

from ..app.app import App
from ..app.healing import heal_stores
from ..core.errors import NightdeskError, Remedy
from ..core.events import Notice, Progress
from ..core.locks import exclusively
from ..core.shape import Shape
from ..core.text import counted, encodable
from ..skills import memory
from ..skills.hub import plans
from ..skills.layout import MEMORY_FILES, name_of
from ..skills.store import Commit
from ..skills.sync import Pulled, Sync
from ..skills.sync.merge import SUBJECT
from .consent import require_yes
from .hub import HubResult, complete_remedy, settle, summed_up

_ATTEMPTS = 5


class TeamSyncParams(Shape):
    remote: str = ""
    """A remote of the project, a git URL or a path; empty for origin."""
    branch: str = "nightdesk"
    squash: bool = False
    """Send the present state as one commit, in place of the commits that the remote lacks."""
    allow: list[str] = field(default_factory=list)
    """The ids of findings that are no secrets."""


class SyncedCommit(Shape):
    commit: str
    subject: str


class SyncConflict(Shape):
    name: str
    proposal: str
    """Holds our version; the team's is in use."""


class TeamSyncResult(Shape):
    message: str
    remote: str
    pulled: list[SyncedCommit] = field(default_factory=list)
    pushed: list[SyncedCommit] = field(default_factory=list)
    conflicts: list[SyncConflict] = field(default_factory=list)


class SkillPromoteParams(Shape):
    name: str


async def sync(app: App, params: TeamSyncParams) -> TeamSyncResult:
    await heal_stores(app.library)
    try:
        return await _sync(app, params)
    except NightdeskError as error:
        error.remedy = complete_remedy(error.remedy, "skills.sync", params)
        raise


async def _sync(app: App, params: TeamSyncParams) -> TeamSyncResult:
    await asyncio.to_thread(app.places.create_private)
    async with exclusively(
        app.places.store_private / "sync.lock", busy="Another sync of this workspace is under way."
    ):
        team = await asyncio.to_thread(Sync, app.library, params.remote, params.branch)
        result, approved = TeamSyncResult(message="", remote=str(team.remote)), set[str]()
        app.emit(Progress(operation="skills.sync", message=f"Syncing with {team.remote}"))
        await asyncio.to_thread(team.fetch)
        for _ in range(_ATTEMPTS):
            await _report(app, result, await asyncio.to_thread(team.pull))
            if params.squash:
                await asyncio.to_thread(team.squash)
            if not (parcel := await asyncio.to_thread(team.preview_push, params.allow)):
                break
            # After a lost race, the same commits and our merge with the winner's need no second yes.
            new = [commit for commit in parcel.commits if commit.id not in approved]
            if not approved or any(commit.subject != SUBJECT for commit in new):
                title = f"Push {counted(len(parcel.commits), 'commit')} to {team.remote}?"
                pulled = f"Pulled {counted(len(result.pulled), 'commit')}. " if result.pulled else ""
                await require_yes(app, title, detail=parcel.preview, otherwise=f"{pulled}Nothing was pushed.")
            approved |= {commit.id for commit in new}
            if await asyncio.to_thread(team.push):
                result.pushed = _listed(parcel.commits)
                break
        else:
            raise NightdeskError(f"Nothing was pushed: {team.remote} keeps moving. Try again in a moment.")
    moved = f"pulled {counted(len(result.pulled), 'commit')}, pushed {len(result.pushed):,}"
    result.message = f"In step with {team.remote}: {moved}." if team.head else "There is nothing to sync yet."
    return result


async def promote(app: App, params: SkillPromoteParams) -> HubResult:
    plan = partial(plans.promote, app.library, params.name)
    return summed_up([await settle(app, params.name, plan, "Keep a copy of", "promoted")])


async def _report(app: App, result: TeamSyncResult, pulled: Pulled) -> None:
    """Told at once, since a pull stays even if the push is refused."""
    result.pulled += _listed(pulled.commits)
    for proposal in pulled.conflicts:
        path, short = next(iter(proposal.changes)), proposal.commit[:8]
        result.conflicts.append(SyncConflict(name=(name := name_of(path) or path), proposal=proposal.commit))
        advice = (
            f"Conflict in {name}: the team's version is in use, and yours is kept as a proposal. "
            f"`nightdesk skills diff {short}` shows it; `accept` takes it and `reject` drops it."
        )
        remedy = Remedy(
            title="Show Yours", command="showChange", argument={"commit": proposal.commit, "proposal": True}
        )
        app.emit(Notice(message=advice, remedy=remedy))
    for problem in await asyncio.to_thread(app.library.untold_refusals):
        app.emit(problem.notice())
    file = await asyncio.to_thread(app.library.store.worktree.read, MEMORY_FILES["workspace"])
    if pulled.commits and file and memory.size(file.text) > memory.LIMITS["workspace"]:
        app.emit(
            Notice(message="MEMORY.md is over its limit now, so its last entries go unused. Shorten it.")
        )


def _listed(commits: list[Commit]) -> list[SyncedCommit]:
    return [SyncedCommit(commit=commit.id, subject=encodable(commit.subject)) for commit in commits]
