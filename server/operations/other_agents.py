"""What another agent may read: the briefing, skills and past sessions. All of it is masked."""

import asyncio
from typing import Any, Literal

import msgspec

from ..agent.approval import NobodyToAsk
from ..agent.tool import Call, Role
from ..app.app import App
from ..core.errors import ModelError, NightdeskError
from ..core.events import Sink
from ..core.ports import Reply, Request
from ..core.text import encodable
from ..core.transcript import Transcript
from . import briefing

MOST_CHARACTERS = 100_000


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


async def look_up(app: App, name: Literal["skill_view", "session_search"], /, **arguments: Any) -> str:
    """Run one of the agent's own reading tools, outside any session."""
    tool, given = app.runtime.roles.tools[name], msgspec.json.encode(arguments).decode()
    _check_size(given)
    role = Role("other", _OtherModel(), {}, NobodyToAsk(), steps=0)
    result = await tool.run(tool.parse(given), Call("", role, Transcript("", "", []), app.emit, "", 0))
    return await _masked(app, result if isinstance(result, str) else result.text)


def _check_size(text: str) -> None:
    if len(text) > MOST_CHARACTERS:
        raise NightdeskError(f"A request holds at most {MOST_CHARACTERS:,} characters.")


async def _masked(app: App, text: str) -> str:
    await app.runtime.secrets.refresh()
    return await asyncio.to_thread(app.runtime.secrets.masker.mask, encodable(text))
