"""`nightdesk skills list` and `find`."""

import shutil

import click

from ...core.text import one_line
from ...operations import skill_list
from .shared import json_option, perform, print_json, say

_OWNERS = {"agent": "learned", "user": "written", "hub": "installed"}
_FAULT_CHARACTERS = 500


@click.command("list")
@click.option("--all", "everything", is_flag=True, help="Also memory files and unusable skills.")
@json_option
def list_skills(everything: bool, as_json: bool) -> None:
    """List the skills that this workspace can use."""
    listed = perform(skill_list.list_skills, skill_list.SkillListParams(all=everything))
    if as_json:
        return print_json(listed)
    if not listed:
        return say("No skills yet. Nightdesk saves them as you work.")
    rows = [(one_line(skill.name), _tags(skill), skill) for skill in listed]
    names = max(len(name) for name, _, _ in rows)
    tags = max(len(tag) for _, tag, _ in rows)
    room = max(30, shutil.get_terminal_size((160, 0)).columns - names - tags - 4)
    return say("\n".join(f"{name:{names}}  {tag:{tags}}  {_summary(one, room)}" for name, tag, one in rows))


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=1), default=5, show_default=True, help="How many to list.")
@json_option
def find(query: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Rank the skills against QUERY, as is done for each request."""
    found = perform(skill_list.find, skill_list.FindSkillsParams(query=" ".join(query), limit=limit))
    if as_json:
        print_json(found)
        return
    for skill in found:
        say(skill.name if skill.state == "active" else f"{skill.name} ({skill.state})", bold=True)
        say(f"  {one_line(skill.description, 200)}")
        say(f"  Matched {skill.why}", dim=True)
    if not found:
        say("No skill matches.")


def _summary(skill: skill_list.ListedSkill, room: int) -> str:
    """Only a description is cut to the window, since the user must judge a fault by all of its words."""
    if found := next(iter(skill.findings), None):
        return one_line(f"line {found.line}: {found.text or found.message}", _FAULT_CHARACTERS)
    return one_line(skill.error, _FAULT_CHARACTERS) or one_line(skill.description or skill.path, room)


def _tags(skill: skill_list.ListedSkill) -> str:
    source = "memory" if skill.kind == "memory" else _OWNERS[skill.owner]
    tags = (
        skill.scope if skill.scope in ("found", "bundled") else source,
        "all workspaces" if skill.scope == "user" else "",
        "pinned" if skill.pinned else "",
        skill.state if skill.state != "active" else "",
        f"trial: {skill.trial.verdict}" if skill.trial else "",
        skill.verdict if skill.verdict not in ("safe", skill.state) else "",
        "only when you call it" if skill.user_only else "",
    )
    return ", ".join(filter(None, tags))
