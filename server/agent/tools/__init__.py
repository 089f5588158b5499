"""The tools that the model sees."""

from typing import Any

from ...workspace.commands import Commands
from ...workspace.files import Files
from ..tool import Tool
from .files import file_tools
from .outline import outline_tool
from .search import search_tool
from .shell import shell_tool


def workspace_tools(files: Files, commands: Commands) -> list[Tool[Any]]:
    """The tools that work on a folder and know nothing of past sessions."""
    return [*file_tools(files), search_tool(files), outline_tool(files), shell_tool(commands, files)]
