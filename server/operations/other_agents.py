"""What another agent may read: the briefing, skills and past sessions. All of it is masked."""

import asyncio
import sqlite3
from functools import partial

import msgspec

from ..agent.approval import NobodyToAsk
from ..agent.tool import Call, Role
from ..app.app import App
from ..context.reading import describe, entries, local_time, position_of
from ..context.search.documents import RECALLED
from ..context.search.snippet import best_spans
from ..core.errors import ModelError, NightdeskError
from ..core.events import Sink
from ..core.ports import Reply, Request
from ..core.text import encodable
from ..core.transcript import Transcript
from ..core.words import query_terms
from . import briefing

MOST_CHARACTERS = 100_000
_FOUND, _RECENT = 3, 15


class _OtherModel:
    """Stands for the other agent's model, whose window sets the size of a result."""

    name, window, compact_at = "", 48_000, None

    async def complete(self, request: Request, emit: Sink) -> Reply:
        raise ModelError("Another agent's model cannot be called.")


async def brief(app: App, task: str) -> str:
    """The briefing, after the memory that a session of our own has in its system prompt."""
    _check_size(task)
    found = await briefing.brief(app, briefing.BriefParams(task))
    parts = await asyncio.to_thread(app.library.memory_prompt), found.text
    return await _masked(app, "\n\n".join(filter(None, parts)) or "Nothing is known that fits this task.")


async def view_skill(app: App, **arguments: str) -> str:
    """Run the agent's own `skill_view`, outside any session."""
    tool, given = app.runtime.roles.tools["skill_view"], msgspec.json.encode(arguments).decode()
    _check_size(given)
    role = Role("other", _OtherModel(), {}, NobodyToAsk(), steps=0)
    result = await tool.run(tool.parse(given), Call("", role, Transcript("", "", []), app.emit, "", 0))
    return await _masked(app, result if isinstance(result, str) else result.text)


async def search_sessions(app: App, query: str, session_id: str, message_id: int) -> str:
    """Each message is masked whole and then cut, since part of a password is no longer recognised.

    That is why the titles and snippets of our own search are not used.
    """
    _check_size(query)
    await app.runtime.secrets.refresh()
    mask = app.runtime.secrets.masker.mask

    def read(db: sqlite3.Connection, session: int, around: int, reach: int, room: int) -> str:
        info, centre = describe(db, session), position_of(db, session, around) if around else 0
        lines = [f"Session {info.session_id}, {local_time(info.updated)}, {info.messages:,} messages"]
        for entry in entries(db, session, centre - reach, centre + reach + 1):
            text = _excerpt(mask(entry.full_text), query, room if entry.position == centre else 600)
            lines.append(f"{entry.message.id} {entry.message.role}: {text}")
        return "\n".join(lines)

    if session_id and (message_id or not query):
        places, reach, room = [(session_id, message_id)], 5, 16_000
    elif query:
        hits = await app.search.find(query, _FOUND, only=session_id)
        places, reach, room = [(hit.session_id, hit.message_id) for hit in hits], 2, 1_500
    elif message_id:
        raise NightdeskError("Give the session_id of that message too.")
    else:
        places, reach, room = [(info.session_id, 0) for info in await app.log.recent(_RECENT)], 0, 200
    found = [await app.log.view(id, partial(read, around=at, reach=reach, room=room)) for id, at in places]
    return encodable("\n\n".join([RECALLED, *found])) if found else "No session was found."


def _excerpt(text: str, query: str, room: int) -> str:
    spans = best_spans(text, query_terms(query)) if query and len(text) > room else []
    start = max(0, spans[0][0] - room // 4) if spans else 0
    return f"{'…' * bool(start)}{text[start : start + room]}{'…' * (start + room < len(text))}"


def _check_size(text: str) -> None:
    if len(text) > MOST_CHARACTERS:
        raise NightdeskError(f"A request holds at most {MOST_CHARACTERS:,} characters.")


async def _masked(app: App, text: str) -> str:
    await app.runtime.secrets.refresh()
    return await asyncio.to_thread(app.runtime.secrets.masker.mask, encodable(text))
