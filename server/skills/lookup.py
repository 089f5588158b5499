"""Finds the skills that apply to a file, or that quote an error."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from ..core.errors import NightdeskError
from .format import Skill
from .library import Library
from .quoted_errors import comparable, quoted_errors

if TYPE_CHECKING:
    from .anchors import Catalog

log = logging.getLogger(__name__)

_INDEX_WARNINGS = 3


class SkillLookup:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._indexed: list[Skill] | None = None
        self._indexing = asyncio.Lock()
        self._by_name: dict[str, Skill] = {}
        self._catalog: Catalog | None = None
        self._errors: tuple[list[Skill], list[tuple[str, Skill]]] = ([], [])

    def survey(self, *, check: bool) -> "Catalog":
        """Build the catalog of anchors. Blocks. Without `check`, the last findings stand."""
        skills, anchors = self._library.skills(), self._library.anchors
        catalog = anchors.catalog(anchors.pages(skills, memory=True), check=check)
        self._by_name = {skill.name: skill for skill in skills}
        self._catalog, self._indexed = catalog, skills
        return catalog

    def index_warnings(self, index: str) -> list[str]:
        """Warnings for the descriptions in a skill index that name code which is gone. Blocks."""
        local = (skill for skill in self._library.last_seen if skill.scope in ("workspace", "found"))
        if not (listed := [skill for skill in local if skill.description in index]):
            return []
        from .anchors.mentions import mentions_in

        naming = [skill for skill in listed if mentions_in(skill.description)]
        return list(self._library.stale(naming).values())[:_INDEX_WARNINGS]

    def anchored(self, skills: list[Skill]) -> list[tuple[str, str]]:
        """The path, and the symbol if any, of what these skills name in the workspace. Blocks."""
        anchors, root = self._library.anchors, self._library.places.root
        local = [skill for skill in skills if skill.scope in ("workspace", "found")]
        places: dict[tuple[str, str], None] = {}
        with suppress(NightdeskError, OSError):
            for found in anchors.check(anchors.pages(local), search=False) if local else ():
                symbol = found.anchor.reference if found.anchor.kind == "symbol" else ""
                for path in (anchors.base / path for path in found.status.paths):
                    if (
                        found.anchor.kind != "command"
                        and not found.status.problem
                        and path.is_relative_to(root)
                    ):
                        places[path.relative_to(root).as_posix(), symbol] = None
        return list(places)

    async def about_file(self, file: str, is_main: Callable[[str], bool]) -> list[Skill]:
        """Tests and docs go with most changes, so they count only for a skill that names no other file."""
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
        if not (catalog := self._catalog):
            return []
        names = list({found.page.name: None for found in catalog.about_file(file)})
        if names and not is_main(catalog.relative(file)):
            names = [name for name in names if not any(map(is_main, catalog.named_files[name]))]
        return [self._by_name[name] for name in names if name in self._by_name]

    async def about_failure(self, command: str, output: str) -> list[Skill]:
        def find() -> list[Skill]:
            if (skills := self._library.last_seen) is not self._errors[0]:
                texts = ((f"{skill.description}\n{skill.body}", skill) for skill in skills)
                self._errors = skills, [(quote, s) for text, s in texts for quote in quoted_errors(text)]
            typed, printed = comparable(command), comparable(output)
            quoting = (skill for quote, skill in self._errors[1] if quote in printed and quote not in typed)
            return list({skill.name: skill for skill in quoting}.values())

        return await asyncio.to_thread(find)
