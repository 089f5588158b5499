"""The optional tools: the web and MCP servers. Their libraries load only when they are turned on."""

import asyncio
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..agent.mcp.config import ServerConfig
from ..agent.mcp.sources import configured
from ..agent.tool import Tool
from ..core.events import Sink
from ..core.places import Places
from ..core.settings import Settings

if TYPE_CHECKING:
    from ..agent.mcp.servers import McpServers


class ExtraTools:
    def __init__(self, places: Places, settings: Callable[[], Settings]) -> None:
        self._places, self._settings = places, settings
        self.from_client: dict[str, ServerConfig] = {}
        """Further servers, which a front end hands in. On a name, the user's own settings win."""
        self._mcp: McpServers | None = None
        self._web: Tool[Any] | None = None
        self._told: set[str] = set()

    async def tools(self, emit: Sink) -> list[Tool[Any]]:
        """Call at the start of each turn."""
        tools = []
        if self._settings().web_fetch:
            web = await asyncio.to_thread(import_module, "..agent.tools.web", __package__)
            self._web = self._web or web.web_fetch_tool()
            tools.append(self._web)
        return tools + await self._mcp_tools(emit)

    async def close(self) -> None:
        if self._mcp:
            await self._mcp.close()

    async def _mcp_tools(self, emit: Sink) -> list[Tool[Any]]:
        """Each problem is told once."""
        configs, notices = await asyncio.to_thread(configured, self._settings().mcp_servers, self._places)
        configs = self.from_client | configs
        tools: list[Tool[Any]] = []
        if self._mcp or configs:
            servers = await asyncio.to_thread(import_module, "..agent.mcp.servers", __package__)
            self._mcp = self._mcp or servers.McpServers(self._places)
            tools, failures = await self._mcp.tools(configs)
            notices += failures
        for notice in notices:
            if notice.message not in self._told:
                self._told.add(notice.message)
                emit(notice)
        return tools
