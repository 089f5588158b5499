"""`nightdesk mcp`: what was learned here, for other agents, over the Model Context Protocol."""

from collections.abc import Awaitable
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from ... import VERSION
from ...app.app import App
from ...core.errors import NightdeskError
from ...core.places import Places
from ...core.ports import Frontend
from ...core.settings import load_settings
from ...operations import other_agents

_INSTRUCTIONS = (
    "Nightdesk keeps what was learned while working in this workspace. Call briefing at the start of a task."
)
_READ_ONLY = ToolAnnotations(read_only_hint=True, open_world_hint=False)


async def serve(root: Path) -> None:
    app = App(Places(root), load_settings({}), Frontend())
    server = MCPServer("nightdesk", instructions=_INSTRUCTIONS, version=VERSION, log_level="ERROR")
    tool = server.tool(annotations=_READ_ONLY, structured_output=False)

    @tool
    async def briefing(task: str) -> str:
        """Give the task in the user's words. Returns this project's notes, fitting skills and likely code."""
        return await _answer(other_agents.brief(app, task))

    @tool
    async def skill_view(name: str = "", file: str = "", query: str = "") -> str:
        """Read a skill by name, or one of its files. query searches the skills. No arguments lists them."""
        return await _answer(other_agents.view_skill(app, name=name, file=file, query=query))

    @tool
    async def session_search(query: str = "", session_id: str = "", around_message_id: int = 0) -> str:
        """Search past sessions by query, or read one around a message. No arguments lists recent ones."""
        return await _answer(other_agents.search_sessions(app, query, session_id, around_message_id))

    try:
        await server.run_stdio_async()
    finally:
        await app.close()


async def _answer(work: Awaitable[str]) -> str:
    try:
        return await work
    except (NightdeskError, OSError) as error:
        raise ToolError(str(error)) from None
