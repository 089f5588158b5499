"""What a conversation was shown of a file, read off the conversation itself after a restart."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from ...core.errors import NightdeskError
from ...core.messages import Message
from .bounds import Bounds
from .documents import Document
from .encoding import plain

_NUMBERED = re.compile(r"^(\d+)\t(.*)", re.MULTILINE)


def recall(messages: Sequence[Message], document: Document, bounds: Bounds) -> str | None:
    """The pages that were read last, with the agent's own later edits; None if there are none."""
    text = ""
    lines: dict[int, str] = {}
    for tool, arguments, result in _calls_on(document, messages, bounds):
        if tool == "read_file":
            page = {int(number): line for number, line in _NUMBERED.findall(result)}
            is_whole = 1 in page and "\n[Lines " not in result
            lines = page if is_whole else lines | page
            text = "".join(f"{lines[number]}\n" for number in sorted(lines))
        elif tool == "write_file":
            text, lines = plain(arguments["content"]), {}
        else:
            text, lines = text.replace(plain(arguments["old"]), plain(arguments["new"])), {}
    # A page does not show whether the file ends with a line break.
    ending = "\n" if (document.text or "").endswith("\n") else ""
    return text.removesuffix("\n") + ending if text else None


def _calls_on(
    document: Document, messages: Sequence[Message], bounds: Bounds
) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Those that succeeded, with their results. An imported session may hold another agent's arguments."""
    needed = {"read_file": ("path",), "write_file": ("path", "content"), "edit_file": ("path", "old", "new")}
    results = {message.call_id: message.text for message in messages if message.outcome == "ok"}
    for call in (call for message in messages for call in message.calls):
        if call.name not in needed or call.id not in results:
            continue
        try:
            arguments = msgspec.json.decode(call.arguments, type=dict)
            if (
                all(isinstance(arguments.get(name), str) for name in needed[call.name])
                and arguments["path"].endswith(document.path.name)
                and bounds.resolve(arguments["path"]) == document.path
            ):
                yield call.name, arguments, results[call.id]
        except (msgspec.DecodeError, NightdeskError):
            continue
