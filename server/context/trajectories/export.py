"""A session as one line of training data: all its original messages, with secrets masked."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import replace as copy
from typing import Any

from msgspec.structs import replace

from ...core.messages import Message, ToolCall
from ...core.transcript import Transcript
from ...guard.secrets import mask, passwords_in
from ..chat_form import NO_RESULT, to_chat
from .runs import dumps, encode
from .sharegpt import to_sharegpt

Mask = Callable[[str], str]


async def export_line(session: Transcript, outcome: str | None, form: str, known: Mask = str) -> bytes:
    """Write a session as one JSON line; empty if it has no messages. `known` masks the workspace's values."""
    originals = [message for message in await session.history() if message.id]
    whole = copy(session, messages=originals, journal=None)
    await whole.answer_open_calls(NO_RESULT)
    return await asyncio.to_thread(_line, whole, outcome, form, known) if originals else b""


def _line(session: Transcript, outcome: str | None, form: str, known: Mask) -> bytes:
    passwords = sorted(passwords_in(m.text for m in session.messages if m.role == "user"), key=len)

    def hide(text: str) -> str:
        text = known(mask(text))
        for password in reversed(passwords):
            text = text.replace(password, "[masked password]")
        return text

    system, messages = hide(session.system), [_masked(message, hide) for message in session.messages]
    record: dict[str, Any] = {
        "id": session.session_id,
        "outcome": outcome,
        "skills": list({name: None for message in messages for name in message.skills}),
    }
    if form == "sharegpt":
        record["conversations"] = to_sharegpt(system, messages)
    else:
        record["messages"] = to_chat(system, messages)
    if session.tools:
        functions = [
            {"name": tool.name, "description": mask(tool.description), "parameters": tool.parameters}
            for tool in session.tools
        ]
        record["tools"] = [{"type": "function", "function": function} for function in functions]
    return encode(record)


def _masked(message: Message, hide: Mask) -> Message:
    calls = tuple(_masked_call(call, hide) for call in message.calls)
    return replace(message, text=hide(message.text), appended=hide(message.appended), calls=calls)


def _masked_call(call: ToolCall, hide: Mask) -> ToolCall:
    """Masking serialised JSON would miss what is escaped, and could break the quoting."""
    try:
        arguments = json.loads(call.arguments)
        masked = _masked_value(arguments, hide)
    except (ValueError, RecursionError):
        return replace(call, arguments=hide(call.arguments))
    return call if masked == arguments else replace(call, arguments=dumps(masked))


def _masked_value(value: Any, hide: Mask, key: str = "") -> Any:
    if isinstance(value, dict):
        return {hide(name): _masked_value(each, hide, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_masked_value(each, hide, key) for each in value]
    if not isinstance(value, str):
        return value
    if (masked := hide(value)) != value:
        return masked
    # Some values are known for secrets only by their name.
    return mask(f'"{key}": "{value}"').removeprefix(f'"{key}": "').removesuffix('"')
