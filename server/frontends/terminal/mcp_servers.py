"""The commands `nightdesk mcp-servers adopt`, `login` and `logout`."""

import click

from ...operations import NoParams, mcp
from .shared import perform, say, yes_option


@click.command()
@yes_option
def adopt(yes: bool) -> None:
    """Use the servers in the workspace's .mcp.json, until that file changes."""
    say(perform(mcp.adopt, NoParams(), yes=yes).message)


@click.command()
@click.argument("server")
def login(server: str) -> None:
    """Sign in to a remote server in the browser."""
    say(perform(mcp.login, mcp.McpServerParams(server)).message)


@click.command()
@click.argument("server")
def logout(server: str) -> None:
    """Revoke and delete a remote server's tokens."""
    say(perform(mcp.logout, mcp.McpServerParams(server)).message)
