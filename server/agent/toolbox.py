from typing import Any

from ..workspace.commands import Commands
from ..workspace.files import Files
from .tool import Tool
from .tools.files import file_tools
from .tools.outline import outline_tool
from .tools.search import search_tool
from .tools.shell import shell_tool


def workspace_tools(files: Files, commands: Commands) -> list[Tool[Any]]:
    """The tools that work on a folder and know nothing of past sessions."""
    return [*file_tools(files), search_tool(files), outline_tool(files), shell_tool(commands, files)]
