"""ShareGPT form: turns of `from` and `value`, with calls and results as JSON inside tags."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from ...core.messages import Message
from ..chat_form import Chat

_ROLES = {"gpt": "assistant", "chatgpt": "assistant", "function_call": "assistant", "observation": "tool"}
_OPEN, _CLOSE = "<tool_response>", "</tool_response>"


def to_sharegpt(system: str, messages: Sequence[Message]) -> list[Chat]:
    turns: list[Chat] = [{"from": "system", "value": system}] if system else []
    names: dict[str, str] = {}
    for message in messages:
        if message.role != "tool":
            names = {call.id: call.name for call in message.calls}
            calls = [
                _tagged("tool_call", name=call.name, arguments=_decoded(call.arguments or "{}"))
                for call in message.calls
            ]
            parts = [message.content, *["[Image]"] * len(message.images), *calls]
            speaker = "human" if message.role == "user" else "gpt"
            turns.append({"from": speaker, "value": "\n".join(filter(None, parts))})
            continue
        result = _tagged("tool_response", name=names.get(message.call_id, ""), content=message.content)
        if turns and turns[-1]["from"] == "tool":
            turns[-1]["value"] += f"\n{result}"
        else:
            turns.append({"from": "tool", "value": result})
    return turns


def as_chat(turn: Chat) -> Chat:
    """Convert a turn to chat form. Calls stay in the text, as they are trained on and counted."""
    if "from" not in turn:
        return turn
    speaker, value = str(turn["from"]).strip().lower(), turn.get("value")
    if speaker in ("human", "user") and isinstance(value, str) and value.lstrip().startswith(_OPEN):
        speaker = "tool"
    return turn | {"role": _ROLES.get(speaker, speaker), "content": value}


def untagged(text: str) -> str:
    """Disarm the tool tags in a summary, so that a quoted call is not read as a new one."""
    return re.sub(r"<(/?tool_(?:call|response))>", r"[\1]", text)


def shorten(value: Any, cut: Callable[[str], str]) -> Any:
    """Cut inside each result, so that tags stay paired and their JSON stays valid."""
    if not isinstance(value, str) or _OPEN not in value:
        return shorten_value(value, cut)
    parts, position = [], 0
    while (start := value.find(_OPEN, position)) >= 0:
        start += len(_OPEN)
        parts.append(value[position:start])
        position = _end_of_result(value, start)
        parts.append(_shorten_result(value[start:position], cut))
    return "".join(parts) + value[position:]


def shorten_value(value: Any, cut: Callable[[str], str]) -> Any:
    """Cut a value. Data that has to be cut becomes text."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return value if (shorter := cut(text)) == text else shorter


def _end_of_result(value: str, start: int) -> int:
    """The closing tag may also occur inside the result's own JSON, where no line break can."""
    closing = re.compile(rf"{_CLOSE}\s*(?:{_OPEN}|\Z)|(?<=\n){_CLOSE}").search(value, start)
    return closing.start() if closing else len(value)


def _shorten_result(body: str, cut: Callable[[str], str]) -> str:
    result = _decoded(body)
    if result is body:
        return cut(body)
    if isinstance(result, dict):
        shorter = {key: shorten_value(value, cut) for key, value in result.items()}
    else:
        shorter = shorten_value(result, cut)
    return body if shorter == result else _body(shorter)


def _tagged(tag: str, **fields: Any) -> str:
    return f"<{tag}>{_body(fields)}</{tag}>"


def _body(value: Any) -> str:
    """A tag inside the text must not end the block."""
    return "\n" + json.dumps(value, ensure_ascii=False).replace("</tool_", "<\\/tool_") + "\n"


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
