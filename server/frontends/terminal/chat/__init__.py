"""`nightdesk chat`: a conversation in the terminal."""

import asyncio
import sys
from pathlib import Path
from typing import Any, get_args

import click

from ....core.errors import NightdeskError
from ....core.importing import lasting_imports
from ....core.settings import ApprovalMode, Effort
from ....core.text import printable


@click.command()
@click.option("--session", metavar="ID", help="Continue this session.")
@click.option("--continue", "-c", "resume", is_flag=True, help="Continue this folder's latest session.")
@click.option("--model")
@click.option("--effort", type=click.Choice(get_args(Effort), case_sensitive=False), help="Reasoning effort.")
@click.option("--approval", type=click.Choice(get_args(ApprovalMode), case_sensitive=False))
@click.pass_context
def chat(ctx: click.Context, /, session: str | None, resume: bool, **choices: Any) -> None:
    """Hold a conversation in the terminal."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise NightdeskError("The chat needs a terminal. In a pipe or a script, use `nightdesk run`.")
    root = ctx.meta.get("workspace", Path.cwd())
    # This also keeps the prompt off the top row, from which tmux would copy it into the scrollback.
    click.secho(printable(f"Nightdesk in {root.resolve()}. /help lists the commands."), dim=True)
    try:
        asyncio.run(_run(root, session, resume, choices))
    except asyncio.CancelledError:
        raise click.Abort from None


async def _run(root: Path, session: str | None, resume: bool, choices: dict[str, Any]) -> None:
    """Draw the prompt first. The rest loads in a thread while the user types."""
    from .screen import ChatScreen

    @lasting_imports()
    def load() -> Any:
        from .controller import Chat

        return Chat

    async with ChatScreen() as screen:
        await (await asyncio.to_thread(load))(screen, root, choices).run(session, resume)
