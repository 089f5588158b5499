"""Shortens text to a number of tokens. A call's arguments never come here: models imitate them."""

from collections.abc import Sequence

from msgspec.structs import replace

from ...core.messages import Message
from ...core.tokens import IMAGE_TOKENS, Count, estimate, estimate_message

SHORTEST = 80
"""Tokens. Little more than the pointer to the original."""


def shorten(messages: Sequence[Message], room: int, session_id: str) -> list[Message]:
    """Cut the longest parts of the messages, all to one length, until they fit."""
    sizes = [size for message in messages for size in _parts(message)]
    fixed = sum(map(estimate_message, messages)) - sum(sizes)
    cap = max(SHORTEST, fair_cap(sizes, room - fixed))
    return [_cut_message(message, cap, session_id) for message in messages]


def shortest(messages: Sequence[Message]) -> int:
    """The fewest tokens that `shorten` can leave."""
    spare = sum(max(0, size - SHORTEST) for message in messages for size in _parts(message))
    return sum(map(estimate_message, messages)) - spare


def fair_cap(sizes: Sequence[int], room: int) -> int:
    """The greatest length at which the sizes, cut to it, fit in the room."""
    for index, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - index) > room:
            return max(0, room // (len(sizes) - index))
        room -= size
    return max(sizes, default=0)


def cut(text: str, tokens: int, note: str = "cut", count: Count = estimate) -> str:
    """Keep the start and the end, with the note between them."""
    shorter, size, kept = text, count(text), len(text)
    marker = f"\n[… {note} …]\n"
    while size > tokens and kept:
        kept = int(kept * tokens / size * 0.97)
        shorter = text[: kept - kept // 2] + marker + text[len(text) - kept // 2 :]
        size = count(shorter)
    return shorter


def cut_note(message: Message, session_id: str) -> str:
    if not message.id:
        return "cut to fit"
    return f'cut to fit; see session_search(session_id="{session_id}", around_message_id={message.id})'


def _parts(message: Message) -> list[int]:
    return [estimate(message.text), estimate(message.appended), IMAGE_TOKENS * len(message.images)]


def _cut_message(message: Message, cap: int, session_id: str) -> Message:
    if max(_parts(message)) <= cap:
        return message
    note = cut_note(message, session_id)
    text, appended = cut(message.text, cap, note), cut(message.appended, cap, note)
    images = message.images[: cap // IMAGE_TOKENS]
    if lost := len(message.images) - len(images):
        appended = f"{appended}\n[Images left out to fit: {lost}]".lstrip()
    shorter = replace(message, text=text, appended=appended, images=images)
    return replace(shorter, skills={n: body for n, body in message.skills.items() if body in shorter.content})
