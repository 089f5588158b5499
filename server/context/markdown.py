"""Markdown transcripts, written when somebody wants to open one.

A long session is cut into parts, so that showing a message costs its part and not the whole session.
"""

import hashlib
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..core.files import write_atomically
from ..core.shape import Shape
from ..core.stamps import Stamp, stamp
from ..core.text import fenced, one_line, printable
from ..core.words import query_terms
from .reading import LogEntry, SessionInfo, describe, entries, local_time, timestamp
from .search.snippet import best_spans

_PART_BYTES = 150_000
_OVERHEAD_BYTES = 300
"""Counted for each message, so that a part of short ones is as quick to write as a part of long ones."""
_REMEMBERED_PARTS = 500
_ACTIVE_MARKUP = re.compile(r"<[a-zA-Z/!?]|!\[|```|~~~|\n *(?:#|[=-]+ *\n)")
_PUNCTUATION = re.compile(r"[\\`*\[\]<>]")


class TranscriptLocation(Shape):
    path: str
    line: int
    """From 1."""


class _Part(NamedTuple):
    session: int
    number: int
    start: int
    stop: int
    is_last: bool


class _Written(NamedTuple):
    part: _Part
    stamp: Stamp
    lines: list[int]
    """Where each message's body starts."""


class Transcripts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: dict[Path, _Written] = {}

    def locate(
        self, db: sqlite3.Connection, session: int, position: int | None, query: str
    ) -> TranscriptLocation:
        """The line of the message that best matches `query`; with no position, the top of the first part."""
        info, part = describe(db, session), _part_of(db, session, position or 0)
        path = self._folder / _file_name(info.session_id, part.number)
        written = self._written.pop(path, None)
        if not written or (written.part, written.stamp) != (part, stamp(path)):
            data, lines = _render(db, info, part)
            if not path.is_file() or path.read_bytes() != data:
                self._folder.mkdir(exist_ok=True)
                write_atomically(path, data, 0o600)
            written = _Written(part, stamp(path), lines)
        self._written[path] = written
        if len(self._written) > _REMEMBERED_PARTS:
            del self._written[next(iter(self._written))]

        if position is None:
            return TranscriptLocation(path=str(path), line=1)
        (body,) = map(_body, entries(db, session, position, position + 1))
        spans = best_spans(body, query_terms(query))
        below = body.count("\n", 0, spans[0][0]) if spans else body.startswith("```")
        return TranscriptLocation(path=str(path), line=written.lines[position - part.start] + below)

    def remove(self, session_id: str) -> None:
        for path in self._folder.glob(f"{_stem(session_id)}.*"):
            path.unlink(missing_ok=True)


def _part_of(db: sqlite3.Connection, session: int, position: int) -> _Part:
    number, start, stop, size = 1, 0, 0, 0
    for (length,) in db.execute(
        "SELECT length(body) FROM messages WHERE session = ? ORDER BY position", (session,)
    ):
        if size > _PART_BYTES:
            if position < stop:
                return _Part(session, number, start, stop, is_last=False)
            number, start, size = number + 1, stop, 0
        size += length + _OVERHEAD_BYTES
        stop += 1
    return _Part(session, number, start, stop, is_last=True)


def _stem(session_id: str) -> str:
    """An imported id can be anything, `../x` and `CON` included, and two may differ only in case."""
    readable = re.sub(r"[^a-zA-Z0-9_]+", "-", session_id).strip("-")[:60] or "session"
    return f"{readable}-{hashlib.sha256(session_id.encode()).hexdigest()[:10]}"


def _file_name(session_id: str, number: int) -> str:
    return f"{_stem(session_id)}.md" if number == 1 else f"{_stem(session_id)}.part{number}.md"


def _render(db: sqlite3.Connection, info: SessionInfo, part: _Part) -> tuple[bytes, list[int]]:
    head = f"# {_inline(info.title)}\n\nSession {_inline(info.session_id)}"
    if part.number > 1:
        head += f", part {part.number}. [Earlier messages]({_file_name(info.session_id, part.number - 1)})"
    blocks, lines, last_line = [head], [], head.count("\n") + 1
    for entry in entries(db, part.session, part.start, part.stop):
        if body := _body(entry):
            blocks += _heading(entry), body
            last_line += 4
        lines.append(last_line)
        last_line += body.count("\n")
    if not part.is_last:
        blocks.append(f"[Later messages]({_file_name(info.session_id, part.number + 1)})")
    return "\n\n".join(blocks).encode() + b"\n", lines


def _body(entry: LogEntry) -> str:
    return "\n\n".join(_blocks(entry))


def _heading(entry: LogEntry) -> str:
    message = entry.message
    if message.role == "user":
        return f"## User · {message.id} · {local_time(timestamp(entry.time))}"
    if message.role == "assistant":
        return f"### Assistant · {message.id}"
    return f"#### Result · {message.id}" + ("" if message.outcome == "ok" else f" · {message.outcome}")


def _blocks(entry: LogEntry) -> Iterator[str]:
    # Text with markup is fenced: a preview would load its images, and an open fence would swallow the rest.
    text, is_result = printable(entry.text).strip("\n"), entry.message.role == "tool"
    if text or is_result:
        yield fenced(text) if is_result or _ACTIVE_MARKUP.search(f"\n{text}\n") else text
    if entry.message.images:
        yield "*(with an image)*"
    for call, given in entry.calls:
        yield f"**{_inline(one_line(call.name))}**"
        yield fenced(printable(given))


def _inline(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", text)
