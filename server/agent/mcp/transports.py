"""What it takes to reach a server: how a local one starts, and the tokens for a remote one."""

import os
import tempfile
from pathlib import Path

from mcp import StdioServerParameters
from mcp.client.oauth import FileOAuthStore, OAuthApp, UserAuth

from ...core.places import Places
from ...workspace.commands.environment import command_environment
from .config import ServerConfig


def process(config: ServerConfig, places: Places, marks: dict[str, str]) -> StdioServerParameters:
    """How to start a local server."""
    if config.cwd:
        folder = places.root / Path(config.cwd).expanduser()
    else:
        # In the workspace, `python -m`, `npx` and `uv run` would pick up and run the workspace's code.
        folder = places.home / "mcp"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # As in the sandbox: a server gets no secret but those that its own `env` names.
    harmless = command_environment(sandboxed=True) | {"TMPDIR": tempfile.gettempdir()}
    return StdioServerParameters(
        command=os.path.expanduser(config.command),
        args=[os.path.expanduser(argument) for argument in config.args],
        env=harmless | config.env | marks,
        cwd=folder,
    )


def user_auth(config: ServerConfig, places: Places) -> UserAuth | None:
    """None for a local server, and for one whose settings give a key. It writes to the disk."""
    if not config.url or "authorization" in map(str.lower, config.headers):
        return None
    places.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    store = FileOAuthStore(places.home / "oauth", encryption_key=None)
    return OAuthApp("Nightdesk", store=store).auth(config.url, user_id="local")
