"""Lets a session use tools that came after it began. Its advertised tools never change, so one stands in."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from msgspec import Struct

from ...core.errors import NightdeskError
from ...core.messages import ToolSpec
from ...core.text import clip, one_line
from ..tool import Call, Tool, ToolResult

_NAME = "call_new_tool"
_DESCRIPTION = "Call an MCP tool that was added or changed after this session began. With no name, list them."


class NewToolArguments(Struct):
    name: str = ""
    arguments: dict[str, Any] = {}


class NewTools:
    def __init__(self, current: Callable[[], Awaitable[list[Tool[Any]]]]) -> None:
        """`current` gives the servers' tools as they are now."""
        self._current = current
        self._told: set[tuple[str, str]] = set()
        self.stand_in = Tool(_NAME, _DESCRIPTION, NewToolArguments, self._run, label="MCP")

    def announcing(self, tool: Tool[Any]) -> Tool[Any]:
        """The same tool, whose result also tells of new ones: mostly it is a call that brings them."""

        async def run(arguments: Any, call: Call) -> ToolResult | str:
            result = await tool.run(arguments, call)
            if _NAME not in call.role.tools or not isinstance(result, ToolResult):
                return result
            session = call.transcript.session_id
            news = [line for line in await self._unadvertised(call) if (session, line) not in self._told]
            self._told.update((session, line) for line in news)
            return replace(result, text=f"{result.text}\n\n{_listing(news, call)}") if news else result

        return replace(tool, run=run)

    async def _run(self, given: NewToolArguments, call: Call) -> ToolResult | str:
        if not given.name:
            news = await self._unadvertised(call)
            return _listing(news, call) if news else "There are no new tools."
        if not (tool := next((tool for tool in await self._current() if tool.name == given.name), None)):
            raise NightdeskError(
                f"There is no MCP tool {one_line(given.name)}. With no name, this lists new ones."
            )
        return await tool.run(given.arguments, call)

    async def _unadvertised(self, call: Call) -> list[str]:
        advertised = {spec.name: spec for spec in call.transcript.tools}
        specs = (tool.spec() for tool in await self._current())
        return [_described(spec) for spec in specs if advertised.get(spec.name) != spec]


def _described(spec: ToolSpec) -> str:
    return f"{spec.name}: {one_line(spec.description, 300)} {json.dumps(spec.parameters, ensure_ascii=False)}"


def _listing(lines: list[str], call: Call) -> str:
    return clip(
        "\n".join([f"[New or changed tools, to use through {_NAME}:]", *lines]), call.output_limit // 2
    )
