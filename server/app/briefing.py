"""The briefing: the fitting skill, likely code and the run record, appended to a new task's message.

It needs no model call, and saves the steps in which the model would have looked these things up.
"""

import asyncio
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

from ..core.errors import NightdeskError
from ..core.events import Briefed, BriefedLines
from ..core.messages import Message
from ..core.settings import Settings
from ..core.text import counted
from ..core.tokens import estimate
from ..skills.bm25 import Query
from ..skills.library import Library
from ..skills.lookup import SkillLookup
from ..skills.presentation import for_model
from ..skills.ranking import Match, Ranking, render_offer
from ..workspace.caller import Caller
from ..workspace.files import Files
from ..workspace.index import CodeIndex, Excerpt, Located
from ..workspace.index.sources import is_source
from ..workspace.runs import RunRecord
from .editor_context import EditorView
from .run_notes import run_notes

MOST_TOKENS = 4_000
_SKILL_SHARE = 0.5
_FURTHER_FILES = 6
_FILE_WEIGHTS = (0.5, 0.3, 0.1, 0.1)
_CERTAIN = 2
"""From this fit on, a skill is loaded although it names other code than the request seems to be about."""
_FEWEST_TERMS, _FAMILIAR = 3, 0.7
_NUMBERED = re.compile(r"^\d+\t(.*)", re.M)
_SKILL_HEAD = "[This skill fits the request. It is loaded: do not view it again.]"
_CODE_HEAD = "[Likely code, as it is now. You can edit these lines without reading the file.]"


@dataclass
class Briefing:
    text: str = ""
    loaded: dict[str, str] = field(default_factory=dict)
    matches: list[Match] = field(default_factory=list)
    """The skills that it holds or names."""
    files: Sequence[str] = ()
    excerpts: list[BriefedLines] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)

    def event(self) -> Briefed:
        parts = [
            *(f"the skill {name}" for name in self.loaded),
            counted(len(self.excerpts), "excerpt") if self.excerpts else "",
            "the run record" if self.facts else "",
        ]
        summary = f"Briefed with {', '.join(filter(None, parts)) or 'likely files'}"
        return Briefed(summary=summary, text=self.text, skills=list(self.loaded), excerpts=self.excerpts)


@dataclass
class Briefer:
    files: Files
    library: Library
    lookup: SkillLookup
    ranking: Ranking
    index: CodeIndex
    runs: RunRecord
    settings: Callable[[], Settings]

    async def brief(
        self, prompt: str, here: EditorView, call: Caller, window: int, invoked: Collection[str] = ()
    ) -> Briefing:
        """`invoked` are the skills that the user named, which the message holds already."""
        messages, room = call.transcript.messages, min(MOST_TOKENS, window // 10)
        known = {*invoked, *(name for message in messages for name in message.skills)}
        named = {name for message in messages for name in message.hinted}
        matches = await self.ranking.offer(prompt, file=here.file, errors=here.errors)
        is_new = _is_new_task(prompt, messages)
        briefing, sections = Briefing(), []
        fitting = await self._fitting(prompt, here, matches) if is_new and not invoked else None
        if fitting and fitting.skill.name not in known:
            text = for_model(fitting.skill, 2 * len(fitting.skill.body) + 100, fitting.warning)
            matches = [fitting, *(match for match in matches if match.skill.name != fitting.skill.name)]
            if estimate(text) <= room * _SKILL_SHARE:
                briefing.loaded[fitting.skill.name], sections = text, [f"{_SKILL_HEAD}\n{text}"]
        weaker = [m for m in matches if m.skill.name not in {*known, *named, *briefing.loaded}]
        while weaker[1:] and estimate("".join([*sections, render_offer(weaker)])) > room:
            weaker.pop()
        sections.append(render_offer(weaker))
        briefing.matches = [m for m in matches if m in weaker or m.skill.name in briefing.loaded]

        if is_new and self.settings().briefing:
            told = call.transcript.facts
            share, root = (room - estimate("".join(sections))) // 6, self.library.places.root
            runs = await asyncio.to_thread(run_notes, root, await self.runs.runs(), prompt, told, share)
            sections.append(self.files.documents.masker.mask(runs.text))
            briefing.facts = dict(runs.facts)
            skills = [skill for skill in self.library.last_seen if skill.name in invoked]
            skills += [fitting.skill] if fitting else []
            anchors = await asyncio.to_thread(self.lookup.anchored, skills) if skills else []
            room -= estimate("".join(sections)) + estimate(_CODE_HEAD) + 10
            guide = "\n".join(skill.body for skill in skills)
            sections += await self._code(briefing, prompt, here, anchors, guide, call, room)
        briefing.text = "\n\n".join(filter(None, sections))
        return briefing

    async def _fitting(self, prompt: str, here: EditorView, offered: list[Match]) -> Match | None:
        """The skill to load: its words fit well, or fit somewhat and it names the likely code."""
        sure = [match for match in offered[:1] if match.is_sure]
        related = await self.ranking.related(prompt) if self.settings().briefing else []
        located = await self.index.locate(prompt, budget=0, open_file=here.file) if related else Located()
        if not (likely := located.files):
            return next(iter(sure), None)

        main = next((path for path in likely if is_source(path)), likely[0])

        def choose() -> Match | None:
            scores: list[tuple[float, Match]] = []
            for match in {match.skill.name: match for match in (*related, *sure)}.values():
                paths = {path for path, _ in self.lookup.anchored([match.skill])}
                shared = sum(
                    weight for path, weight in zip(likely, _FILE_WEIGHTS, strict=False) if path in paths
                )
                is_elsewhere = bool(paths) and is_source(main)
                is_here = main in paths and located.subject in f"{match.skill.description} {match.skill.body}"
                if is_here or (match in sure and match.fit >= _CERTAIN * is_elsewhere):
                    scores.append((shared + min(match.fit, 2) / 2, match))
            best = max(scores, key=lambda pair: pair[0])[1] if scores else None
            return best and best._replace(warning=self.library.stale([best.skill]).get(best.skill.name, ""))

        return await asyncio.to_thread(choose)

    async def _code(
        self,
        briefing: Briefing,
        prompt: str,
        here: EditorView,
        anchors: Sequence[tuple[str, str]],
        guide: str,
        call: Caller,
        room: int,
    ) -> list[str]:
        documents, bounds = self.files.documents, self.files.bounds
        unsaved = {
            bounds.name(path): buffer.text
            for path in await documents.open_files.unsaved()
            if (buffer := await documents.open_files.buffer(path))
        }
        located = await self.index.locate(
            prompt,
            budget=room - 12 * _FURTHER_FILES,
            unsaved=unsaved,
            anchors=anchors,
            guide=guide,
            open_file=here.file,
        )
        briefing.files, shown = located.files, []
        unseen = await asyncio.to_thread(_unseen, located.excerpts, call.transcript.messages)
        for path, group in groupby(unseen, lambda excerpt: excerpt.path):
            excerpts = list(group)
            with suppress(NightdeskError, OSError):
                if bounds.why_ask(path, resolved := bounds.resolve(path)):
                    continue
                spans = [range(excerpt.start_line - 1, excerpt.end_line) for excerpt in excerpts]
                shown.append(self.files.seen.show(call, await documents.load(resolved), spans))
                briefing.excerpts += [BriefedLines(path, e.start_line, e.end_line) for e in excerpts]
        further = [path for path in located.files if all(path != e.path for e in located.excerpts)]
        listing = ""
        for count in range(1, min(len(further), _FURTHER_FILES) + 1):
            longer = f"[Other likely files: {', '.join(further[:count])}]"
            listing = longer if estimate("\n".join([*shown, longer])) <= room else listing
        return ["\n".join([_CODE_HEAD, *shown]) if shown else "", listing]


def _unseen(excerpts: Sequence[Excerpt], messages: Sequence[Message]) -> list[Excerpt]:
    """Those that the model does not have already. They are known by their text, since edits move lines."""
    seen = (
        {line.strip() for message in messages for line in _NUMBERED.findall(message.content)}
        if excerpts
        else ()
    )

    def is_new(excerpt: Excerpt) -> bool:
        lines = [line for line in map(str.strip, excerpt.text.split("\n")) if len(line) > 3]
        return sum(line in seen for line in lines) <= _FAMILIAR * len(lines)

    return list(filter(is_new, excerpts))


def _is_new_task(prompt: str, messages: Sequence[Message]) -> bool:
    """Small talk is none. Nor is a follow-up, which is short or keeps to the words of the conversation."""
    terms = Query.of((prompt, 1)).telling_terms
    if not (terms and messages):
        return bool(terms)
    said = [message.text for message in messages if message.role != "tool" and message.text][-6:]
    said += [call.arguments[:2_000] for message in messages[-12:] for call in message.calls]
    familiar = terms & Query.of(*((text, 1) for text in said)).weights.keys()
    return len(terms) >= _FEWEST_TERMS and len(familiar) < _FAMILIAR * len(terms)
