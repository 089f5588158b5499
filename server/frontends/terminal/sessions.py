"""`nightdesk sessions …`"""

from pathlib import Path

import click

from ...context.reading import local_time
from ...context.search.snippet import highlight
from ...core.errors import NightdeskError
from ...core.text import clip, counted
from ...operations import NoParams, sessions
from .shared import json_option, perform, print_json, say, yes_option

_RESULT_CHARACTERS = 600
_PROBLEMS_SHOWN = 20


@click.command("list")
@click.option("--limit", type=click.IntRange(1, sessions.MOST_LISTED), metavar="N", help="Show the newest N.")
@json_option
def list_sessions(limit: int | None, as_json: bool) -> None:
    """List sessions, newest first."""
    found = perform(sessions.list_sessions, sessions.ListSessionsParams(limit=limit or sessions.MOST_LISTED))
    if as_json:
        print_json(found)
        return
    if not found:
        say("No sessions yet.", err=True)
    width = min(40, max((len(info.session_id) for info in found), default=0))
    for info in found:
        say(f"{info.session_id:<{width}}  {local_time(info.updated)}  {info.messages:>5,} msg  {info.title}")


# Unknown options are words of the query, so that `search --frobnicate` works.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--limit", type=click.IntRange(1, sessions.MOST_HITS), default=10, metavar="N", help="Show N sessions."
)
@json_option
def search(query: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find sessions by asking in plain words."""
    hits = perform(sessions.search, sessions.SearchSessionsParams(query=" ".join(query), limit=limit))
    if as_json:
        print_json(hits)
        return
    if not hits:
        say("No session matches.", err=True)
    bold, plain = click.style("", fg="yellow", bold=True, reset=False), click.style("")
    for hit in hits:
        say(f"{hit.session_id}  {local_time(hit.updated)}  {hit.title}", bold=True)
        click.echo(f"    {hit.role} {hit.message_id}: {highlight(hit.snippet, hit.matched, bold, plain)}")


@click.command()
@click.argument("session_id")
@json_option
def show(session_id: str, as_json: bool) -> None:
    """Print a session."""
    session = perform(sessions.show, sessions.ShowSessionParams(session_id=session_id))
    if as_json:
        print_json(session)
        return
    say(f"{session.session_id}  {local_time(session.updated)}  {session.title}", bold=True)
    for message in session.messages:
        if message.role == "tool":
            outcome = "" if message.outcome == "ok" else f"[{message.outcome}] "
            lines = (outcome + clip(message.text, _RESULT_CHARACTERS)).splitlines()
            say("\n".join(f"    {line}" for line in lines), dim=True)
            continue
        say(f"\n{message.role.capitalize()} {message.message_id}", bold=True, fg="cyan")
        if message.text:
            say(message.text)
        if message.images:
            say(f"({counted(message.images, 'image')})", dim=True)
        for call in message.calls:
            say(f"  > {call.name} {call.title}")


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path, readable=False))
@json_option
def import_sessions(path: Path, as_json: bool) -> None:
    """Add a file or folder of transcripts: Claude Code, Codex, pi, Hermes, ShareGPT or OpenAI chat form."""
    params = sessions.ImportSessionsParams(path=str(path.absolute()))
    report = perform(sessions.import_sessions, params, quiet=as_json)
    if as_json:
        print_json(report)
    else:
        already = f" {report.unchanged:,} already there." if report.unchanged else ""
        say(
            f"Imported {counted(report.sessions, 'session')}, {counted(report.messages, 'message')}.{already}"
        )
    for each in report.renamed:
        say(
            f"Line {each.line}: another conversation is {each.given}, so this is {each.session_id}.", err=True
        )
    for problem in report.problems[:_PROBLEMS_SHOWN]:
        line = f" line {problem.line}" if problem.line else ""
        file = f" {'of ' * bool(line)}{problem.file}" if path.is_dir() else ""
        say(f"Skipped{line}{file}. {problem.message}", err=True)
    if report.ignored:
        say(
            f"Ignored {counted(len(report.ignored), 'file')} of other data, such as {report.ignored[0]}.",
            err=True,
        )
    if report.problems:
        raise NightdeskError(f"{counted(len(report.problems), 'line')} of {path} could not be imported.")


@click.command()
@click.argument("session_id")
@yes_option
def delete(session_id: str, yes: bool) -> None:
    """Delete a session, with its index entries and transcripts."""
    info = perform(sessions.delete, sessions.DeleteSessionParams(session_id=session_id), yes=yes)
    say(f"Deleted {info.session_id} ({counted(info.messages, 'message')}).")


@click.command()
def index() -> None:
    """Complete the index that finds sessions, skills and memory by meaning."""
    perform(sessions.index, NoParams())
    say("The index is up to date.")
