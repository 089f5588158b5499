"""The main agent's role: its tools, gate and budget, and the prompt that a session starts with."""

import asyncio
from collections.abc import Sequence
from typing import Any

from ..agent.approval import Approvals
from ..agent.compactor import Compactor
from ..agent.prompt import system_prompt
from ..agent.tool import Budget, Call, Role, Tool
from ..agent.toolbox import workspace_tools
from ..agent.tools.delegate import delegate_tool
from ..agent.tools.session_search import session_search_tool
from ..agent.tools.skills import skill_tools
from ..core.events import Sink
from ..core.messages import ToolSpec
from ..core.ports import Model
from ..core.transcript import Transcript
from ..review.tools import memory_tool
from ..skills.format import Skill
from ..workspace.commands import Commands, Sandbox, sandbox_for
from . import App

_LEARNING_WRITES = ("skill_manage", "memory")
_SKILLS_FOUND = 5


class Roles:
    def __init__(self, app: App) -> None:
        self._app = app
        self._gate = Approvals(app.places, app.frontend, lambda: app.settings.approval)
        self._compactors: dict[str, Compactor] = {}
        commands = app.own(Commands(app.places, app.frontend, sandbox=self._sandbox))
        tools: list[Tool[Any]] = [
            *workspace_tools(app.files, commands),
            *skill_tools(app.library, self._find_skills),
            memory_tool(app.library),
            session_search_tool(app.log, app.search),
            delegate_tool(self._subagent_transcript),
        ]
        self._built_in = self.tools = {tool.name: tool for tool in app.lessons.wrap(tools)}
        self._built_in_specs = self.specs = [tool.spec() for tool in tools]

    async def refresh(self, emit: Sink) -> None:
        """Take up the tools of MCP servers and the like. Only new sessions advertise a change."""
        extra = await self._app.extras.tools(emit)
        self.tools = self._built_in | {tool.name: tool for tool in extra}
        self.specs = self._built_in_specs + [tool.spec() for tool in extra]

    def agent(self, model: Model, *, may_learn: bool = False) -> Role:
        """Plan mode writes no skill or memory either, unless the user asks for just that."""
        settings = self._app.settings
        withheld = _LEARNING_WRITES if settings.approval == "plan" and not may_learn else ()
        tools = {name: tool for name, tool in self.tools.items() if name not in withheld}
        budget = Budget(settings.max_steps, settings.max_turn_cost)
        return Role("agent", model, tools, self._gate, budget, self.compactor.make_room)

    @property
    def compactor(self) -> Compactor:
        app = self._app
        engine = app.settings.context.engine
        if engine not in self._compactors:
            self._compactors[engine] = Compactor(
                engine, lambda emit: app.writer("summary", aux=True, emit=emit), app.reviews.keep_detail
            )
        return self._compactors[engine]

    async def system_prompt(self, model: Model) -> str:
        index = await self._app.ranking.index()

        def build() -> str:
            parts = self._app.library.memory_prompt(), index, *self._app.lessons.index_warnings(index)
            learned = "\n\n".join(filter(None, parts))
            return system_prompt(self._app.places.root, learned=learned, instruction_limit=model.window // 2)

        return await asyncio.to_thread(build)

    async def _subagent_transcript(self, tools: Sequence[ToolSpec], call: Call) -> Transcript:
        limit = call.role.model.window // 2
        system = await asyncio.to_thread(system_prompt, self._app.places.root, instruction_limit=limit)
        return await self._app.log.create(system, tools, parent=call.session_id)

    async def _find_skills(self, query: str) -> list[Skill]:
        return [match.skill for match in await self._app.ranking.find(query, _SKILLS_FOUND)]

    def _sandbox(self) -> Sandbox | None:
        settings = self._app.settings
        return sandbox_for(settings, self._app.places.root) if settings.approval == "auto" else None
