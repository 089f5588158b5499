"""The user's message as it is sent. All that we add goes into `appended`, where it is never evidence."""

import asyncio
import os
import re
from pathlib import Path

import msgspec

from ..agent.tool import Call, Role
from ..core.errors import NightdeskError
from ..core.events import Sink, SkillMatch, SkillsOffered
from ..core.messages import Message
from ..core.text import encodable
from ..core.transcript import Transcript
from ..skills.presentation import for_model
from ..skills.ranking import render_offer
from . import App
from .editor_context import Situation, situation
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


async def user_message(
    app: App, params: AskParams, role: Role, transcript: Transcript, emit: Sink, *, steering: bool = False
) -> Message:
    prompt = encodable(params.prompt)
    call = Call("mention", role, transcript, emit, transcript.session_id, 0)
    here = situation(params.context, app.places.root, call.output_limit)
    invoked = await _invoked_skills(app, prompt, call.output_limit)
    parts = [
        here.text,
        *await _mentioned_files(app, prompt, call),
        *(f"[The user invoked this skill. Follow it.]\n{text}" for text in invoked.values()),
        await _offer(
            app, prompt, here, {*invoked, *(n for m in transcript.messages for n in m.skills)}, emit
        ),
        await app.extras.recall(prompt, transcript.session_id),
    ]
    # Last, since feedback is handed out only once and what comes before may be cancelled.
    feedback = None if steering else await feedback_message(app, transcript.session_id)
    return Message(
        role="user",
        text=prompt,
        appended=encodable("\n\n".join(filter(None, [feedback.appended if feedback else "", *parts]))),
        images=tuple(params.images),
        proof=feedback.proof if feedback else (),
        skills=invoked,
    )


async def feedback_message(app: App, session_id: str) -> Message | None:
    """What the user did to the agent's work since it last heard."""
    if not app.settings.feedback or not (found := await app.files.feedback(session_id)):
        return None
    return Message(
        role="user",
        appended=encodable("\n\n".join(item.text for item in found)),
        proof=tuple(encodable(item.proof) for item in found),
    )


async def _offer(app: App, prompt: str, here: Situation, loaded: set[str], emit: Sink) -> str:
    offered = await app.ranking.offer(prompt, file=here.file, errors=here.errors)
    matches = [match for match in offered if match.skill.name not in loaded]
    if not matches:
        return ""
    emit(SkillsOffered(skills=[SkillMatch(match.skill.name, match.why) for match in matches]))
    return render_offer(matches)


async def _invoked_skills(app: App, prompt: str, limit: int) -> dict[str, str]:
    def load(names: list[str]) -> dict[str, str]:
        skills = [skill for name in names if (skill := app.library.get(name))][:_MOST_ATTACHED]
        warnings = app.library.stale(skills)
        return {skill.name: for_model(skill, limit, warnings.get(skill.name, "")) for skill in skills}

    names = list(dict.fromkeys(_SKILL_MENTION.findall(prompt)))[:50]
    return await asyncio.to_thread(load, names) if names else {}


async def _mentioned_files(app: App, prompt: str, call: Call) -> list[str]:
    """Read by the model's own tool, so that buffers, secrets and limits are treated alike."""
    names = list(
        dict.fromkeys(quoted or bare.rstrip(".,;:!?)") for quoted, bare in _FILE_MENTION.findall(prompt))
    )
    if not names:
        return []
    tool, sections = call.role.tools["read_file"], []
    for name in await asyncio.to_thread(_existing, app.places.root, names[:50]):
        try:
            result = await tool.run(
                msgspec.convert({"path": name, "limit": _ATTACHED_LINES}, tool.arguments), call
            )
        except (NightdeskError, OSError) as error:
            result = str(error)
        sections.append(f"[The user mentioned {name}]\n{result if isinstance(result, str) else result.text}")
    return sections


def _existing(root: Path, names: list[str]) -> list[str]:
    return [name for name in names if os.path.isfile(root / name)][:_MOST_ATTACHED]
