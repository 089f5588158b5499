"""What every command uses: running an operation, and printing."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from ...app.app import App
from ...core.places import Places
from ...core.settings import load_settings
from ...core.text import printable
from .terminal import Terminal

P = TypeVar("P")
R = TypeVar("R")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Go ahead without asking.")


def perform(
    operation: Callable[[App, P], Awaitable[R]],
    params: P,
    *,
    yes: bool = False,
    quiet: bool = False,
    **settings: Any,
) -> R:
    """Run an operation on the chosen workspace. It asks and reports through the terminal."""
    root = click.get_current_context().meta.get("workspace", Path.cwd())
    app = App(Places(root), load_settings(settings), Terminal(yes=yes, quiet=quiet), settings)
    app.one_shot = True

    async def run() -> R:
        task = asyncio.current_task()
        if task and sys.platform != "win32":
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        try:
            return await operation(app, params)
        finally:
            await app.close()

    try:
        return asyncio.run(run())
    except asyncio.CancelledError:
        raise click.Abort from None


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    """Print a line. Control characters in it are shown, not obeyed."""
    click.secho(printable(text), err=err, **style)


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value)))
