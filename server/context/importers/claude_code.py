"""Claude Code: a file to a session, with a line for each block of a message."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core.messages import Message
from ..chat_form import as_name, as_text, content_of
from .entries import Header, ImportedMessage, Record, as_record, blocks_of, call_of, seconds_of, user_message

NAME = "Claude Code"
HOME_VARIABLE, HOME, TRANSCRIPTS = "CLAUDE_CONFIG_DIR", ".claude", ("projects/**/*.jsonl",)

_NAMED_BY_ID = re.compile(r"[0-9a-f-]{36}|agent-[\w-]+")
_NOT_TYPED = ("isMeta", "isSidechain", "isCompactSummary", "isVisibleInTranscriptOnly", "sourceToolUseID")
_INJECTED = (
    *("[Request interrupted", "Caveat: The messages below", "This session is being continued"),
    *("Stop hook feedback", "Base directory for this skill", "Implement the following plan:"),
)
_COMMAND = re.compile(
    r"<command-name>([^<]+)</command-name>[\s\S]{0,300}?<command-args>([^<]+)</command-args>"
)
_REJECTED = "The user doesn't want to "
_REASON = re.compile(r"the user said:\s*(?!The user )(\S.*?)(?:\n\nNote: |\Z)", re.S)
_UNFINISHED = ("interrupted", "backgroundTaskId", "returnCodeInterpretation")


def header(records: Sequence[Record], path: Path) -> Header | None:
    first = next((r for r in records if r.get("type") in ("user", "assistant") and "message" in r), None)
    if not first:
        return None
    session = as_text(first.get("sessionId"))
    if _NAMED_BY_ID.fullmatch(path.stem):  # A resumed session begins with lines of the one before it.
        parent = session if path.stem.startswith("agent-") else ""
        return Header(f"{session}-{path.stem}" if parent else path.stem, as_text(first.get("cwd")), parent)
    return Header(session, as_text(first.get("cwd")))


def entries(record: Record) -> Iterator[ImportedMessage]:
    time, kind = seconds_of(record.get("timestamp")), record.get("type")
    blocks = blocks_of(as_record(record.get("message")).get("content"))
    rest = [block for block in blocks if block.get("type") not in ("tool_use", "tool_result")]
    attachment = as_record(record.get("attachment"))
    if kind == "assistant":
        uses = (block for block in blocks if block.get("type") == "tool_use")
        calls = tuple(call_of(use.get("id"), use.get("name"), use.get("input")) for use in uses)
        yield ImportedMessage(Message(role="assistant", text=content_of(rest)[0], calls=calls), time)
    elif kind == "user":
        yield from (_result(block, record, time) for block in blocks if block.get("type") == "tool_result")
        if rest:  # Text beside a result comes from a hook.
            yield ImportedMessage(_request(rest, _is_typed(record) and len(rest) == len(blocks)), time)
    elif attachment.get("type") == "queued_command":  # It came while the agent was working.
        typed = _is_typed(record) and _is_typed(attachment) and attachment.get("commandMode") == "prompt"
        yield ImportedMessage(_request(blocks_of(attachment.get("prompt")), typed), time)


def _is_typed(record: Record) -> bool:
    sender = as_record(record.get("origin")).get("kind", "human")
    return sender == "human" and not any(map(record.get, _NOT_TYPED))


def _request(blocks: list[Record], typed: bool) -> Message:
    text, images = content_of(blocks)
    if typed and text.startswith("<command-") and (command := _COMMAND.search(text[:10_000])):
        return Message(role="user", text=" ".join(command.groups()).strip(), images=images)
    texts = (content_of([block])[0] for block in blocks)
    parts = [user_message(each, typed=typed and not each.startswith(_INJECTED)) for each in texts]
    words = "\n".join(part.text for part in parts if part.text)
    injected = "\n".join(part.appended for part in parts if part.appended)
    return Message(role="user", text=words, appended=injected, images=images)


def _result(block: Record, record: Record, time: int) -> ImportedMessage:
    (text, images), call_id = content_of(block.get("content")), as_name(block.get("tool_use_id"))
    # A command can print anything, but its failure begins with "Exit code".
    if block.get("is_error") and text.startswith(_REJECTED):
        reason = (found[1].strip(),) if (found := _REASON.search(text)) else ()
        return ImportedMessage(
            Message(role="tool", call_id=call_id, text=text, outcome="rejected", evidence=reason), time
        )
    failed = bool(block.get("is_error"))
    message = Message(
        role="tool", call_id=call_id, text=text, images=images, outcome="failed" if failed else "ok"
    )
    return ImportedMessage(
        message, time, not (failed or any(map(as_record(record.get("toolUseResult")).get, _UNFINISHED)))
    )
