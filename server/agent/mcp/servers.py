"""Keeps the running servers in step with the settings."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import msgspec

from ...core.places import Places
from ...core.text import counted
from ...workspace.commands.trees import Trees
from ..tool import Tool
from .config import ServerConfig
from .connection import McpConnection
from .tools import server_tools

WAIT_SECONDS = 10.0
_GRACE_SECONDS = 1
# OpenAI takes 128 tools in a request, ours included.
_MOST_TOOLS, _MOST_BYTES = 110, 200_000


@dataclass
class _Server:
    connection: McpConnection
    awaited_until: float
    listed: object = None
    """The listing that `tools` was made from."""
    tools: list[Tool[Any]] = field(default_factory=list)


class McpServers:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._servers: dict[str, _Server] = {}
        self._ending: list[asyncio.Task[None]] = []
        self._trees, self._numbers = Trees(""), count()

    async def tools(self, configs: dict[str, ServerConfig]) -> tuple[list[Tool[Any]], list[str]]:
        """The tools to offer, and the problems to tell of."""
        self._follow(configs)
        tools, problems = [], []
        for name, server in sorted(self._servers.items()):
            connection = server.connection
            with suppress(TimeoutError):
                async with asyncio.timeout_at(server.awaited_until):
                    await connection.settled.wait()
            if server.listed is not connection.tools:
                listed = connection.tools
                server.tools, server.listed = await asyncio.to_thread(server_tools, connection), listed
            tools += server.tools
            if connection.failure and not server.tools:
                problems.append(f"The MCP server {name} is left out. {connection.failure}")
                if connection.config.url and connection.is_down:
                    connection.start()
            elif not connection.settled.is_set() and not server.tools:
                problems.append(f"The MCP server {name} is slow to start. Later sessions will get its tools.")
        fitting = _fitting(tools)
        if left_out := len(tools) - len(fitting):
            problems.append(
                f"There is no room for {counted(left_out, 'MCP tool')}, from {tools[len(fitting)].name} on. "
                "List those that you need in each server's `tools` setting."
            )
        return fitting, problems

    async def close(self) -> None:
        self._follow({})
        if self._ending:
            await asyncio.wait(self._ending, timeout=_GRACE_SECONDS)
        await asyncio.to_thread(self._trees.close)
        for task in self._ending:
            task.cancel()
        await asyncio.gather(*self._ending, return_exceptions=True)

    def _follow(self, configs: dict[str, ServerConfig]) -> None:
        for name, server in list(self._servers.items()):
            if configs.get(name) != server.connection.config:
                self._ending += self._servers.pop(name).connection.stop()
        deadline = asyncio.get_running_loop().time() + WAIT_SECONDS
        for name in configs.keys() - self._servers.keys():
            marks = self._trees.variables(next(self._numbers))
            self._servers[name] = _Server(McpConnection(name, configs[name], self._places, marks), deadline)


def _fitting(tools: list[Tool[Any]]) -> list[Tool[Any]]:
    size = 0
    for number, tool in enumerate(tools):
        size += len(msgspec.json.encode(tool.spec()))
        if number == _MOST_TOOLS or size > _MOST_BYTES:
            return tools[:number]
    return tools
