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
from ..core.text import one_line, printable
from ..core.words import query_terms
from .reading import Entry, describe, entries, local_time, timestamp
from .search.snippet import best_spans

_PART_BYTES = 250_000
_OVERHEAD_BYTES = 300
"""Counted for each message, so that a part of short ones is as quick to write as a part of long ones."""
_REMEMBERED_PARTS = 32
_ACTIVE_MARKUP = re.compile(r"<[a-zA-Z/!?]|!\[|```|~~~|^\s*(?:#|[=-]+\s*$)", re.MULTILINE)
_PUNCTUATION = re.compile(r"[\\`*\[\]<>]")


class TranscriptLocation(Shape):
    path: str
    line: int
    """From 1."""


class _Part(NamedTuple):
    text: str
    bodies: list[tuple[int, int]]
    """Where in the text each message starts and stops."""


class Transcripts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts: dict[tuple[int, int, int, bool], _Part] = {}

    def locate(
        self, db: sqlite3.Connection, session: int, position: int | None, query: str
    ) -> TranscriptLocation:
        """The line of the message that best matches `query`; with no position, the top of the first part."""
        info = describe(db, session)
        number, start, stop = _part_of(db, session, position or 0)
        key = session, start, stop, stop < info.messages
        part = self._parts.pop(key, None) or _render(db, *key, number)
        self._parts[key] = part
        if len(self._parts) > _REMEMBERED_PARTS:
            del self._parts[next(iter(self._parts))]

        path = self._folder / _file_name(info.session_id, number)
        data = part.text.encode()
        if not path.is_file() or path.read_bytes() != data:
            self._folder.mkdir(exist_ok=True)
            write_atomically(path, data, 0o600)
        if position is None:
            return TranscriptLocation(path=str(path), line=1)
        offset, end = part.bodies[position - start]
        if spans := best_spans(part.text[offset:end], query_terms(query)):
            offset += spans[0][0]
        return TranscriptLocation(path=str(path), line=part.text.count("\n", 0, offset) + 1)

    def remove(self, session_id: str) -> None:
        self._parts.clear()
        for path in self._folder.glob(f"{_stem(session_id)}.*"):
            path.unlink(missing_ok=True)


def _part_of(db: sqlite3.Connection, session: int, position: int) -> tuple[int, int, int]:
    number, start, stop, size = 1, 0, 0, 0
    for (length,) in db.execute(
        "SELECT length(body) FROM messages WHERE session = ? ORDER BY position", (session,)
    ):
        if size > _PART_BYTES:
            if position < stop:
                break
            number, start, size = number + 1, stop, 0
        size += length + _OVERHEAD_BYTES
        stop += 1
    return number, start, stop


def _stem(session_id: str) -> str:
    """An imported id can be anything, `../x` and `CON` included, and two may differ only in case."""
    readable = re.sub(r"[^a-zA-Z0-9_]+", "-", session_id).strip("-")[:60] or "session"
    return f"{readable}-{hashlib.sha256(session_id.encode()).hexdigest()[:10]}"


def _file_name(session_id: str, number: int) -> str:
    return f"{_stem(session_id)}.md" if number == 1 else f"{_stem(session_id)}.part{number}.md"


def _render(db: sqlite3.Connection, session: int, start: int, stop: int, more: bool, number: int) -> _Part:
    info = describe(db, session)
    head = f"# {_inline(info.title)}\n\nSession {_inline(info.session_id)}"
    if number > 1:
        head += f", part {number}. [Earlier messages]({_file_name(info.session_id, number - 1)})"
    pieces, bodies, offset = [head], [], len(head)
    for entry in entries(db, session, start, stop):
        heading = f"\n\n{_heading(entry)}\n\n"
        body = "\n\n".join(_blocks(entry))
        pieces += heading, body
        offset += len(heading)
        bodies.append((offset + (body.index("\n") + 1 if body.startswith("```") else 0), offset + len(body)))
        offset += len(body)
    if more:
        pieces.append(f"\n\n[Later messages]({_file_name(info.session_id, number + 1)})")
    return _Part("".join([*pieces, "\n"]), bodies)


def _heading(entry: Entry) -> str:
    message = entry.message
    if message.role == "user":
        return f"## User · {message.id} · {local_time(timestamp(entry.time))}"
    if message.role == "assistant":
        return f"### Assistant · {message.id}"
    return f"#### Result · {message.id}" + ("" if message.outcome == "ok" else f" · {message.outcome}")


def _blocks(entry: Entry) -> Iterator[str]:
    # Text with markup is fenced: a preview would load its images, and an open fence would swallow the rest.
    if text := printable(entry.text).strip("\n"):
        yield _fenced(text) if entry.message.role == "tool" or _ACTIVE_MARKUP.search(text) else text
    if entry.message.images:
        yield "*(with an image)*"
    for call, given in entry.calls:
        yield f"**{_inline(one_line(call.name))}**"
        yield _fenced(printable(given))


def _fenced(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("```+", text)), default=2) + 1)
    return f"{fence}\n{text}\n{fence}"


def _inline(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", text)
