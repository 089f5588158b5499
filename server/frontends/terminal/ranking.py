import click

from ...core.text import one_line
from ...operations import ranking
from .shared import json_option, perform, print_json, say


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=1), default=5, show_default=True, help="How many to list.")
@json_option
def find(query: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Rank the skills against QUERY, as is done for each request."""
    found = perform(ranking.find, ranking.FindSkillsParams(query=" ".join(query), limit=limit))
    if as_json:
        print_json(found)
        return
    for skill in found:
        say(skill.name if skill.state == "active" else f"{skill.name} ({skill.state})", bold=True)
        say(f"  {one_line(skill.description, 200)}")
        say(f"  Matched {skill.why}", dim=True)
    if not found:
        say("No skill matches.")
