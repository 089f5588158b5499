"""`nightdesk curate`."""

import click

from ...operations import turns
from .shared import json_option, perform, print_json, say

_PAST = {"archive": "Archived", "hide": "Hid", "merge": "Merged into"}
_FUTURE = {"archive": "Would archive", "hide": "Would hide", "merge": "Would merge into"}


@click.command()
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@json_option
def curate(dry_run: bool, as_json: bool) -> None:
    """Merge overlapping skills, and retire unused or harmful ones."""
    result = perform(turns.curate, turns.CurateParams(dry_run), quiet=True)
    if as_json:
        print_json(result)
        return
    for change in result.changes:
        verb = (_FUTURE if dry_run or change.proposal else _PAST)[change.action]
        consent = " It needs your yes: see `nightdesk skills proposals`." if change.proposal else ""
        say(f"{verb} {change.skills[0]}: {change.reason.rstrip('.')}.{consent}")
    for problem in result.problems:
        say(f"Left undone: {problem}", err=True, fg="yellow")
    if not result.changes:
        say("Nothing to change.")
