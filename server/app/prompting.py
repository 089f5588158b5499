"""The user's message as it is sent. All that we add goes into `appended`, where it is never evidence."""

from dataclasses import dataclass

from ..agent.rules import Rules
from ..agent.situation import Situation
from ..agent.tool import Call, Note
from ..core.errors import NightdeskError
from ..core.events import SkillMatch, SkillsOffered
from ..core.messages import Message
from ..core.text import encodable
from ..core.tokens import estimate
from ..review.feedback.log import FeedbackLog
from ..skills.library import Library
from ..workspace.files import Files
from ..workspace.secret_files import SecretFiles
from .briefing import Briefer
from .editor_context import editor_view
from .mentions import invoked_skills, mentioned_files
from .recall import Recall
from .shapes import AskParams

MOST_CHARACTERS = 2_000_000
MOST_IMAGES, MOST_IMAGE_BYTES = 20, 5_000_000
_MOST_OF_WINDOW = 0.6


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


def check_fits(prompt: str, window: int) -> None:
    """Refuse a prompt that would have to be cut."""
    if len(prompt) > window // 8 and (tokens := estimate(prompt)) > window * _MOST_OF_WINDOW:
        raise NightdeskError(
            f"The prompt takes about {tokens:,} tokens, which leaves no room to work in the model's "
            f"window of {window:,}. Save it to a file and name that, so that the model can read it in parts."
        )


@dataclass
class Prompting:
    files: Files
    secrets: SecretFiles
    library: Library
    briefer: Briefer
    situation: Situation
    rules: Rules
    recall: Recall
    feedback: FeedbackLog

    async def message(
        self, params: AskParams, call: Call, *, steering: bool = False, moved_from: str = ""
    ) -> Message:
        """`call` stands for the reads that the message makes."""
        await self.secrets.refresh()
        prompt, mask = encodable(params.prompt), self.files.documents.masker.mask
        here = editor_view(params.context, self.files.places.root, call.output_limit)
        invoked = await invoked_skills(self.library, prompt, call)
        mentioned = await mentioned_files(self.files, prompt, call)
        briefing = await self.briefer.brief(prompt, here, call, call.role.model.window, invoked)
        if briefing.matches:
            call.emit(SkillsOffered(skills=[SkillMatch(m.skill.name, m.why) for m in briefing.matches]))
        if briefing.loaded or briefing.excerpts or briefing.facts:
            call.emit(briefing.event())
        briefed = tuple(dict.fromkeys(excerpt.path for excerpt in briefing.excerpts))
        notes = [
            self.situation.note(call, moved_from=moved_from),
            *map(Note, [mask(here.text), *mentioned.values()]),
            *(Note(f"[The user invoked this skill. Follow it.]\n{text}") for text in invoked.values()),
            Note(briefing.text, briefing.facts),
            await self.rules.after_calls(call, [*briefed, *mentioned]),
            Note(await self.recall.recall(prompt, call.session_id)),
        ]
        # Last, since feedback is handed out only once and what comes before may be cancelled.
        feedback = None if steering else await self.feedback.message(call.session_id)
        appended = Note.joined([Note(mask(feedback.appended) if feedback else ""), *notes])
        return Message(
            role="user",
            text=prompt,
            appended=appended.text,
            facts=dict(appended.facts),
            images=tuple(params.images),
            evidence=feedback.evidence if feedback else (),
            skills=invoked | briefing.loaded,
            hinted=tuple(match.skill.name for match in briefing.matches),
            briefed=briefed,
            steers=steering,
        )
