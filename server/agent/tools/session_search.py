"""The `session_search` tool: find past sessions, read around a message, or list the recent ones."""

import re
import sqlite3
from collections.abc import Callable, Collection, Iterable
from functools import partial

from msgspec import Struct, structs

from ...context.log import SessionLog
from ...context.reading import LogEntry, SessionInfo, describe, entries, local_time, position_of
from ...context.search import SessionHit, SessionSearch
from ...context.search.documents import RECALLED
from ...context.search.snippet import best_spans, highlight
from ...context.tables import UnknownSessionError
from ...core.text import clip, counted
from ...core.transcript import Transcript
from ...core.words import query_terms
from ..tool import Call, Tool

_DESCRIPTION = (
    "Recall earlier sessions, and parts of this one that were compacted away. query (plain words) finds the"
    " best sessions. session_id with around_message_id reads from that message; add query to jump within a"
    " long one. No arguments lists recent sessions."
)
_EITHER_SIDE, _AT_EACH_END = 5, 3
_MOST_SESSIONS, _RECENT_SESSIONS = 3, 15
_CHARACTERS_PER_SESSION = 4_000
_CUT_WORD = re.compile(r"(?<=^…)[!-~]+|[!-~]+(?=…$)")

Mask = Callable[[str], str]
"""Applied before a text is cut, since part of a password is no longer recognised."""


class SessionSearchArguments(Struct):
    query: str = ""
    session_id: str = ""
    around_message_id: int = 0


def session_search_tool(log: SessionLog, search: SessionSearch, mask: Mask) -> Tool[SessionSearchArguments]:
    async def run(arguments: SessionSearchArguments, call: Call) -> str:
        query, budget = arguments.query.strip(), call.output_limit - len(RECALLED) - 200
        if arguments.around_message_id or (arguments.session_id and not query):
            session_id = arguments.session_id or call.transcript.session_id
            scroll = partial(
                _scroll, message_id=arguments.around_message_id, query=query, budget=budget, mask=mask
            )
            answer = await log.view(session_id, scroll)
        elif query:
            answer = await find(query, arguments.session_id, call.transcript, budget)
        else:
            recent = await log.recent(min(_RECENT_SESSIONS, budget // 200))
            answer = (
                "\n".join(_header(info, call.transcript.session_id, mask) for info in recent)
                or "No sessions yet."
            )
        return clip(f"{RECALLED}\n{answer}", call.output_limit - 50)

    async def find(query: str, only: str, transcript: Transcript, budget: int) -> str:
        if only:
            await log.info(only)
        limit = max(1, min(_MOST_SESSIONS, budget // 1_800))
        in_view = transcript.session_id, await _positions_in_view(log, transcript)
        hits = await search.find(query, limit, in_view=in_view, only=only)
        if not hits:
            return "Nothing matches. Try other words, or no arguments for the recent sessions."
        share = min(_CHARACTERS_PER_SESSION, budget // len(hits))
        found = [
            await log.view(
                hit.session_id, partial(_context, hit=hit, in_view=in_view, budget=share, mask=mask)
            )
            for hit in hits
        ]
        return "\n\n".join([*found, "To read a message in full, give its session_id and around_message_id."])

    return Tool("session_search", _DESCRIPTION, SessionSearchArguments, run, "search", "Recall", ("query",))


async def _positions_in_view(log: SessionLog, transcript: Transcript) -> set[int]:
    """Messages that the model can see whole. One that a compaction cut short is still worth finding."""
    try:
        history = await log.history(transcript.session_id, abandoned=True)
    except UnknownSessionError:
        return set()
    seen = {message.id: (message.text, message.calls, message.appended) for message in transcript.messages}
    return {
        position
        for position, message in enumerate(history)
        if (copy := seen.get(message.id))
        and copy[:2] == (message.text, message.calls)
        and (message.text or copy[2] == message.appended)
    }


def _context(
    db: sqlite3.Connection,
    session: int,
    hit: SessionHit,
    in_view: tuple[str, Collection[int]],
    budget: int,
    mask: Mask,
) -> str:
    centre = position_of(db, session, hit.message_id)
    spans = (
        (0, _AT_EACH_END),
        (centre - _EITHER_SIDE, centre + _EITHER_SIDE + 1),
        (hit.messages - _AT_EACH_END, hit.messages),
    )
    left_out = in_view[1] if hit.session_id == in_view[0] else ()
    chosen = {
        e.position: e for span in spans for e in entries(db, session, *span) if e.position not in left_out
    }
    marked = highlight(mask(_CUT_WORD.sub("", hit.snippet)), hit.matched, "«", "»")
    head = f"{_header(hit, in_view[0], mask)}\nMatch in {hit.message_id}: {marked}"
    room = budget - len(head)
    return "\n".join([head, *_lines(chosen, centre, " ".join(hit.matched), room, room // 4, mask)])


def _scroll(
    db: sqlite3.Connection, session: int, message_id: int, query: str, budget: int, mask: Mask
) -> str:
    info = describe(db, session)
    centre = position_of(db, session, message_id) if message_id else 0
    near = entries(db, session, centre - _EITHER_SIDE, max(centre, _EITHER_SIDE) + _EITHER_SIDE + 1)
    chosen = {entry.position: entry for entry in near}
    if asked := chosen.get(centre):
        # A compaction may have cut what was appended to a prompt, such as an attached file.
        chosen[centre] = asked._replace(message=structs.replace(asked.message, text=asked.message.content))
    head = _header(info, "", mask)
    room = budget - len(head)
    lines = [head, *_lines(chosen, centre, query, room, room * 3 // 4, mask)]
    if later := info.messages - 1 - max(chosen, default=-1):
        lines.append(f"[{counted(later, 'later message')}]")
    return "\n".join(lines)


def _lines(
    chosen: dict[int, LogEntry], centre: int, query: str, room: int, for_centre: int, mask: Mask
) -> Iterable[str]:
    """The centre gets its share first. The others split the rest, short ones leaving more for long ones."""
    texts = {position: mask(entry.full_text) for position, entry in chosen.items()}
    shown = {centre: _excerpt(texts.pop(centre), query, for_centre)} if centre in texts else {}
    room -= sum(map(len, shown.values())) + 20 * len(chosen)
    for index, position in enumerate(sorted(texts, key=lambda position: len(texts[position]))):
        text, share = texts[position], max(20, room // (len(texts) - index))
        shown[position] = text if len(text) <= share else f"{text[: share - 1]}…"
        room -= len(shown[position])
    previous = -1
    for position in sorted(shown):
        if position > previous + 1:
            yield f"[{counted(position - previous - 1, 'message')}]"
        previous, message = position, chosen[position].message
        if shown[position]:
            yield f"{message.id} {message.role}: {shown[position]}"


def _excerpt(text: str, query: str, limit: int) -> str:
    if len(text) > limit and (spans := best_spans(text, query_terms(query))):
        start = max(0, min(spans[0][0] - limit // 4, len(text) - limit))
        return (
            f"{'…' if start else ''}{text[start : start + limit]}{'…' if start + limit < len(text) else ''}"
        )
    return clip(text, limit)


def _header(info: SessionInfo, current: str, mask: Mask) -> str:
    this = " (this session)" if info.session_id == current else ""
    size, title = counted(info.messages, "message"), mask(_CUT_WORD.sub("", info.title))
    return f"Session {info.session_id}{this}, {local_time(info.updated)}, {size}: {title}"
