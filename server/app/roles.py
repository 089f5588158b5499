"""The main agent's role: its tools, gate and budget, and the prompt that a session starts with."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from ..agent.compactor import Compactor
from ..agent.prompt import system_prompt
from ..agent.rules import Rules, RuleText
from ..agent.situation import Situation
from ..agent.tool import Call, Gate, Role, Tool, Watcher
from ..agent.tools.delegate import delegate_tool
from ..context.log import SessionLog
from ..core.budget import Budget
from ..core.events import Sink
from ..core.messages import ToolSpec
from ..core.ports import Model
from ..core.settings import ApprovalMode, Settings
from ..core.transcript import Transcript
from ..skills.library import Library
from ..skills.lookup import SkillLookup
from ..skills.ranking import Ranking
from .extras import ExtraTools


class ModelSource(Protocol):
    async def __call__(self, settings: Settings | None = None, *, aux: bool = False) -> Model: ...


@dataclass
class Roles:
    built_in: list[Tool[Any]]
    extra: ExtraTools
    gate: Gate
    rules: Rules
    situation: Situation
    watchers: Sequence[Watcher]
    model: ModelSource
    log: SessionLog
    library: Library
    ranking: Ranking
    lookup: SkillLookup

    def __post_init__(self) -> None:
        self.built_in.append(delegate_tool(self._subagent_transcript))
        self.tools = {tool.name: tool for tool in self.built_in}
        self._built_in_specs = self.specs = [tool.spec() for tool in self.built_in]
        self._compactors: dict[str, Compactor] = {}

    async def refresh(self, emit: Sink) -> None:
        """Take up the tools of MCP servers and the like. Only new sessions advertise a change."""
        extra = await self.extra.tools(emit)
        self.tools = {tool.name: tool for tool in (*self.built_in, *extra)}
        self.specs = self._built_in_specs + [tool.spec() for tool in extra]

    async def agent(self, settings: Settings, *, may_learn: bool = False) -> Role:
        """Plan mode writes no skill or memory either, unless the user asks for just that."""
        may_learn |= settings.approval != "plan"
        tools = {name: tool for name, tool in self.tools.items() if may_learn or tool.kind != "learn"}
        model, budget = await self.model(settings), Budget(cost=settings.max_turn_cost)
        make_room = self.compactor(settings).make_room
        return Role("agent", model, tools, self.gate, settings.max_steps, budget, make_room, self.watchers)

    def compactor(self, settings: Settings) -> Compactor:
        """Kept from turn to turn, since it pauses after a failure."""
        if (key := repr(settings)) not in self._compactors:
            self._compactors[key] = Compactor(
                settings.context.engine, partial(self.model, settings, aux=True)
            )
        return self._compactors[key]

    async def system_prompt(self, model: Model, mode: ApprovalMode) -> tuple[str, RuleText]:
        """Also gives the rule files that it holds."""
        index = await self.ranking.index()

        def build() -> tuple[str, RuleText]:
            parts = self.library.memory_prompt(), index, *self.lookup.index_warnings(index)
            learned, rules = "\n\n".join(filter(None, parts)), self.rules.for_prompt(model.window)
            root, situation = self.library.places.root, self.situation.for_prompt(mode)
            return system_prompt(root, rules.text, learned=learned, situation=situation), rules

        return await asyncio.to_thread(build)

    async def _subagent_transcript(self, tools: Sequence[ToolSpec], call: Call) -> Transcript:
        rules = await asyncio.to_thread(self.rules.for_prompt, call.role.model.window)
        system = system_prompt(
            self.library.places.root, rules.text, situation=self.situation.for_prompt(call.mode)
        )
        return await self.log.create(system, tools, parent=call.session_id)
