"""Brings lessons to where they apply, and broken ones to those who can repair them."""

import asyncio
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..core.errors import NightdeskError
from ..skills.format import Skill
from . import App

if TYPE_CHECKING:
    from ..agent.tool import Tool
    from ..skills.anchors import Catalog, Finding

log = logging.getLogger(__name__)

_PAGES_PER_REVIEW, _REFERENCES_PER_PAGE = 3, 8
_INDEX_WARNINGS = 3
_REPAIRS = (
    "These mention code that is gone. Read each and patch it so that it is true again, without the old name; "
    "archive a skill only if its whole subject is gone. As evidence, quote the line below. It counts for "
    "changing the passage that has the old name, and for nothing else."
)


class Lessons:
    def __init__(self, app: App) -> None:
        self._app, self._library = app, app.library
        self._indexed: list[Skill] | None = None
        self._indexing = asyncio.Lock()
        self._by_name: dict[str, Skill] = {}
        self._catalog: Catalog | None = None
        self._errors: tuple[list[Skill], list[tuple[str, Skill]]] = ([], [])

    def wrap(self, tools: Sequence["Tool[Any]"]) -> list["Tool[Any]"]:
        from ..agent.hints import Hints
        from ..review.repairs import accepting_repairs

        hints = Hints(self._app.places.root, self)
        return [accepting_repairs(hints.wrap(tool), self._proofs) for tool in tools]

    def survey(self, *, check: bool) -> "Catalog":
        """Blocks. Without `check`, the code is not looked at, and the last verdicts stand."""
        skills, anchors = self._library.skills(), self._library.anchors
        catalog = anchors.catalog(anchors.pages(skills, memory=True), check=check)
        self._by_name = {skill.name: skill for skill in skills}
        self._catalog, self._indexed = catalog, skills
        return catalog

    def index_warnings(self, index: str) -> list[str]:
        """Blocks. An index shows descriptions alone, so only one that names code can mislead."""
        local = (skill for skill in self._library.last_seen if skill.scope in ("workspace", "found"))
        if not (listed := [skill for skill in local if skill.description in index]):
            return []
        from ..skills.anchors.mentions import mentions_in

        naming = [skill for skill in listed if mentions_in(skill.description)]
        return list(self._library.stale(naming).values())[:_INDEX_WARNINGS]

    async def about_file(self, file: str) -> list[Skill]:
        # Each request has looked at the skill folders already.
        async with self._indexing:  # Reads run side by side, and each needs the catalog.
            if (skills := self._library.last_seen) is not self._indexed:
                self._catalog = None
                try:
                    if any(skill.scope in ("workspace", "found") for skill in skills):
                        await asyncio.to_thread(self.survey, check=False)
                except (NightdeskError, OSError) as error:
                    log.warning("The anchors are not read: %s", error)
                self._indexed = skills
        names = {found.page.name: None for found in self._catalog.about_file(file)} if self._catalog else ()
        return [self._by_name[name] for name in names if name in self._by_name]

    async def about_failure(self, command: str, output: str) -> list[Skill]:
        def find() -> list[Skill]:
            from ..skills.quoted_errors import comparable, quoted_errors

            if (skills := self._library.last_seen) is not self._errors[0]:
                texts = ((f"{skill.description}\n{skill.body}", skill) for skill in skills)
                self._errors = skills, [(quote, s) for text, s in texts for quote in quoted_errors(text)]
            typed, printed = comparable(command), comparable(output)
            quoting = (skill for quote, skill in self._errors[1] if quote in printed and quote not in typed)
            return list({skill.name: skill for skill in quoting}.values())

        return await asyncio.to_thread(find)

    async def worth_naming(self, skills: list[Skill]) -> list[Skill]:
        return await self._app.ranking.put_forward(skills)

    async def mark_harm(self, session_id: str) -> None:
        """Marks the skills of rejected and undone work at once, since the session may never go on."""
        for turn in await self._app.files.spurned(session_id):
            await self._app.skill_usage.record_harm(session_id, turn)

    async def review_notes(self) -> list[str]:
        """What the next review is to repair. A skill that the reviewer cannot change is left out."""

        def write() -> list[str]:
            stored = [skill for skill in self._library.skills() if skill.scope == "workspace"]
            self._library.anchors.note_changes(None)
            pages: dict[str, list[Finding]] = {}
            for found in self._library.anchors.broken(stored, memory=True):
                pages.setdefault(found.page.name, []).append(found)
            lines: list[list[str]] = []
            for name in self._without_proposals(list(pages)):
                if len(lines) < _PAGES_PER_REVIEW and (lasting := self._lasting(pages[name])):
                    lines.append([f"- {name}, line {f.mention.line}: {f.message}" for f in lasting])
            return ["\n".join([_REPAIRS, *(line for page in lines for line in page)])] if lines else []

        return await asyncio.to_thread(write)

    async def _proofs(self, name: str, replaced: list[str] | None) -> tuple[str, ...]:
        def prove() -> tuple[str, ...]:
            skill = self._library.get(name)
            broken = self._library.anchors.broken([skill] if skill else [], memory=not skill)
            broken = [found for found in broken if skill or found.page.name == name]
            lasting = self._lasting(_mended(broken, replaced))
            return tuple(
                text
                for f in lasting
                for text in (f.anchor.reference, f"{f.page.name}, line {f.mention.line}: {f.message}")
            )

        return await asyncio.to_thread(prove)

    def _lasting(self, broken: list["Finding"]) -> list["Finding"]:
        distinct = {found.anchor.reference: found for found in reversed(broken)}
        return self._library.anchors.lasting(list(reversed(distinct.values()))[:_REFERENCES_PER_PAGE])

    def _without_proposals(self, names: list[str]) -> list[str]:
        """A repair that waits for the user is not asked for again."""
        from ..skills.store.actions import proposals

        waiting = (
            {name for commit in proposals(self._library.store) for name in commit.names} if names else ()
        )
        return [name for name in names if name not in waiting]


def _mended(broken: list["Finding"], replaced: list[str] | None) -> list["Finding"]:
    """Those that a change is about. Each text that it replaces must touch a passage with a broken mention."""
    from ..skills.anchors.mentions import passage
    from ..skills.memory import plain

    if replaced is None:  # To archive a skill, half of what it names must be gone.
        named = {anchor.reference for found in broken[:1] for _, anchor in found.page.anchored()}
        return broken if 2 * len({found.anchor.reference for found in broken}) >= len(named) else []

    def touches(text: str, found: "Finding") -> bool:
        _, number, start, end, _ = found.mention
        line = found.page.line(number)
        around = plain(line), plain(passage(found.page.text, number))
        return line[start:end] in text or any(plain(text) in place for place in around)

    touched = [[found for found in broken if plain(text) and touches(text, found)] for text in replaced]
    return [found for group in touched for found in group] if all(touched) else []
