"""Adopt a workspace's MCP servers, and sign in to remote ones."""

import asyncio
import json

from ..agent.mcp import workspace_file
from ..agent.mcp.config import ServerConfig
from ..agent.mcp.sources import configured
from ..app.app import App
from ..core.errors import NightdeskError
from ..core.shape import Shape
from ..core.text import counted, one_line
from . import NoParams
from .consent import require_yes


class McpServerParams(Shape):
    server: str
    """Its name in the settings."""


class McpChange(Shape):
    servers: list[str]
    message: str


async def adopt(app: App, params: NoParams) -> McpChange:
    """Adopts the very bytes that were shown, even if the file changes while the question is open."""
    offered, name = await asyncio.to_thread(workspace_file.workspace_servers, app.places), workspace_file.NAME
    if not offered.entries:
        raise NightdeskError(f"This workspace has no {name} that names a server.")
    servers = counted(len(offered.entries), "MCP server")
    if not offered.adopted:
        await require_yes(
            app,
            f"Use the {servers} of this workspace's {name}, exactly as written now?",
            detail=f"{json.dumps(offered.entries, indent=2)}\n\nA command runs with your rights, outside the "
            "sandbox, and may run the workspace's code. ${NAME} hands over your variable of that name.",
            otherwise="Nothing was adopted.",
        )
        await asyncio.to_thread(workspace_file.adopt, app.places, offered)
    return McpChange(list(offered.entries), f"Adopted {servers}. New sessions get the tools.")


async def login(app: App, params: McpServerParams) -> McpChange:
    from ..agent.mcp import sign_in

    await sign_in.login(params.server, await _config(app, params.server), app.places, app.emit)
    return McpChange([params.server], f"Signed in to {params.server}. The next turn can use it.")


async def logout(app: App, params: McpServerParams) -> McpChange:
    from ..agent.mcp import sign_in

    await sign_in.logout(params.server, await _config(app, params.server), app.places)
    return McpChange([params.server], f"Signed out of {params.server}.")


async def _config(app: App, name: str) -> ServerConfig:
    configs, notices = await asyncio.to_thread(configured, app.settings.mcp_servers, app.places)
    if name not in configs:
        causes = " ".join(notice.message for notice in notices)
        raise NightdeskError(f"No MCP server named {one_line(name)} is turned on. {causes}".strip())
    return configs[name]
