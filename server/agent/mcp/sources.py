"""Gathers the servers that the user has named or adopted."""

from collections.abc import Mapping
from typing import Any

from ...core.errors import NightdeskError, Remedy
from ...core.events import Notice
from ...core.places import Places, config_file
from ...core.text import counted, one_line
from .config import ServerConfig, entries_in, parse, read_file
from .workspace_file import NAME, workspace_servers


def configured(settings: Mapping[str, Any], places: Places) -> tuple[dict[str, ServerConfig], list[Notice]]:
    """The servers that are on, and what to tell the user.

    On a name, `settings` outrank the user's `mcp.json`, and that outranks the workspace's file.
    """
    entries, configs, notices = dict(settings), {}, []
    try:
        file = config_file().with_name("mcp.json")
        entries = entries_in(read_file(file), str(file)) | entries
    except NightdeskError as error:
        notices.append(Notice(message=str(error)))
    try:
        offered = workspace_servers(places)
        if offered.adopted:
            entries = offered.entries | entries
        elif names := [name for name in offered.entries if name not in entries]:
            notices.append(_offer(names, offered.rule))
    except NightdeskError as error:
        notices.append(Notice(message=str(error)))
    for name, entry in entries.items():
        try:
            if config := parse(entry, places.root):
                configs[name] = config
        except NightdeskError as error:
            notices.append(Notice(message=f"The MCP server {name} is left out. {error}"))
    return configs, notices


def _offer(names: list[str], rule: str) -> Notice:
    servers = counted(len(names), "MCP server")
    return Notice(
        message=f"This workspace's {NAME} (version {rule[-8:]}) names {servers} that "
        f"you have not adopted: {one_line(', '.join(names))}. To read it and decide, run "
        "`nightdesk mcp-servers adopt`.",
        remedy=Remedy("Review and Adopt", "mcp.adopt"),
    )
