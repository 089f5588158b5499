"""Keeps the running servers in step with the settings."""

import asyncio
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import msgspec

from ...core.errors import Remedy
from ...core.events import Notice
from ...core.places import Places
from ...core.text import counted
from ...workspace.commands.trees import Trees
from ..tool import Tool
from .config import ServerConfig
from .connection import McpConnection
from .new_tools import NewTools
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
        self._new = NewTools(self._current_tools)

    async def tools(self, configs: dict[str, ServerConfig]) -> tuple[list[Tool[Any]], list[Notice]]:
        """The tools to offer, and the problems to tell of."""
        self._follow(configs)
        servers = sorted(self._servers.items())
        for _, server in servers:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(server.awaited_until):
                    await server.connection.settled.wait()
        tools = await self._all_tools()
        notices = [notice for name, server in servers if (notice := _problem(name, server))]
        for _, server in servers:
            connection = server.connection
            if connection.config.url and connection.is_down and not (server.tools or connection.refused):
                connection.start()
        fitting = _fitting(tools)
        if left_out := len(tools) - len(fitting):
            message = (
                f"There is no room for {counted(left_out, 'MCP tool')}, from {tools[len(fitting)].name} on. "
                "List those that you need in each server's `tools` setting."
            )
            notices.append(Notice(message=message))
        return [*fitting, *([self._new.stand_in] if configs else [])], notices

    async def _all_tools(self) -> list[Tool[Any]]:
        servers = [server for _, server in sorted(self._servers.items())]
        await asyncio.gather(*(server.connection.refresh() for server in servers))
        for server in servers:
            if server.listed is not (listed := server.connection.tools):
                tools = await asyncio.to_thread(server_tools, server.connection)
                server.tools, server.listed = list(map(self._new.announcing, tools)), listed
        return [tool for server in servers for tool in server.tools]

    async def _current_tools(self) -> list[Tool[Any]]:
        return _fitting(await self._all_tools())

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
        for server in self._servers.values():
            if server.connection.refused and server.connection.is_down:  # The user may have signed in since.
                server.connection.start()
                server.awaited_until = deadline
        for name in configs.keys() - self._servers.keys():
            marks = self._trees.variables(next(self._numbers))
            self._servers[name] = _Server(McpConnection(name, configs[name], self._places, marks), deadline)


def _problem(name: str, server: _Server) -> Notice | None:
    connection = server.connection
    if refused := connection.refused:
        status = f" (HTTP status {refused.response.status_code})" if refused.response else ""
        return Notice(
            message=f"The MCP server {name} is left out until you sign in{status}. "
            f"Run `nightdesk mcp-servers login {shlex.quote(name)}`, or give it a key in `headers`.",
            remedy=Remedy("Sign In", "mcp.login", {"server": name}),
        )
    left_out = f"The MCP server {name} is left out. {connection.failure}"
    if server.tools or (connection.settled.is_set() and not connection.failure):
        return None
    slow = f"The MCP server {name} is slow to start. Its tools can be used once it has."
    return Notice(message=left_out if connection.failure else slow)


def _fitting(tools: list[Tool[Any]]) -> list[Tool[Any]]:
    size = 0
    for number, tool in enumerate(tools):
        size += len(msgspec.json.encode(tool.spec()))
        if number == _MOST_TOOLS or size > _MOST_BYTES:
            return tools[:number]
    return tools
