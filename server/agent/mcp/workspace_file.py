"""A workspace's `.mcp.json`. It starts nothing until the user adopts its exact bytes."""

import hashlib
from typing import Any, NamedTuple

from ...core.places import Places
from ...workspace.commands.allow_rules import AllowRules
from .config import entries_in, read_file

NAME = ".mcp.json"
_KIND = "mcp"


class WorkspaceServers(NamedTuple):
    entries: dict[str, Any]
    rule: str
    """Names the content. It is kept, listed and removed like any "always"."""
    adopted: bool


def workspace_servers(places: Places) -> WorkspaceServers:
    """Raises `NightdeskError` if the file is there but cannot be read."""
    content = read_file(places.root / NAME)
    # Other clients start these in the workspace, so their paths are relative to it.
    entries = {
        name: {"cwd": "."} | entry if isinstance(entry, dict) and "command" in entry else entry
        for name, entry in entries_in(content, NAME).items()
    }
    rule = f"the servers in {NAME}, while its SHA-256 is {hashlib.sha256(content).hexdigest()}"
    return WorkspaceServers(entries, rule, bool(entries) and AllowRules(places).allows(_KIND, [rule]))


def adopt(places: Places, servers: WorkspaceServers) -> None:
    AllowRules(places).add(_KIND, servers.rule)
