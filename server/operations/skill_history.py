"""The history of what was learned: commits and proposals."""

import asyncio
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from ..app.app import App
from ..app.healing import heal_stores
from ..core.errors import NightdeskError
from ..core.shape import Shape
from ..core.text import encodable, one_line
from ..skills import layout
from ..skills.library import Library
from ..skills.store import Commit, Store, actions
from ..skills.store.quotes import WITHHELD
from .looking import LookParams, heal_unless_passive


class SkillLogParams(LookParams):
    name: str = ""
    """A skill, `MEMORY.md` or `USER.md`; empty for everything."""
    limit: Annotated[int, Meta(ge=1, le=1_000_000)] = 20


class SkillLogEntry(Shape):
    commit: str
    scope: Literal["workspace", "user"]
    names: list[str]
    subject: str
    reason: str
    origin: str
    date: str
    """ISO 8601."""
    model: str
    session_id: str
    message_id: int
    quote: str
    """Empty where the change was learned on another machine."""
    reverted: bool
    agent: str = ""
    """The other agent whose session it was learned from."""
    source_commits: tuple[str, ...] = ()
    """The commits of the workspace that it was learned from."""
    checked: tuple[str, ...] = ()
    """What code verified about it."""
    doubts: tuple[str, ...] = ()
    """Why it is only a proposal."""


class SkillTargetParams(Shape):
    target: str
    """The id of a commit or proposal, or the name of a skill or memory file for its latest one."""


class SkillFileChange(Shape):
    path: str
    """Relative to the store."""
    before: str | None
    after: str | None


class SkillDiff(Shape):
    entry: SkillLogEntry
    diff: str
    files: list[SkillFileChange]


async def log(app: App, params: SkillLogParams) -> list[SkillLogEntry]:
    def read() -> list[SkillLogEntry]:
        name = _folder_name(app.library, params.name)
        entries = _entries(app.library, lambda store: actions.log(store, name, params.limit))
        if name and not entries and name not in layout.MEMORY_FILES.values():
            app.library.require(name)
        return entries[: params.limit]

    await heal_unless_passive(app, params)
    return await asyncio.to_thread(read)


async def proposals(app: App, params: LookParams) -> list[SkillLogEntry]:
    await heal_unless_passive(app, params)
    return await asyncio.to_thread(_entries, app.library, actions.proposals)


async def diff(app: App, params: SkillTargetParams) -> SkillDiff:
    def read() -> SkillDiff:
        store, commit = find_change(app.library, params.target)
        options = ("-p", "-M", "--root", "--no-commit-id", "--diff-merges=first-parent", "--no-textconv")
        changes = store.repository.changes(commit.id)
        shown = [path for path in changes if path != layout.VERSION_FILE]
        shown = [path for path in shown if not path.startswith(f"{layout.STATE}/")] or shown
        only = sorted({path.partition("/")[0] for path in shown})
        return SkillDiff(
            entry=_entry(store, commit, store.rejected_lessons.reverted(store.head())),
            diff=store.repository.run("diff-tree", *options, commit.id, "--", *only).decode(errors="replace"),
            files=[
                SkillFileChange(path=encodable(path), before=before, after=after)
                for path in shown
                for before, after in [[encodable(file.text) if file else None for file in changes[path]]]
            ],
        )

    await heal_stores(app.library)
    return await asyncio.to_thread(read)


def find_change(library: Library, target: str) -> tuple[Store, Commit]:
    name = _folder_name(library, target)
    ways = [(actions.find_commit, target), (actions.latest_change, name)]
    # A skill called `cafe` must not be taken for the commit that begins so.
    for find, wanted in ways[1:] if library.get(target) else ways:
        for store in library.stores():
            if wanted and (commit := find(store, wanted)):
                return store, commit
    raise NightdeskError(
        f"{one_line(target)!r} is neither a commit nor a skill with a change that still stands. "
        "See `nightdesk skills log`."
    )


def find_proposal(library: Library, target: str) -> tuple[Store, Commit]:
    found = [
        (store, proposal)
        for store in library.stores()
        for proposal in actions.proposals(store)
        if target in proposal.names or (len(target) >= 4 and proposal.id.startswith(target.lower()))
    ]
    if len(found) != 1:
        raise NightdeskError(
            f"{one_line(target)!r} matches {len(found)} proposals. See `nightdesk skills proposals`."
        )
    return found[0]


def _entries(library: Library, read: Callable[[Store], list[Commit]]) -> list[SkillLogEntry]:
    entries = []
    for store in library.stores():
        if commits := read(store):
            undone = store.rejected_lessons.reverted(store.head())
            entries += [_entry(store, commit, undone) for commit in commits]
    return sorted(entries, key=lambda entry: datetime.fromisoformat(entry.date), reverse=True)


def _entry(store: Store, commit: Commit, undone: list[str]) -> SkillLogEntry:
    source, quote = commit.provenance, store.quotes.of(commit.id)
    return SkillLogEntry(
        commit=commit.id,
        scope=store.scope,
        names=commit.names,
        subject=commit.subject,
        reason=source.reason.replace(WITHHELD, quote or WITHHELD),
        origin=source.origin,
        date=commit.date,
        model=source.model,
        session_id=source.session,
        message_id=source.evidence,
        quote=quote,
        reverted=commit.id in undone,
        agent=source.agent,
        source_commits=source.commits,
        checked=source.checked,
        doubts=source.doubts,
    )


def _folder_name(library: Library, name: str) -> str:
    skill = library.get(name) if name else None
    return skill.name if skill else name
