"""`nightdesk learn`"""

from typing import Any

import click

from ...operations import learn as operation
from ...workspace.history.kinds import MOST_KINDS
from .shared import json_option, perform, print_json, say, yes_option


@click.command()
@click.option("--history/--no-history", default=True, help="Write skills from the repository's commits.")
@click.option("--sessions/--no-sessions", default=True, help="Import and review other agents' sessions.")
@click.option(
    "--kinds",
    type=click.IntRange(1, 100),
    default=MOST_KINDS,
    metavar="N",
    help=f"Kinds of change. Default: {MOST_KINDS}.",
)
@click.option(
    "--max-cost",
    type=click.FloatRange(min=0, min_open=True),
    metavar="USD",
    help="Default: the setting max_turn_cost.",
)
@click.option("--dry-run", is_flag=True, help="Show what was found, and stop.")
@yes_option
@json_option
def learn(yes: bool, as_json: bool, **options: Any) -> None:
    """Learn from the repository's history and from other agents' sessions."""
    result = perform(operation.learn, operation.LearnParams(**options), yes=yes, quiet=as_json)
    if as_json:
        print_json(result)
    else:
        say(result.message)
