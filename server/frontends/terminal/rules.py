"""The commands `nightdesk rules list` and `remove`."""

import click

from ...operations import NoParams, rules
from .shared import json_option, perform, print_json, say


@click.command("list")
@json_option
def list_rules(as_json: bool) -> None:
    """Show what is always allowed in this workspace."""
    listed = perform(rules.list_rules, NoParams())
    if as_json:
        print_json(listed)
        return
    for rule in listed:
        say(f"{rule.id}  {rule.kind:<7}  {rule.rule}".replace("\n", "\n" + " " * 19))
    if not listed:
        say("Nothing is always allowed in this workspace.")


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def remove(ids: tuple[str, ...]) -> None:
    """Ask again about what a rule allows. `rules list` shows each ID."""
    for rule_id in ids:
        say(f"No longer allowed: {perform(rules.remove, rules.RemoveRuleParams(rule_id)).rule}")
