"""Makes any history one that every provider takes. A sound history passes through untouched."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from ..core.messages import Message, ToolCall

_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


def repair(messages: Sequence[Message]) -> tuple[list[Message], set[str]]:
    """The messages with each call answered once under an id of its own, and those ids.

    A repair depends only on what comes before it, so a longer history repeats it byte for byte.
    """
    sound: list[Message] = []
    used: set[str] = set()
    unanswered: list[tuple[str, str]] = []  # The id in the log, and the id that is sent.
    for original in messages:
        message = original
        if message.role == "tool":
            if answer := _as_answer(message, unanswered):
                sound.append(answer)
                continue
            said = f"Result of an earlier tool call:\n{message.content}"
            message = Message(role="user", appended=said, images=message.images)
        if unanswered:
            _close(unanswered, sound)
        for position, call in enumerate(original.calls):
            sent = call.id
            if sent in used:
                sent = f"{call.id}#{len(used)}"
                message = _with_call_id(message, position, sent)
            used.add(sent)
            unanswered.append((call.id, sent))
        if message.calls or message.role == "user" or message.content.strip():
            sound.append(message)
    _close(unanswered, sound)
    if not sound or sound[0].role != "user":
        sound.insert(0, Message(role="user", appended="(The conversation begins.)"))
    return sound, used


def _as_answer(result: Message, unanswered: list[tuple[str, str]]) -> Message | None:
    for position, (logged, sent) in enumerate(unanswered):
        if logged == result.call_id:
            del unanswered[position]
            return result if sent == logged else replace(result, call_id=sent)
    return None


def _close(unanswered: list[tuple[str, str]], sound: list[Message]) -> None:
    sound += (Message(role="tool", call_id=sent, text="No result was recorded.") for _, sent in unanswered)
    unanswered.clear()


def _with_call_id(message: Message, position: int, call_id: str) -> Message:
    calls = [*message.calls]
    calls[position] = replace(calls[position], id=call_id)
    return replace(message, calls=tuple(calls), native=None)


def last_step(messages: Sequence[Message]) -> Sequence[Message]:
    """What the last request did not have: the last reply and all after it. Without a reply, everything."""
    start = next((n for n in reversed(range(len(messages))) if messages[n].role == "assistant"), 0)
    return messages[start:]


def safe_id(call_id: str) -> str:
    """An id in the letters and length that all providers allow."""
    if _ID.fullmatch(call_id):
        return call_id
    return f"call_{hashlib.sha256(call_id.encode(errors='replace')).hexdigest()[:24]}"


def safe_name(call: ToolCall) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"


def safe_arguments(call: ToolCall) -> str:
    """The arguments as written or, if they are no JSON object, an empty one. The result says what broke."""
    try:
        msgspec.json.decode(call.arguments, type=dict)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return "{}"
    return call.arguments


def safe_input(call: ToolCall) -> dict[str, Any]:
    parsed: dict[str, Any] = json.loads(safe_arguments(call))
    return parsed


def safe_content(message: Message) -> str:
    content = message.content
    return content if content.strip() else "(no output)" if message.role == "tool" else "(no text)"
