"""The `skills` commands that scan, and that release what the guard holds."""

from collections import Counter

import click

from ...core.text import counted
from ...operations import guard
from .shared import json_option, perform, print_json, say, yes_option

_COLOURS = {"caution": "yellow", "held": "magenta", "blocked": "red"}


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--check", is_flag=True, help="End with status 1 if anything is held or blocked.")
@json_option
def scan(paths: tuple[str, ...], check: bool, as_json: bool) -> None:
    """Run the guard over files, or over every skill folder in or under PATH."""
    scanned = perform(guard.scan, guard.ScanSkillsParams(paths=list(paths)))
    verdicts = Counter(skill.verdict for skill in scanned)
    if as_json:
        print_json(scanned)
    else:
        for skill in (skill for skill in scanned if skill.findings):
            say(f"{skill.verdict}: {skill.path}", fg=_COLOURS[skill.verdict], bold=True)
            for finding in skill.findings:
                say(f"  {finding}", dim=finding.severity != skill.verdict)
        tally = (
            f"{verdicts['safe']} safe, {verdicts['caution']} with a caution, "
            f"{verdicts['held']} held, {verdicts['blocked']} blocked"
        )
        say(f"{counted(len(scanned), 'skill')}: {tally}.")
    if check and (verdicts["held"] or verdicts["blocked"]):
        raise SystemExit(1)


@click.command()
@click.argument("path", metavar="NAME_OR_PATH")
@yes_option
def allow(path: str, yes: bool) -> None:
    """Trust a held or blocked skill, memory entry or file, until its content changes."""
    allowed = perform(guard.allow, guard.AllowSkillParams(path=path), yes=yes)
    for content in allowed:
        say(f"Allowed {content.path} ({content.sha256[:12]}).")
    if not allowed:
        say("Nothing there is held or blocked.")
