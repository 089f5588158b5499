"""The commands `changes`, `undo`, `redo` and `rewind`."""

import sys
from typing import Literal

import click

from ...operations import changes as operations
from ...operations.rewind import RewindParams
from ...operations.rewind import rewind as go_back
from ...workspace.files.undo_report import Undone
from .shared import json_option, perform, print_json, say, yes_option

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_session_argument = click.argument("session", required=False)
_skip_option = click.option("--skip", is_flag=True, help="Keep the files that were changed again, for good.")


@click.command()
@_session_argument
@click.option("--turn", type=int, metavar="MESSAGE", help="The turn that this message began.")
@click.option("--all", "whole", is_flag=True, help="The whole session.")
@click.option("--revert", metavar="PATH", help="Take this file's changes back.")
@click.option("--hunk", metavar="ID", help="With --revert: only this hunk. --json lists the ids.")
@json_option
def changes(
    session: str | None, turn: int | None, whole: bool, revert: str | None, hunk: str | None, as_json: bool
) -> None:
    """Show what the last turn of SESSION, or of the latest session, changed."""
    if hunk and not revert:
        raise click.UsageError("--hunk needs --revert PATH.")
    if revert:
        reverted = perform(
            operations.revert, operations.RevertChangeParams(session, turn, whole, path=revert, hunk=hunk)
        )
        return print_json(reverted) if as_json else say(reverted.message)
    found = perform(operations.changes, operations.ChangesParams(session, turn, whole))
    if as_json:
        return print_json(found)
    for change in found:
        name = f"{change.old_path} → {change.path}" if change.old_path else change.path
        say(f"{change.status} {name} (+{change.added} -{change.removed})", bold=True)
        for line in change.diff.split("\n")[2:-1]:
            say(line.removesuffix("\r"), fg=_COLOURS.get(line[:1]))
    return None if found else say("No files were changed.")


@click.command()
@_session_argument
@_skip_option
@yes_option
@json_option
def undo(session: str | None, skip: bool, yes: bool, as_json: bool) -> None:
    """Take back what the last turn of SESSION, or of the latest session, changed in your files."""
    _finish(perform(operations.undo, operations.UndoParams(session, yes, skip)), as_json)


@click.command()
@_session_argument
@_skip_option
@yes_option
@json_option
def redo(session: str | None, skip: bool, yes: bool, as_json: bool) -> None:
    """Take back the last undo of SESSION, or of the latest session."""
    _finish(perform(operations.redo, operations.UndoParams(session, yes, skip)), as_json)


@click.command()
@_session_argument
@click.option("--to", type=int, metavar="MESSAGE", help="A message of yours, by the id in `sessions show`.")
@click.option("--only", type=click.Choice(["files", "conversation"]), help="Leave the other as it is.")
@yes_option
@json_option
def rewind(
    session: str | None,
    to: int | None,
    only: Literal["files", "conversation"] | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Return SESSION, or the latest session, to before your last message or an earlier one."""
    result = perform(go_back, RewindParams(session, to, only or "both", yes))
    print_json(result) if as_json else say(result.message)


def _finish(result: Undone, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        say(result.message, err=not result.done)
    sys.exit(0 if result.done else 1)
