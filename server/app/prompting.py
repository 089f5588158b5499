"""The user's message as it is sent. All that we add goes into `appended`, where it is never evidence."""

import asyncio
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..agent.tool import Call
from ..agent.tools.files import ReadArguments, read_file
from ..core.errors import NightdeskError
from ..core.events import SkillMatch, SkillsOffered
from ..core.messages import Message
from ..core.text import encodable
from ..review.feedback.log import FeedbackLog
from ..skills.library import Library
from ..skills.presentation import for_model
from ..skills.ranking import Ranking, render_offer
from ..workspace.files import Files
from .editor_context import situation
from .recall import Recall
from .shapes import AskParams

MOST_CHARACTERS = 2_000_000
MOST_IMAGES, MOST_IMAGE_BYTES = 20, 5_000_000
_MOST_ATTACHED = 5
_ATTACHED_LINES = 400
_SKILL_MENTION = re.compile(r"(?<!\S)/(\w[\w.-]*\w|\w)(?![\w/])")
_FILE_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]{1,300})"|(\S{1,300}))')


def check_prompt(params: AskParams) -> None:
    if not params.prompt.strip() and not params.images:
        raise NightdeskError("The prompt is empty.")
    if len(params.prompt) > MOST_CHARACTERS:
        raise NightdeskError(
            f"A prompt holds at most {MOST_CHARACTERS:,} characters. Put the rest in a file."
        )
    if len(params.images) > MOST_IMAGES or any(len(i.data) > MOST_IMAGE_BYTES * 4 / 3 for i in params.images):
        raise NightdeskError(
            f"A prompt takes at most {MOST_IMAGES} images, of {MOST_IMAGE_BYTES // 10**6} MB each."
        )


@dataclass
class Prompting:
    files: Files
    library: Library
    ranking: Ranking
    recall: Recall
    feedback: FeedbackLog

    async def prepare(self) -> None:
        """Call at the start of each turn, before the model is loaded."""
        await self.recall.prepare()
        await self.files.tidy()

    async def message(self, params: AskParams, call: Call, *, steering: bool = False) -> Message:
        """`call` stands for the reads that the message makes."""
        prompt = encodable(params.prompt)
        here = situation(params.context, self.files.places.root, call.output_limit)
        invoked = await self._invoked_skills(prompt, call.output_limit)
        mentioned = await self._mentioned_files(prompt, call)
        loaded = {*invoked, *(name for message in call.transcript.messages for name in message.skills)}
        offered = await self.ranking.offer(prompt, file=here.file, errors=here.errors)
        if matches := [match for match in offered if match.skill.name not in loaded]:
            call.emit(SkillsOffered(skills=[SkillMatch(match.skill.name, match.why) for match in matches]))
        parts = [
            here.text,
            *mentioned,
            *(f"[The user invoked this skill. Follow it.]\n{text}" for text in invoked.values()),
            render_offer(matches) if matches else "",
            await self.recall.recall(prompt, call.session_id),
        ]
        # Last, since feedback is handed out only once and what comes before may be cancelled.
        feedback = None if steering else await self.feedback.message(call.session_id)
        return Message(
            role="user",
            text=prompt,
            appended=encodable("\n\n".join(filter(None, [feedback.appended if feedback else "", *parts]))),
            images=tuple(params.images),
            evidence=feedback.evidence if feedback else (),
            skills=invoked,
            hinted=tuple(match.skill.name for match in matches),
        )

    async def _invoked_skills(self, prompt: str, limit: int) -> dict[str, str]:
        def load(names: list[str]) -> dict[str, str]:
            skills = [skill for name in names if (skill := self.library.get(name))][:_MOST_ATTACHED]
            warnings = self.library.stale(skills)
            return {skill.name: for_model(skill, limit, warnings.get(skill.name, "")) for skill in skills}

        names = list(dict.fromkeys(_SKILL_MENTION.findall(prompt)))[:50]
        return await asyncio.to_thread(load, names) if names else {}

    async def _mentioned_files(self, prompt: str, call: Call) -> list[str]:
        """Read by the model's own tool, so that buffers, secrets and limits are treated alike."""
        names = [quoted or bare.rstrip(".,;:!?)") for quoted, bare in _FILE_MENTION.findall(prompt)]
        if not names:
            return []
        sections = []
        for name in await asyncio.to_thread(_existing, self.files.places.root, [*dict.fromkeys(names)][:50]):
            try:
                text = await read_file(self.files, ReadArguments(name, limit=_ATTACHED_LINES), call)
            except (NightdeskError, OSError) as error:
                text = str(error)
            sections.append(f"[The user mentioned {name}]\n{text}")
        return sections


def _existing(root: Path, names: list[str]) -> list[str]:
    return [name for name in names if os.path.isfile(root / name)][:_MOST_ATTACHED]
