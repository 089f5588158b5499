"""Keeps the running servers in step with the settings. Each trouble is told once."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from ...core.errors import NightdeskError
from ...core.events import Notice, Sink
from ...core.places import Places
from ...core.text import counted
from ..commands.trees import Trees
from ..tool import Tool
from .config import ServerConfig, parse, read_file
from .connection import Connection
from .tools import server_tools

WAIT_SECONDS = 10.0
_GRACE_SECONDS = 1
# OpenAI takes 128 tools in a request, ours included.
_MOST_TOOLS, _MOST_BYTES = 110, 200_000


@dataclass
class _Server:
    connection: Connection
    awaited_until: float
    listed: object = None
    """The listing that `tools` was made from."""
    tools: list[Tool[Any]] = field(default_factory=list)


class McpServers:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._servers: dict[str, _Server] = {}
        self._ending: list[asyncio.Task[None]] = []
        self._told: set[str] = set()
        self._trees, self._numbers = Trees(""), count()

    async def tools(self, settings: Mapping[str, Any], file: Path, emit: Sink) -> list[Tool[Any]]:
        """A name in `settings` overrides the same name in the JSON `file`."""
        problems: list[str] = []
        self._follow(self._configs(settings, file, problems))
        tools = []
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
        for problem in problems:
            if problem not in self._told:
                self._told.add(problem)
                emit(Notice(message=problem))
        return fitting

    async def close(self) -> None:
        self._follow({})
        if self._ending:
            await asyncio.wait(self._ending, timeout=_GRACE_SECONDS)
        await asyncio.to_thread(self._trees.close)
        for task in self._ending:
            task.cancel()
        await asyncio.gather(*self._ending, return_exceptions=True)

    def _configs(
        self, settings: Mapping[str, Any], file: Path, problems: list[str]
    ) -> dict[str, ServerConfig]:
        entries, configs = dict(settings), {}
        try:
            entries = read_file(file) | entries
        except NightdeskError as error:
            problems.append(str(error))
        for name, entry in entries.items():
            try:
                if config := parse(entry, self._places.root):
                    configs[name] = config
            except NightdeskError as error:
                problems.append(f"The MCP server {name} is left out. {error}")
        return configs

    def _follow(self, configs: dict[str, ServerConfig]) -> None:
        for name, server in list(self._servers.items()):
            if configs.get(name) != server.connection.config:
                self._ending += self._servers.pop(name).connection.stop()
        deadline = asyncio.get_running_loop().time() + WAIT_SECONDS
        for name in configs.keys() - self._servers.keys():
            marks = self._trees.variables(next(self._numbers))
            self._servers[name] = _Server(Connection(name, configs[name], self._places, marks), deadline)


def _fitting(tools: list[Tool[Any]]) -> list[Tool[Any]]:
    size = 0
    for number, tool in enumerate(tools):
        size += len(msgspec.json.encode(tool.spec()))
        if number == _MOST_TOOLS or size > _MOST_BYTES:
            return tools[:number]
    return tools
