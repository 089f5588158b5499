"""What a conversation was shown of a file, read off the conversation itself after a restart."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from ...core.errors import NightdeskError
from ...core.messages import Message, ToolCall
from .bounds import Bounds
from .documents import Document
from .encoding import plain

_NUMBERED = re.compile(r"^(\d+)\t(.*)", re.MULTILINE)
_NEEDED = {"read_file": (), "write_file": ("content",), "edit_file": ("old", "new")}


def recall(messages: Sequence[Message], document: Document, bounds: Bounds) -> str | None:
    """The lines that were shown last, with the agent's own later edits; None if there are none."""
    text, whole = "", False
    lines: dict[int, str] = {}

    def unmasked(shown: str) -> str:
        return bounds.masker.unmask(plain(shown), document.text or "")

    for tool, arguments, result in _events(document, messages, bounds):
        if tool in ("read_file", "excerpts"):
            page = (
                _page(unmasked(result)) if tool == "read_file" else _excerpts(unmasked(result), document.name)
            )
            if tool == "read_file" and 1 in page and "\n[Lines " not in result:
                lines, whole = {}, True
            if page:
                lines |= page
                text = "".join(f"{lines[number]}\n" for number in sorted(lines))
            continue
        if tool == "write_file":
            text, whole = unmasked(arguments["content"]), True
        elif not result.startswith("Not changed"):
            for edit in arguments.get("edits") or [arguments]:
                text = text.replace(unmasked(edit["old"]), unmasked(edit["new"]))
        lines = dict(enumerate(text.removesuffix("\n").split("\n"), 1)) if whole else {}
    # A page does not show whether the file ends with a line break.
    ending = "\n" if (document.text or "").endswith("\n") else ""
    return text.removesuffix("\n") + ending if text else None


def _page(result: str) -> dict[int, str]:
    return {int(number): line for number, line in _NUMBERED.findall(result) if "[…" not in line}


def _excerpts(result: str, name: str) -> dict[int, str]:
    """The lines under each of the file's headings. In a search, a matching line begins with the name."""
    name = re.escape(name)
    blocks = re.findall(rf"(?m)^\[{name}:\d+-\d+.*\]((?:\n(?:\d+\t|{name}:\d+:).*)+)", result)
    return _page(re.sub(rf"(?m)^{name}:(\d+):", r"\1\t", "".join(blocks)))


def _events(
    document: Document, messages: Sequence[Message], bounds: Bounds
) -> Iterator[tuple[str, dict[str, Any], str]]:
    """In order: calls on the file that succeeded, and texts that may hold excerpts of it."""
    calls: dict[str, ToolCall] = {}
    for message in messages:
        calls.update((call.id, call) for call in message.calls)
        if message.role == "user" and document.name in message.appended:
            yield "excerpts", {}, message.appended
        elif message.outcome == "ok" and (call := calls.get(message.call_id)):
            if call.name == "search" and document.name in message.text:
                yield "excerpts", {}, message.text
            elif arguments := _arguments_on(document, call, bounds):
                yield call.name, arguments, message.text


def _arguments_on(document: Document, call: ToolCall, bounds: Bounds) -> dict[str, Any] | None:
    """An imported session may hold another agent's arguments."""
    if call.name not in _NEEDED:
        return None
    with suppress(msgspec.DecodeError, NightdeskError):
        arguments: dict[str, Any] = msgspec.json.decode(call.arguments, type=dict)
        path = msgspec.convert(arguments.get("path"), str)
        for part in msgspec.convert(arguments.get("edits") or [arguments], list[dict[str, Any]]):
            msgspec.convert([part.get(name) for name in _NEEDED[call.name]], list[str])
        if path.endswith(document.path.name) and bounds.resolve(path) == document.path:
            return arguments
    return None
