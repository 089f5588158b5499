"""`nightdesk brief`."""

import sys

import click

from ...operations import briefing
from .shared import json_option, perform, print_json, say


@click.command()
@click.argument("prompt")
@json_option
def brief(prompt: str, as_json: bool) -> None:
    """Show what the first request for PROMPT would carry. A PROMPT of - is read from stdin."""
    shown = perform(briefing.brief, briefing.BriefParams(sys.stdin.read() if prompt == "-" else prompt))
    if as_json:
        print_json(shown)
    else:
        say(shown.text or "Nothing would be added to this prompt.")
