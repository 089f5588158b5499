"""Messages in OpenAI's chat form, as other tools export them, to and from our own."""

import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from ..core.errors import NightdeskError
from ..core.messages import Image, Message, ToolCall
from ..core.text import encodable, one_line

Chat = dict[str, Any]

_ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "model": "assistant",
    "ai": "assistant",
    "tool": "tool",
    "function": "tool",
    "session_meta": "metadata",  # Hermes' row of tools and settings
}
_IMAGE_URL = re.compile(r"data:(image/(?:png|jpeg|gif|webp));base64,(.+)", re.DOTALL)
_NOT_IN_A_NAME = re.compile(r"[^a-zA-Z0-9_-]")
NO_RESULT = "No result was recorded for this call."


def from_chat(chat: Sequence[Chat]) -> tuple[str, list[Message]]:
    """The system prompt and a valid history: each call has an id of its own and, right after it, a result.

    Nobody vouches for a file, so user text goes into `appended`, not `text`, and nothing has `evidence`.
    """
    system: list[str] = []
    messages: list[Message] = []
    calls = _Calls()
    for number, entry in enumerate(chat, 1):
        role = _role(entry, number)
        text, images = content_of(entry.get("content") or entry.get("refusal"))
        if role == "metadata":
            continue
        if role == "system" and not messages:
            system.append(text)
        elif role == "assistant":
            made = calls.begin(entry, number)
            if text or made:
                messages.append(Message(role="assistant", text=text, calls=made))
        elif role == "tool" and calls.answer(entry, text):
            continue
        elif text or images:
            label = {"tool": "[Tool result]\n", "system": "[System message]\n"}.get(role, "")
            messages.append(Message(role="user", appended=label + text, images=images))
    return "\n\n".join(system), [each for message in messages for each in (message, *calls.results(message))]


def to_chat(system: str, messages: Sequence[Message]) -> list[Chat]:
    chat: list[Chat] = [{"role": "system", "content": system}] if system else []
    for message in messages:
        entry: Chat = {"role": message.role, "content": message.content}
        if message.images:
            urls = (f"data:{image.media_type};base64,{image.data}" for image in message.images)
            entry["content"] = [{"type": "text", "text": message.content}] if message.content else []
            entry["content"] += [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        if message.calls:
            entry["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in message.calls
            ]
        if message.role == "tool":
            entry["tool_call_id"] = message.call_id
        chat.append(entry)
    return chat


class _Calls:
    """Pairs results with calls, whose ids in a file may be missing, repeated or refused by a provider."""

    def __init__(self) -> None:
        self._results: dict[str, str | None] = {}
        self._waiting: list[tuple[str, ToolCall]] = []

    def begin(self, entry: Chat, number: int) -> tuple[ToolCall, ...]:
        given = entry.get("tool_calls") or ([entry["function_call"]] if entry.get("function_call") else [])
        if not isinstance(given, list) or not all(isinstance(call, dict) for call in given):
            raise NightdeskError(f"The tool_calls of message {number} are not a list of objects.")
        made = [(as_text(call.get("id")), self._call(call)) for call in given]
        self._waiting = made or self._waiting
        return tuple(call for _, call in made)

    def answer(self, entry: Chat, text: str) -> bool:
        wanted, name = as_text(entry.get("tool_call_id")), entry.get("name")
        fitting = [pair for pair in self._waiting if pair[0] == wanted or not (wanted and pair[0])]
        if not fitting:
            return False
        pair = next((pair for pair in fitting if pair[1].name == name), fitting[0])
        self._waiting.remove(pair)
        self._results[pair[1].id] = text
        return True

    def results(self, message: Message) -> list[Message]:
        return [
            Message(role="tool", call_id=call.id, text=NO_RESULT, outcome="failed")
            if (text := self._results[call.id]) is None
            else Message(role="tool", call_id=call.id, text=text)
            for call in message.calls
        ]

    def _call(self, given: Chat) -> ToolCall:
        function = given["function"] if isinstance(given.get("function"), dict) else given
        call_id = as_name(given.get("id"))
        spare = len(self._results)
        while not call_id or call_id in self._results:
            call_id, spare = f"call_{spare}", spare + 1
        self._results[call_id] = None
        name = as_name(function.get("name")) or "unknown"
        return ToolCall(call_id, name, as_text(function.get("arguments")) or "{}")


def _role(entry: object, number: int) -> str:
    if not isinstance(entry, dict):
        raise NightdeskError(f"Message {number} is not an object.")
    given = as_text(entry.get("role"))
    if role := _ROLES.get(given.strip().lower()):
        return role
    problem = f"the unknown role '{one_line(given, 40)}'" if given else "no role"
    raise NightdeskError(f"Message {number} has {problem}.")


def content_of(content: object) -> tuple[str, tuple[Image, ...]]:
    """The text and the images of a message's content, in any provider's blocks. Reasoning is left out."""
    texts, images = [], []
    for part in content if isinstance(content, list) else [content]:
        if not isinstance(part, dict) or not ("type" in part or "text" in part):
            texts.append(as_text(part))
        elif link := part.get("image_url") or _inline_image(part):
            url = as_text(link.get("url") if isinstance(link, dict) else link)
            if inline := _IMAGE_URL.fullmatch(url):
                images.append(msgspec.convert({"mediaType": inline[1], "data": inline[2]}, Image))
            else:
                texts.append(f"[Image: {one_line(url, 300)}]")
        elif part.get("type") not in ("thinking", "redacted_thinking", "reasoning"):
            texts.append(as_text(part.get("text", part.get("refusal", part))))
    return "\n".join(filter(None, texts)), tuple(images)


def _inline_image(part: Chat) -> str:
    source = part.get("source", part)
    if part.get("type") != "image" or not isinstance(source, dict) or "data" not in source:
        return ""
    return f"data:{source.get('media_type') or source.get('mimeType')};base64,{source['data']}"


def as_name(value: object) -> str:
    """A tool's name or a call's id, as every provider accepts it."""
    return _NOT_IN_A_NAME.sub("_", as_text(value))[:64]


def as_text(value: object) -> str:
    if value is None:
        return ""
    return encodable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
