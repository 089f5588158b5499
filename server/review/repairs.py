"""Brings to the reviewer what proved a lesson wrong: a broken reference, or a later run of its command.

Each is evidence for repairing its own passage, and no more.
"""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from ..core.messages import Message
from ..core.text import one_line
from ..core.transcript import Transcript
from ..skills.anchors import Finding
from ..skills.anchors.mentions import passage
from ..skills.library import Library
from ..skills.memory import plain
from ..skills.store.actions import proposals
from .claims import commands_in
from .evidence import Evidence, split_imported
from .runs import runs_in, words_of

_PAGES_PER_REVIEW, _REFERENCES_PER_PAGE = 3, 8
_REPAIRS = (
    "These mention code that is gone. Read each and patch it so that it is true again, without the old name; "
    "archive a skill only if its whole subject is gone. As evidence, quote the line below. It counts for "
    "changing the passage that has the old name, and for nothing else."
)
_CONTRADICTED = (
    "The last run of each of these commands contradicts a lesson. If the lesson is at fault, and not the "
    "work in progress, patch it. As evidence, quote the line below. It counts only for that passage."
)


class Contradiction(NamedTuple):
    page: str
    command: str
    """As the page has it."""
    passed: bool

    @property
    def message(self) -> str:
        claim = "says that `{}` fails, and it succeeded" if self.passed else "recommends `{}`, and it failed"
        return f"{self.page} {claim.format(one_line(self.command, 200))}"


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
                Evidence("repair", text)
                for f in lasting
                for text in (f.anchor.reference, f"{f.page.name}, line {f.mention.line}: {f.message}")
            ]

        return await asyncio.to_thread(find)

    async def contradictions(self, messages: Sequence[Message]) -> list[Contradiction]:
        """The lessons that the last run of a command in these messages contradicts."""

        def find() -> list[Contradiction]:
            runs = runs_in(split_imported(messages)[1])
            last = {words: run.passed for run in runs for words in words_of(run.command)}
            if not last:
                return []
            stored = [skill for skill in self._library.skills() if skill.scope == "workspace"]
            programs = {words[0] for words in last}
            return [
                Contradiction(page.name, command.text, last[command.words])
                for page in self._library.anchors.pages(stored, memory=True)
                if any(all(word in page.text for word in words) for words in last)
                for command in commands_in(page.text, programs)
                if command.words in last
                and command.stance == ("fails" if last[command.words] else "recommends")
            ]

        return list(dict.fromkeys(await asyncio.to_thread(find)))

    async def notes_from_runs(self, messages: Sequence[Message]) -> list[str]:
        found = (await self.contradictions(messages))[:_REFERENCES_PER_PAGE]
        return ["\n- ".join([_CONTRADICTED, *(each.message for each in found)])] if found else []

    async def evidence_from_runs(self, name: str, replaced: str, transcript: Transcript) -> list[Evidence]:
        """The runs that contradict a command in the text which a change replaces."""
        return [
            Evidence("repair", found.message)
            for found in await self.contradictions(await transcript.history())
            if found.page == name
            and replaced.strip()
            and (found.command in replaced or replaced in found.command)
        ]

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
