"""`nightdesk skills`: seeing what was learned, and overruling it."""

import click

from ...core.text import one_line
from ...operations import skill_history as history
from ...operations import skills
from ...operations.looking import LookParams
from .shared import json_option, perform, print_json, say, yes_option
from .terminal import DIFF_COLOURS

# These act at once, since each can be undone. Scripts pass --yes all the same.
_accept_yes = click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)


@click.command()
@click.argument("name", default="")
@click.option("--limit", "-n", type=click.IntRange(1, 1_000_000), default=20, show_default=True)
@json_option
def log(name: str, limit: int, as_json: bool) -> None:
    """Show each change with its reason and evidence: all, or those of one skill or memory file."""
    entries = perform(history.log, history.SkillLogParams(name=name, limit=limit))
    _show_entries(entries, as_json, "Nothing is committed yet.")


@click.command()
@click.argument("target")
@json_option
def diff(target: str, as_json: bool) -> None:
    """Show a commit, a proposal, or a skill's latest change."""
    result = perform(history.diff, history.SkillTargetParams(target=target))
    if as_json:
        print_json(result)
        return
    _show_entry(result.entry)
    for line in result.diff.removesuffix("\n").split("\n"):
        say(line.removesuffix("\r"), fg=DIFF_COLOURS.get(line[:1]))


@click.command()
@click.argument("target")
@click.option("--reason", default="", help="Why, for the commit message.")
@_accept_yes
def revert(target: str, reason: str) -> None:
    """Undo a commit, or a skill's latest change. The lesson is not learned again."""
    say(perform(skills.revert, skills.SkillRevertParams(target=target, reason=reason), quiet=True).message)


@click.command()
@click.argument("name")
@click.option("--off", is_flag=True, help="Unpin it.")
@_accept_yes
def pin(name: str, off: bool) -> None:
    """Keep a skill from ageing, and make background changes to it proposals."""
    say(perform(skills.pin, skills.SkillPinParams(name=name, pinned=not off), quiet=True).message)


@click.command()
@click.argument("name")
@_accept_yes
def archive(name: str) -> None:
    """Take a skill out of use. `restore` brings it back."""
    say(perform(skills.archive, skills.SkillArchiveParams(name=name), quiet=True).message)


@click.command()
@click.option("--user", is_flag=True, help="The store for every workspace, in place of this one's.")
@yes_option
def erase(user: bool, yes: bool) -> None:
    """Delete the store and its copy, for good."""
    say(perform(skills.erase, skills.StoreEraseParams(user=user), yes=yes).message)


@click.command()
@click.argument("name", default="")
@_accept_yes
def restore(name: str) -> None:
    """Bring back an archived skill or, with no NAME, a deleted store."""
    say(perform(skills.restore, skills.SkillRestoreParams(name=name), quiet=True).message)


@click.command()
@json_option
def proposals(as_json: bool) -> None:
    """List the changes that wait for your yes."""
    entries = perform(history.proposals, LookParams())
    _show_entries(entries, as_json, "No proposal is waiting.")
    if entries and not as_json:
        say("Read one with `nightdesk skills diff ID`, then `accept ID` or `reject ID`.")


@click.command()
@click.argument("target")
@_accept_yes
def accept(target: str) -> None:
    """Apply a proposal, given by its id or its skill."""
    say(perform(skills.accept, history.SkillTargetParams(target=target), quiet=True).message)


@click.command()
@click.argument("target")
@_accept_yes
def reject(target: str) -> None:
    """Turn a proposal down. It is not made again."""
    say(perform(skills.reject, history.SkillTargetParams(target=target), quiet=True).message)


def _show_entries(entries: list[history.SkillLogEntry], as_json: bool, nothing: str) -> None:
    if as_json:
        print_json(entries)
    elif not entries:
        say(nothing)
    else:
        for entry in entries:
            _show_entry(entry)


def _show_entry(entry: history.SkillLogEntry) -> None:
    say(f"{entry.commit[:8]} {entry.subject}{' (reverted)' if entry.reverted else ''}", bold=True)
    by = f"{entry.origin} ({entry.model})" if entry.model else entry.origin
    session = f"{entry.agent} session {entry.session_id}, message {entry.message_id}".lstrip()
    fields = [
        ("By", f"{by}, {entry.date[:16].replace('T', ' ')}"),
        ("Reason", entry.reason),
        ("Evidence", entry.quote and f'"{one_line(entry.quote, 1_000)}"'),
        ("Source", session if entry.session_id else entry.agent),
        ("Commits", " ".join(entry.source_commits)),
        *(("Checked", line) for line in entry.checked),
        *(("Proposed", line) for line in entry.doubts),
    ]
    say("".join(f"    {label + ':':10}{text}\n" for label, text in fields if text))
