"""Plays a recorded conversation through the real loop, adapters and compactor."""

from collections import deque
from contextlib import asynccontextmanager

from msgspec.structs import replace

from server.agent import loop
from server.agent.compactor import Compactor
from server.agent.tool import Role, Tool, ToolResult
from server.app.app import App
from server.context.compaction.exchanges import exchanges
from server.core.events import Compacted, Failure
from server.core.ports import Frontend
from server.core.settings import load_settings

from .model import Say, ScriptedModel

SUMMARY = (
    "## Active Task\nFix it.\n## Resolved\nRead it.\n## Pending Questions\nNone.\n## Remaining Work\nTest."
)
PROMPT = "Work on the task in small steps, and check each one before going on. " * 100


class Replay:
    def __init__(self, server, app, model, transcript, engine):
        self.server, self.app, self.model, self.transcript = server, app, model, transcript
        self.events = []
        self.summarise = lambda seen: Say(SUMMARY)
        self.compactor = Compactor(engine, app.model)
        self._results = deque()
        tools = {"bash": Tool("bash", "Run a command.", dict, self._answer, schema={"type": "object"})}
        self.role = Role("main", model, tools, None, 1, make_room=self.compactor.make_room)
        transcript.tools = [tools["bash"].spec()]
        server.script = lambda seen: self._reply if seen.tools else self.summarise(seen)

    async def play(self, messages):
        """Stops at the first turn that ends in an error, and tells whether all were played."""
        for first, *results in exchanges(messages):
            if first.role == "user":
                await self.transcript.append(replace(first))
                continue
            calls = [("bash", call.arguments) for call in first.calls]
            self._reply = Say(first.text, calls, reasoning="Let me think.")
            self._results = deque(results)
            if (await loop.run(self.role, self.transcript, self.events.append)).stop == "error":
                return False
        return True

    async def compact(self, focus=""):
        return await self.compactor.compact(self.transcript, self.role, self.events.append, focus)

    @property
    def compactions(self):
        return [event for event in self.events if isinstance(event, Compacted)]

    @property
    def failures(self):
        return [event.message for event in self.events if isinstance(event, Failure)]

    @property
    def summary_requests(self):
        return [seen for seen in self.server.requests if not seen.tools]

    async def _answer(self, arguments, call):
        result = self._results.popleft()
        return ToolResult(result.text, changed=result.changed, skills=result.skills)


@asynccontextmanager
async def replay(
    places,
    window,
    provider="openai-compatible",
    *,
    believed=None,
    system=PROMPT,
    engine="default",
):
    """The server enforces `window`. Nightdesk is told `believed`, which is by default the truth."""
    with ScriptedModel(window=window) as server:
        settings = load_settings(server.settings(provider) | {"context_window": believed or window})
        app = App(places, settings, Frontend())
        try:
            yield Replay(server, app, await app.model(), await app.log.create(system, []), engine)
        finally:
            await app.close()
