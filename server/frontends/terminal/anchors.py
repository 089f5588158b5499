"""The `skills` commands for references to code that has changed."""

import os

import click

from ...core.text import counted
from ...operations import anchors
from .shared import json_option, perform, print_json, say


@click.command()
@click.argument("skill", default="")
@json_option
def check(skill: str, as_json: bool) -> None:
    """List references to code that is gone. Ends with status 1 if there are any."""
    stale = perform(anchors.check, anchors.CheckSkillsParams(skill=skill))
    if as_json:
        print_json(stale)
    else:
        for found in stale:
            say(f"{found.path.removeprefix(os.getcwd() + os.sep)}:{found.line}: {found.message}")
        fixable = sum(bool(found.replacement) for found in stale)
        advice = f" `nightdesk skills fix` knows the new name of {fixable:,}." if fixable else ""
        say(f"{counted(len(stale), 'stale reference')}.{advice}" if stale else "Nothing is stale.")
    if stale:
        raise SystemExit(1)


@click.command()
@click.argument("skill", default="")
@click.argument("reference", default="")
@click.option("--keep", is_flag=True, help="Leave the text as it is, and stop tracking the reference.")
def fix(skill: str, reference: str, keep: bool) -> None:
    """Follow moves and renames, with one commit for each skill."""
    params = anchors.FixSkillsParams(skill=skill, reference=reference, keep=keep)
    say(perform(anchors.fix, params, quiet=True).message)
