"""pi: a file to a session. Its branches are read in the order in which they were written."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core.messages import Image, Message
from ..chat_form import as_name, as_text, content_of
from .entries import Header, ImportedMessage, Record, as_record, blocks_of, call_of, seconds_of, user_message

NAME = "pi"
HOME_VARIABLE, HOME, TRANSCRIPTS = "PI_CODING_AGENT_DIR", ".pi/agent", ("sessions/**/*.jsonl",)


def header(records: Sequence[Record], path: Path) -> Header | None:
    first = records[0]
    return (
        Header(as_text(first.get("id")), as_text(first.get("cwd")))
        if first.get("type") == "session"
        else None
    )


def entries(record: Record) -> Iterator[ImportedMessage]:
    given = as_record(record.get("message"))
    time, role = seconds_of(record.get("timestamp")), given.get("role", record.get("type"))
    blocks = blocks_of((given or record).get("content"))
    text, images = content_of([block for block in blocks if block.get("type") != "toolCall"])
    if role in ("user", "custom", "hookMessage", "custom_message"):
        yield ImportedMessage(user_message(text, images, typed=role == "user"), time)
    elif role == "assistant":
        uses = (block for block in blocks if block.get("type") == "toolCall")
        calls = tuple(call_of(use.get("id"), use.get("name"), use.get("arguments")) for use in uses)
        yield ImportedMessage(Message(role="assistant", text=text, calls=calls), time)
    elif role == "toolResult":
        yield _result(as_name(given.get("toolCallId")), text, not given.get("isError"), time, images)
    elif role == "bashExecution" and not given.get("excludeFromContext"):  # The user ran it, with `!`.
        call = call_of("typed", "bash", {"command": given.get("command")})
        yield ImportedMessage(Message(role="assistant", calls=(call,)), time)
        yield _result(call.id, as_text(given.get("output")), given.get("exitCode") == 0, time)


def _result(
    call_id: str, text: str, succeeded: bool, time: int, images: tuple[Image, ...] = ()
) -> ImportedMessage:
    message = Message(
        role="tool", call_id=call_id, text=text, images=images, outcome="ok" if succeeded else "failed"
    )
    return ImportedMessage(message, time, succeeded)
