"""What must not depend on a summariser: the user's own words, the files changed and loaded skills."""

import re
from collections.abc import Iterator, Sequence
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
_HEADINGS_TOKENS = 150
_NAMED = 8


class Carried(NamedTuple):
    text: str
    changed: tuple[str, ...]
    skills: dict[str, str]
    complete: bool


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
            _left_out(lost_ids, "message", " (by id)"),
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
    complete = (files, loaded, words) == (changed, blocks, said)
    return Carried("".join(sections), tuple(reversed(changed)), {n: skills[n] for n in loaded}, complete)


def _skills(history: Sequence[Message], kept: Sequence[Message]) -> dict[str, str]:
    """The latest text of each, latest first. An earlier summary only repeats older texts."""
    latest: dict[str, str] = {}
    newest = history[::-1]
    for message in sorted(newest, key=_is_unlogged_note):
        for name, body in message.skills.items():
            latest.setdefault(name, body)
    return {name: body for name, body in latest.items() if all(m.skills.get(name) != body for m in kept)}


def _is_unlogged_note(message: Message) -> bool:
    return message.role == "user" and not (message.id or message.text)


def _instructions(job: Compaction, kept: Sequence[Message], longest: int) -> dict[str, str]:
    """By place in the history. The last comes first, then what reads like a rule, then the rest."""
    shown = {message.id for message in kept if message.id}
    typed = {message.text for message in kept if message.role == "user"}
    places = {
        words: place
        for place, words in _words(job.history)
        if words not in typed and job.history[place].id not in shown
    }
    newest = sorted(places, key=places.__getitem__, reverse=True)
    quotes = {}
    for words in newest[:1] + sorted(newest[1:], key=lambda words: not _RULE.search(words)):
        note = cut_note(job.history[places[words]], job.session_id)
        quotes[str(places[words])] = f"<user>{cut(words, longest, note)}</user>"
    return quotes


def _words(history: Sequence[Message]) -> Iterator[tuple[int, str]]:
    """Imported requests, which come before any that were typed here, are in `appended`."""
    imported = True
    for place, message in enumerate(history):
        if message.role == "user" and message.text:
            imported = False
            yield place, message.text
        elif message.role == "user" and imported and message.id and message.appended:
            yield place, message.appended
        elif message.outcome == "rejected":
            yield from ((place, reason) for reason in message.evidence)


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
