"""Brings broken references to the reviewer. Each is evidence for repairing its own passage, and no more."""

import asyncio

from ..skills.anchors import Finding
from ..skills.anchors.mentions import passage
from ..skills.library import Library
from ..skills.memory import plain
from ..skills.store.actions import proposals
from .evidence import Evidence

_PAGES_PER_REVIEW, _REFERENCES_PER_PAGE = 3, 8
_REPAIRS = (
    "These mention code that is gone. Read each and patch it so that it is true again, without the old name; "
    "archive a skill only if its whole subject is gone. As evidence, quote the line below. It counts for "
    "changing the passage that has the old name, and for nothing else."
)


class Repairs:
    def __init__(self, library: Library) -> None:
        self._library = library

    async def notes(self) -> list[str]:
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

    async def evidence(self, name: str, replaced: list[str] | None) -> list[Evidence]:
        """What is broken in these texts of the named skill or memory file; None stands for all of it."""

        def find() -> list[Evidence]:
            skill = self._library.get(name)
            broken = self._library.anchors.broken([skill] if skill else [], memory=not skill)
            broken = [found for found in broken if skill or found.page.name == name]
            lasting = self._lasting(_mended(broken, replaced))
            return [
                Evidence("broken reference", text)
                for f in lasting
                for text in (f.anchor.reference, f"{f.page.name}, line {f.mention.line}: {f.message}")
            ]

        return await asyncio.to_thread(find)

    def _lasting(self, broken: list[Finding]) -> list[Finding]:
        distinct = {found.anchor.reference: found for found in reversed(broken)}
        return self._library.anchors.lasting(list(reversed(distinct.values()))[:_REFERENCES_PER_PAGE])

    def _without_proposals(self, names: list[str]) -> list[str]:
        """A repair that waits for the user is not asked for again."""
        waiting = (
            {name for commit in proposals(self._library.store) for name in commit.names} if names else ()
        )
        return [name for name in names if name not in waiting]


def _mended(broken: list[Finding], replaced: list[str] | None) -> list[Finding]:
    """Those that a change is about. Each text that it replaces must touch a passage with a broken mention."""
    if replaced is None:  # To archive a skill, half of what it names must be gone.
        named = {anchor.reference for found in broken[:1] for _, anchor in found.page.anchored()}
        return broken if 2 * len({found.anchor.reference for found in broken}) >= len(named) else []

    def touches(text: str, found: Finding) -> bool:
        _, number, start, end, _ = found.mention
        line = found.page.line(number)
        around = plain(line), plain(passage(found.page.text, number))
        return line[start:end] in text or any(plain(text) in place for place in around)

    touched = [[found for found in broken if plain(text) and touches(text, found)] for text in replaced]
    return [found for group in touched for found in group] if all(touched) else []
