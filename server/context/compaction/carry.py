"""What must not depend on a summariser: the user's own words, the files changed and loaded skills."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...core.messages import Message
from ...core.text import counted
from ...core.tokens import estimate
from .cutting import SHORTEST, cut, cut_note
from .engine import Compaction

_RULE = re.compile(
    r"\b(never|always|must|do not|don['’]t|avoid|only|instead|prefer|remember|from now on)\b|不要|必须|禁止",
    re.IGNORECASE,
)
_HEADINGS_TOKENS = 100
_NAMED = 8


class Carried(NamedTuple):
    text: str
    changed: tuple[str, ...]
    skills: dict[str, str]


def carry(job: Compaction, kept: Sequence[Message], room: int) -> Carried:
    """Take from the originals what `kept` does not show, in about `room` tokens."""
    changed = {path: f"- {path}" for message in reversed(job.history) for path in message.changed}
    skills = _skills(job.history, kept)
    blocks = {name: f'<skill name="{name}">\n{body}\n</skill>' for name, body in skills.items()}
    said = _instructions(job, kept, max(SHORTEST, room // 2))

    room -= _HEADINGS_TOKENS
    files, left = _pick(changed, room // 5)
    room -= room // 5 - left
    # Skills may use whatever the user's words do not need of their half, and the other way round.
    _, left = _pick(said, room * 2 // 3)
    loaded, left = _pick(blocks, room - room * 2 // 3 + left)
    words, _ = _pick(said, room - sum(estimate(blocks[name]) + 1 for name in loaded))

    lost_ids = [str(job.history[int(key)].id) for key in said if key not in words]
    sections = [
        _section(
            "The user's own words, oldest first",
            [said[key] for key in sorted(words, key=int)],
            _left_out(lost_ids, "message"),
        ),
        _section(
            "Files changed",
            [changed[path] for path in files],
            _left_out([path for path in changed if path not in files], "file", named=2),
        ),
        _section(
            "Loaded skills",
            [blocks[name] for name in loaded],
            _left_out([name for name in skills if name not in loaded], "skill", " (reload with skill_view)"),
        ),
    ]
    return Carried("".join(sections), tuple(reversed(changed)), {name: skills[name] for name in loaded})


def _skills(history: Sequence[Message], kept: Sequence[Message]) -> dict[str, str]:
    """The latest text of each, latest first. An earlier summary only repeats older texts."""
    latest: dict[str, str] = {}
    for message in sorted(reversed(history), key=lambda message: message.role == "user" and not message.text):
        for name, body in message.skills.items():
            latest.setdefault(name, body)
    return {name: body for name, body in latest.items() if all(m.skills.get(name) != body for m in kept)}


def _instructions(job: Compaction, kept: Sequence[Message], longest: int) -> dict[str, str]:
    """By place in the history. The last comes first, then what reads like a rule, then the rest."""
    shown_ids = {message.id for message in kept if message.id}
    shown_texts = {message.text for message in kept if message.role == "user"}
    places = {
        message.text: place
        for place, message in enumerate(job.history)
        if message.role == "user" and message.text and message.text not in shown_texts
        if message.id not in shown_ids
    }
    newest = sorted(places.values(), reverse=True)
    ranked = newest[:1] + sorted(newest[1:], key=lambda place: not _RULE.search(job.history[place].text))
    return {str(place): _quote(job.history[place], longest, job.session_id) for place in ranked}


def _quote(message: Message, longest: int, session_id: str) -> str:
    return f"<user>{cut(message.text, longest, cut_note(message, session_id))}</user>"


def _pick(items: dict[str, str], room: int) -> tuple[dict[str, str], int]:
    """Those that fit, taken in order, and the room left."""
    picked = {}
    for key, text in items.items():
        if (size := estimate(text) + 1) <= room:
            picked[key] = text
            room -= size
    return picked, room


def _left_out(names: list[str], noun: str, remedy: str = "", named: int = _NAMED) -> str:
    if not names:
        return ""
    more = ", …" if len(names) > named else ""
    return f"Left out for room, {counted(len(names), noun)}{remedy}: {', '.join(names[:named])}{more}"


def _section(heading: str, lines: list[str], left_out: str) -> str:
    body = "\n".join(filter(None, [*lines, left_out]))
    return f"\n\n## {heading}\n{body}" if body else ""
