"""What every reader produces, and how that becomes a valid history."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import replace

from ...core.messages import Image, Message, ToolCall
from ..chat_form import NO_RESULT, as_name, as_text

Record = dict[str, Any]
Proven = Callable[[str, str], tuple[str, ...]]
"""Gives the parts of a command line whose success its status of 0 and its output show."""

_OPENING_TAG = re.compile(
    r"(?:^|(?<=>))[ \t]*<([a-z]+[-_][\w-]+|skill|file|INSTRUCTIONS)(?: [^<>\n]*)?>", re.M
)
SHELL_TOOLS = ("bash", "shell", "shell_command", "exec_command", "local_shell", "terminal")
_IN_BACKGROUND = ("run_in_background", "background")
_MOST_WAITING = 200
_LAST_SECOND = 2**35


class Header(NamedTuple):
    session_id: str
    folder: str = ""
    """Where the agent ran."""
    parent: str = ""
    """The session that it worked for, as a subagent."""
    attended: bool = True
    """False if its requests came from another agent, or from a chat that anybody may write to."""


class ImportedMessage(NamedTuple):
    message: Message
    """As Nightdesk would have logged it: only typed words are in a user message's `text`."""
    time: int = 0
    succeeded: bool = False
    """For a result: if the call was a command, it ran to its end with status 0."""


def as_record(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def blocks_of(content: object) -> list[Record]:
    parts = content if isinstance(content, list) else [content]
    return [part if isinstance(part, dict) else {"type": "text", "text": part} for part in parts]


def seconds_of(stamp: object) -> int:
    """Read ISO 8601 or Unix time. Anything else is 0."""
    with suppress(ValueError, OverflowError, OSError):
        seconds = datetime.fromisoformat(stamp).timestamp() if isinstance(stamp, str) else stamp
        if isinstance(seconds, int | float) and 0 < seconds < _LAST_SECOND:
            return int(seconds)
    return 0


def call_of(call_id: object, name: object, arguments: object) -> ToolCall:
    return ToolCall(as_name(call_id), as_name(name) or "unknown", as_text(arguments) or "{}")


def decoded(text: str) -> Record:
    with suppress(ValueError, RecursionError):
        return as_record(json.loads(text))
    return {}


def user_message(text: str, images: tuple[Image, ...] = (), *, typed: bool = True) -> Message:
    """Part what was typed from what the agent put around it, which all of them wrap in tags."""
    words, injected, at = [], [], 0
    while typed and (tag := _OPENING_TAG.search(text, at)):
        closing = text.rfind(f"</{tag[1]}>", tag.end())  # The last, since a file or output may hold one too.
        words.append(text[at : tag.start()])
        at = len(text) if closing < 0 else closing + len(tag[1]) + 3
        injected.append(text[tag.start() : at])
    (words if typed else injected).append(text[at:])
    return Message(role="user", text="".join(words).strip(), appended="\n".join(injected), images=images)


def assemble(entries: Iterable[ImportedMessage], proven: Proven | None) -> Iterator[ImportedMessage]:
    """Put each result right after its call, and injected text with the request that follows it.

    A longer transcript gives the same messages and then more, so a call that still waits for its result
    at the end is left for the next import. Without `proven`, nothing gets evidence.
    """
    waiting: list[ImportedMessage] = []
    results: dict[str, ImportedMessage | None] = {}
    used: set[str] = set()

    def release() -> Iterator[ImportedMessage]:
        for entry in waiting:
            calls = [ToolCall(_unused(c.id, used), c.name, c.arguments) for c in entry.message.calls]
            yield entry._replace(message=replace(entry.message, calls=tuple(calls))) if calls else entry
            for given, call in zip(entry.message.calls, calls, strict=True):
                yield _result(call, results.pop(given.id, None), entry.time, proven)
        waiting.clear()

    for entry in _with_context(entries):
        message = entry.message
        if message.role == "tool" and results.get(message.call_id, entry) is None:
            results[message.call_id] = entry
        elif message.role == "tool":
            waiting.append(
                ImportedMessage(Message(role="user", appended=f"[Tool result]\n{message.text}"), entry.time)
            )
        elif message.content or message.calls or message.images:
            if any(call.id in results for call in message.calls):
                yield from release()
            waiting.append(entry)
            results |= dict.fromkeys(call.id for call in message.calls)
        is_request = message.role == "user" and message.text
        if is_request or all(results.values()) or len(waiting) > _MOST_WAITING:
            yield from release()
    if waiting and waiting[-1].message.role == "assistant" and not waiting[-1].message.calls:
        yield from release()


def _with_context(entries: Iterable[ImportedMessage]) -> Iterator[ImportedMessage]:
    held: list[ImportedMessage] = []
    for entry in entries:
        message = entry.message
        if message.role == "user":
            held.append(entry)
            if not (message.text or message.images or len(held) > _MOST_WAITING):
                continue
        if held:
            injected = "\n".join(filter(None, (each.message.appended for each in held)))
            yield held[-1]._replace(message=replace(held[-1].message, appended=injected))
            held.clear()
        if message.role != "user":
            yield entry


def _unused(call_id: str, used: set[str]) -> str:
    spare = len(used)
    while not call_id or call_id in used:
        call_id, spare = f"call_{spare}", spare + 1
    used.add(call_id)
    return call_id


def _result(
    call: ToolCall, result: ImportedMessage | None, time: int, proven: Proven | None
) -> ImportedMessage:
    if not result:
        return ImportedMessage(Message(role="tool", call_id=call.id, text=NO_RESULT, outcome="failed"), time)
    evidence = result.message.evidence if proven else ()
    if proven and result.succeeded and call.name.lower() in SHELL_TOOLS:
        given = decoded(call.arguments)
        if isinstance(given.get("command"), str) and not any(map(given.get, _IN_BACKGROUND)):
            evidence = proven(as_text(given["command"]), result.message.text)
    return ImportedMessage(replace(result.message, call_id=call.id, evidence=evidence), result.time)
