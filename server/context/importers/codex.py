"""Codex: a "rollout" file to a session, of the Responses API's items among events that repeat them."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core.messages import Message, ToolCall
from ..chat_form import as_name, as_text, content_of
from .entries import (
    SHELL_TOOLS,
    Header,
    ImportedMessage,
    Record,
    as_record,
    call_of,
    decoded,
    seconds_of,
    user_message,
)

NAME = "Codex"
HOME_VARIABLE, HOME = "CODEX_HOME", ".codex"
TRANSCRIPTS = ("sessions/**/*.jsonl", "archived_sessions/**/*.jsonl")

_INJECTED = ("# AGENTS.md instructions", "Warning: ", "Another language model started")
_EDITOR_CONTEXT = ("# Context from my IDE", "# Files mentioned by the user")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.M)
_STATUS = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)$", re.M)


def header(records: Sequence[Record], path: Path) -> Header | None:
    first = records[0]
    if first.get("type") == "session_meta":
        meta = as_record(first.get("payload"))
        subagent = as_record(meta.get("source")).get("subagent")
        parent = as_record(as_record(subagent).get("thread_spawn")).get("parent_thread_id")
        attended = not subagent and meta.get("source") != "mcp"
        return Header(as_text(meta.get("id")), as_text(meta.get("cwd")), as_text(parent), attended)
    is_early_form = {"id", "timestamp", "instructions"} <= first.keys() and "messages" not in first
    return Header(as_text(first["id"])) if is_early_form else None


def entries(record: Record) -> Iterator[ImportedMessage]:
    item = as_record(record.get("payload")) if record.get("type") == "response_item" else record
    time, kind = seconds_of(record.get("timestamp")), item.get("type")
    if kind == "message" and item.get("role") == "user":
        yield ImportedMessage(_request(item), time)
    elif kind == "message" and item.get("role") == "assistant":
        yield ImportedMessage(Message(role="assistant", text=content_of(item.get("content"))[0]), time)
    elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
        yield ImportedMessage(Message(role="assistant", calls=(_call(item),)), time)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        yield _result(item, time)


def _request(item: Record) -> Message:
    text, images = content_of(item.get("content"))
    kinds = as_record(item.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    from_user = not isinstance(kinds, list) or all(as_text(kind).startswith("user.") for kind in kinds)
    if text.lstrip().startswith(_EDITOR_CONTEXT):
        *context, request = _REQUEST.split(text)
        if context and from_user:
            return Message(role="user", text=request.strip(), appended="".join(context), images=images)
        from_user = False
    return user_message(text, images, typed=from_user and not text.startswith(_INJECTED))


def _call(item: Record) -> ToolCall:
    """A command line goes under `command`, where Nightdesk looks for it."""
    name, arguments = item.get("name", "local_shell"), item.get("arguments", item.get("action"))
    if "input" in item:
        arguments = {"input": item["input"]}
    elif name in SHELL_TOOLS and (given := decoded(as_text(arguments))):
        line = given.pop("cmd", None) or given.get("command")
        if isinstance(line, list):
            words = [*map(as_text, line)]
            line = words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else shlex.join(words)
        arguments = given | {"command": line}
    return call_of(item.get("call_id"), name, arguments)


def _result(item: Record, time: int) -> ImportedMessage:
    text, images = content_of(item.get("output"))
    wrapped = decoded(text) if text.startswith('{"output"') else {}
    if "metadata" in wrapped:
        text, status = (
            as_text(wrapped.get("output")),
            as_text(as_record(wrapped["metadata"]).get("exit_code")),
        )
    else:
        head, is_framed, _ = text[:1_000].partition("\nOutput:")
        status = found[1] if is_framed and (found := _STATUS.search(head)) else ""
    message = Message(
        role="tool",
        call_id=as_name(item.get("call_id")),
        text=text,
        images=images,
        outcome="ok" if status in ("", "0") else "failed",
    )
    return ImportedMessage(message, time, status == "0")
