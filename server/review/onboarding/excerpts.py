"""Picks out the parts of an imported session that may hold a lesson. No model takes part."""

import json
import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ...context.importers.entries import decoded
from ...core.messages import Message, ToolCall
from ...core.text import clip
from ...core.tokens import estimate_messages
from ..runs import Words, command_of, words_of

_CORRECTS = re.compile(
    r"^\W*(no|nope|wrong|stop|wait|actually)\b"
    r"|\b(do not|don['’]?t|never|always|instead|I (said|told you|prefer|meant)|not what"
    r"|should(n['’]t| not)? have|that['’]s (not|wrong)|from now on|remember)\b|不要|不对|应该",
    re.I,
)
_OPENING = 400
_AROUND = 6
"""Messages on either side of a sign."""
_REMEDY_WITHIN = 20
_REQUEST_CHARACTERS, _CHARACTERS = 4_000, 1_200


def signs_in(messages: Sequence[Message]) -> list[int]:
    """The positions of corrections, then those of commands that failed and of the ones that replaced them."""
    corrections, remedies = [], []
    lines: dict[str, str] = {}
    failed: dict[Words, int] = {}
    for at, message in enumerate(messages):
        lines |= {call.id: command_of(call) for call in message.calls}
        if message.role == "user":
            if _CORRECTS.search((message.text or message.appended)[:_OPENING]) and (at or message.text):
                corrections.append(at)
        elif message.outcome == "rejected":
            corrections.append(at)
        elif line := lines.get(message.call_id):
            for words in words_of(line) if message.outcome == "failed" or failed else ():
                failed = {old: when for old, when in failed.items() if at - when <= _REMEDY_WITHIN}
                if message.outcome == "failed":
                    failed[words] = at
                elif failed.pop(words, None) is None:  # The same command passing means that code was fixed.
                    for old in [old for old in failed if _is_like(old, words)]:
                        remedies += [failed.pop(old), at]
    return corrections + remedies


def excerpt(
    messages: Sequence[Message], signs: Sequence[int], tokens: int, mask: Callable[[str], str]
) -> list[Message]:
    """The surroundings of as many signs as fit, each with the request that led to it, as a valid history."""
    kept: dict[int, Message] = {}
    for sign in signs:
        start, stop = max(0, sign - _AROUND), min(len(messages), sign + _AROUND + 1)
        while messages[start].role == "tool" and start < sign:
            start += 1
        while messages[start].role == "tool" and start:
            start -= 1
        while stop < len(messages) and messages[stop].role == "tool":
            stop += 1
        request = [at for at in range(start + 1) if messages[at].role == "user"][-1:]
        more = {at: _short(messages[at], mask) for at in (*request, *range(start, stop)) if at not in kept}
        if messages[start].role != "tool" and estimate_messages((kept | more).values()) <= tokens:
            kept |= more
    chosen = [kept[at] for at in sorted(kept)]
    if chosen and chosen[0].role != "user":
        chosen.insert(0, Message(role="user", id=chosen[0].id, appended="[Earlier messages are left out.]"))
    return chosen


def _is_like(one: Words, other: Words) -> bool:
    return any(not word.startswith("-") for word in {*one} & {*other})


def _short(message: Message, mask: Callable[[str], str]) -> Message:
    def cut(text: str, limit: int = _CHARACTERS) -> str:
        return clip(mask(text), limit)

    def arguments(call: ToolCall) -> str:
        given = decoded(call.arguments).items()
        return json.dumps({key: cut(v if isinstance(v, str) else json.dumps(v)) for key, v in given})

    return replace(
        message,
        text=cut(message.text, _REQUEST_CHARACTERS if message.role == "user" else _CHARACTERS),
        appended=cut(message.appended) + "[Image]" * len(message.images),
        images=(),
        calls=tuple(ToolCall(call.id, call.name, arguments(call)) for call in message.calls),
        evidence=tuple(map(mask, message.evidence)),
    )
