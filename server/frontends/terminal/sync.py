"""`nightdesk skills sync` and `promote`."""

import click

from ...core.text import one_line
from ...operations import sync as sharing
from .hub import show
from .shared import json_option, perform, print_json, say, yes_option

_PULLED_SHOWN = 50


@click.command()
@click.argument("remote", default="")
@click.option("--branch", default="nightdesk", show_default=True, help="The remote's branch for the store.")
@click.option("--squash", is_flag=True, help="Send the present state only, without the unshared history.")
@click.option("--allow", multiple=True, metavar="ID", help="Let through a finding that is no secret.")
@yes_option
@json_option
def sync(remote: str, branch: str, squash: bool, allow: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Pull and push what was learned, through REMOTE or the project's origin."""
    params = sharing.TeamSyncParams(remote=remote, branch=branch, squash=squash, allow=list(allow))
    result = perform(sharing.sync, params, yes=yes, quiet=as_json)
    if as_json:
        return print_json(result)
    for commit in result.pulled[:_PULLED_SHOWN]:
        say(f"pulled {commit.commit[:8]} {one_line(commit.subject, 200)}")
    return say(result.message)


@click.command()
@click.argument("name")
@yes_option
@json_option
def promote(name: str, yes: bool, as_json: bool) -> None:
    """Copy a skill to your own store, for every workspace."""
    show(perform(sharing.promote, sharing.SkillPromoteParams(name=name), yes=yes, quiet=True), as_json)
