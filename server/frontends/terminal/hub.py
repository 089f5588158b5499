"""The `skills` commands that install and update skills from elsewhere."""

import shlex

import click

from ...core.text import one_line
from ...operations import hub
from .shared import json_option, perform, print_json, say, yes_option


@click.command()
@click.argument("source")
@click.argument("skills", metavar="[SKILL]...", nargs=-1)
@click.option("--ref", default="", metavar="REF", help="A branch, tag or whole commit id.")
@click.option("--as", "name", default="", metavar="NAME", help="Install it under another name.")
@click.option("--user", is_flag=True, help="Install it for every workspace.")
@yes_option
@json_option
def install(
    source: str, skills: tuple[str, ...], ref: str, name: str, user: bool, yes: bool, as_json: bool
) -> None:
    """Install skills from a git URL, owner/repo[/path] or a folder: all, or those named."""
    params = hub.HubInstallParams(source=source, skills=list(skills), ref=ref, name=name, user=user)
    show(perform(hub.install, params, yes=yes, quiet=True), as_json)


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@yes_option
@json_option
def update(names: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Bring installed skills up to their sources, keeping your changes."""
    show(perform(hub.update, hub.HubUpdateParams(names=list(names)), yes=yes, quiet=True), as_json)


@click.command()
@click.argument("query", nargs=-1)
@click.option("--limit", "-n", type=click.IntRange(1), default=20, show_default=True)
@json_option
def search(query: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Search the repositories that your settings name."""
    matches = perform(hub.search, hub.HubSearchParams(query=" ".join(query), limit=limit))
    if as_json:
        return print_json(matches)
    for match in matches:
        say(one_line(match.name), bold=True)
        say(f"  {one_line(match.description, 300)}")
        path = f"./{match.path}" if match.path.startswith("-") else match.path
        say(
            f"  {one_line(shlex.join(['nightdesk', 'skills', 'install', match.source, path]), 1_000)}",
            dim=True,
        )
    return None if matches else say("No skill matches.")


def show(result: hub.HubResult, as_json: bool) -> None:
    if as_json:
        print_json(result)
    for outcome in [] if as_json else result.skills:
        say(outcome.message, err=outcome.status == "refused")
    if not (as_json or result.skills):
        say(result.message)
    if any(outcome.status == "refused" for outcome in result.skills):
        raise SystemExit(1)
