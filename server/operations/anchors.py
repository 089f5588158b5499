"""Finding the references that the code has left behind, and mending them."""

import asyncio
from pathlib import Path
from typing import Literal

from ..app.app import App
from ..app.healing import heal_stores
from ..core.errors import NightdeskError
from ..core.shape import Shape
from ..core.text import encodable, one_line
from ..skills.anchors import Finding, fixing
from ..skills.layout import MEMORY_FILES
from ..skills.library import Library
from ..skills.store import Committed, Draft, Provenance


class CheckSkillsParams(Shape):
    skill: str = ""
    """A skill or `MEMORY.md`; empty for all."""


class StaleReference(Shape):
    skill: str
    line: int
    """From 1."""
    reference: str
    kind: Literal["", "path", "symbol", "command"]
    path: str
    """Of the SKILL.md or MEMORY.md."""
    message: str
    replacement: str
    """What `skills.fix` would write; empty if it cannot be told."""


class FixSkillsParams(CheckSkillsParams):
    reference: str = ""
    """Empty for all."""
    keep: bool = False
    """The text is meant as it stands: stop tracking the reference."""


class FixedSkills(Shape):
    message: str
    commits: list[str]


async def check(app: App, params: CheckSkillsParams) -> list[StaleReference]:
    await heal_stores(app.library)

    def read() -> list[StaleReference]:
        broken = {(f.page.name, f.mention.line, f.anchor.reference): f for f in _broken(app.library, params)}
        return [
            StaleReference(
                skill=found.page.name,
                line=found.mention.line,
                reference=found.anchor.reference,
                kind=found.anchor.kind,
                path=encodable(str(found.page.path)),
                message=found.message,
                replacement=edit.text if (edit := app.library.anchors.edit_for(found)) else "",
            )
            for found in broken.values()
        ]

    return await asyncio.to_thread(read)


async def fix(app: App, params: FixSkillsParams) -> FixedSkills:
    """One commit for each skill."""
    if params.keep and not params.skill:
        raise NightdeskError("Name the skill whose text is to be kept.")
    pages: dict[Path, list[Finding]] = {}
    for found in await asyncio.to_thread(_broken, app.library, params):
        if params.reference.removesuffix("()") in ("", found.anchor.reference):
            pages.setdefault(found.page.path, []).append(found)
    if params.reference and not pages:
        raise NightdeskError(f"{one_line(params.reference)!r} is not stale. See `nightdesk skills check`.")
    lines, commits = [], []
    for path, broken in pages.items():
        name = broken[0].page.name
        try:
            if (buffer := await app.frontend.buffer(path)) and buffer.unsaved:
                raise NightdeskError(f"{name} has unsaved changes. Save it first.")
            done = await asyncio.to_thread(_commit, app.library, broken, params.keep)
        except NightdeskError as error:
            if params.skill:
                raise
            lines.append(str(error))
            continue
        if done:
            app.emit(done.event(name, "user"))
            lines.append(f"{done.commit[:8]} {done.subject}")
            commits.append(done.commit)
    return FixedSkills(message="\n".join(lines) or "Nothing is stale.", commits=commits)


def _broken(library: Library, params: CheckSkillsParams) -> list[Finding]:
    if not params.skill:
        return library.anchors.audit(library.skills())
    skills = [] if params.skill == MEMORY_FILES["workspace"] else [library.require(params.skill)]
    name = skills[0].name if skills else params.skill
    return [found for found in library.anchors.audit(skills) if found.page.name == name]


def _commit(library: Library, broken: list[Finding], keep: bool) -> Committed | None:
    page, store = broken[0].page, library.store
    if not page.path.is_relative_to(store.root):
        raise NightdeskError(f"{page.name} lies outside the store, so edit {page.path} yourself.")
    file = page.path.relative_to(store.root).as_posix()
    edits = [(found, edit) for found in broken if (edit := library.anchors.edit_for(found))]
    if keep:
        references = list(dict.fromkeys(found.anchor.reference for found in broken))
        reason = f"keep the mention of {', '.join(references)} as it is"
    elif edits:
        reason = "; ".join(dict.fromkeys(found.message for found, _ in edits))
    else:
        raise NightdeskError(f"{page.name} needs an edit by hand or a review: {broken[0].message}.")

    def change(draft: Draft) -> None:
        if keep:
            fixing.release(draft, file, references)
        else:
            fixing.apply(draft, file, page.text, [edit for _, edit in edits])

    return store.change(Provenance("user", reason), change)
