"""The entry point. Commands load on first use, so that each pays only for its own imports."""

import gc
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from .core.errors import NightdeskError
from .core.importing import lasting_imports
from .core.text import printable


class LazyGroup(click.Group):
    def __init__(self, *args: Any, table: dict[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._table = table

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self._table, *self.commands])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._table:
            return self.commands.get(cmd_name)
        module, _, attribute = self._table[cmd_name].partition(":")
        with lasting_imports():
            loaded = import_module(f".frontends.terminal.{module}", __package__)
        command: click.Command = getattr(loaded, attribute)
        if not isinstance(command, click.Group):
            _workspace_option(command)
        return command


def _choose_workspace(ctx: click.Context, _: click.Parameter, folder: Path | None) -> None:
    if folder:
        ctx.meta["workspace"] = folder


_workspace_option = click.option(
    "-C",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    expose_value=False,
    callback=_choose_workspace,
    help="Use DIR as the workspace.",
)


@click.group(
    cls=LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
    table={
        "run": "turns:run",
        "chat": "chat:chat",
        "brief": "briefing:brief",
        "changes": "changes:changes",
        "undo": "changes:undo",
        "redo": "changes:redo",
        "rewind": "changes:rewind",
        "review": "turns:review",
        "compact": "turns:compact",
        "demo": "demo:demo",
        "doctor": "doctor:doctor",
        "learn": "learn:learn",
        "curate": "curate:curate",
        "index": "sessions:index",
        "usage": "usage:usage",
        "trial": "trial:trial",
        "evolve": "evolve:evolve",
    },
)
@_workspace_option
@click.version_option(package_name="nightdesk")
def nightdesk() -> None:
    """A coding agent that learns its workspace, one git commit at a time."""


@nightdesk.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some clients always pass it
@_workspace_option
def lsp() -> None:
    """Run the language server on stdio."""
    with lasting_imports():
        from .lsp import serve
    serve()


@nightdesk.command()
def acp() -> None:
    """Serve the Agent Client Protocol on stdio, for Zed, JetBrains and others."""
    import asyncio

    from .frontends.acp.agent import serve

    asyncio.run(serve())


@nightdesk.command()
@_workspace_option
@click.pass_context
def mcp(ctx: click.Context) -> None:
    """Serve what was learned to other agents, over MCP on stdio."""
    import asyncio

    from .frontends.mcp import serve

    asyncio.run(serve(ctx.meta.get("workspace", Path.cwd())))


@nightdesk.group(
    cls=LazyGroup,
    table={
        "list": "sessions:list_sessions",
        "search": "sessions:search",
        "show": "sessions:show",
        "import": "sessions:import_sessions",
        "delete": "sessions:delete",
    },
)
@_workspace_option
def sessions() -> None:
    """Search and manage past conversations."""


@nightdesk.group(
    cls=LazyGroup,
    table={
        "list": "skill_list:list_skills",
        "log": "skills:log",
        "diff": "skills:diff",
        "revert": "skills:revert",
        "pin": "skills:pin",
        "archive": "skills:archive",
        "erase": "skills:erase",
        "restore": "skills:restore",
        "proposals": "skills:proposals",
        "accept": "skills:accept",
        "reject": "skills:reject",
        "check": "anchors:check",
        "fix": "anchors:fix",
        "install": "hub:install",
        "update": "hub:update",
        "search": "hub:search",
        "sync": "sync:sync",
        "promote": "sync:promote",
        "find": "skill_list:find",
        "scan": "guard:scan",
        "allow": "guard:allow",
    },
)
@_workspace_option
def skills() -> None:
    """See, undo and share what was learned."""


@nightdesk.group(cls=LazyGroup, table={"export": "trajectories:export", "compress": "trajectories:compress"})
@_workspace_option
def trajectories() -> None:
    """Turn sessions into training data."""


@nightdesk.group(cls=LazyGroup, table={"list": "rules:list_rules", "remove": "rules:remove"})
@_workspace_option
def rules() -> None:
    """See and withdraw what is always allowed."""


@nightdesk.group(
    "mcp-servers",
    cls=LazyGroup,
    table={"adopt": "mcp_servers:adopt", "login": "mcp_servers:login", "logout": "mcp_servers:logout"},
)
@_workspace_option
def mcp_servers() -> None:
    """Adopt a workspace's MCP servers, and sign in to remote ones."""


def main() -> None:
    # Imports make many lasting objects and no garbage, so the default threshold only slows start-up.
    gc.set_threshold(50_000, 20)
    try:
        nightdesk(prog_name="nightdesk")
    except (NightdeskError, OSError) as error:
        click.echo(printable(str(error)), err=True)
        sys.exit(1)
