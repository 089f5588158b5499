"""The user's side of the work, in a terminal. The reply goes to stdout and all else to stderr."""

import asyncio
import io
import os
import sys
import threading
from contextlib import suppress
from typing import Any

import click

from ...core import events
from ...core.ports import Approval, Decision, Frontend
from ...core.text import one_line, printable
from .questions import choices, decide, is_diff, needs_subject, question

_RESULT_LINES = 4
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


class Terminal(Frontend):
    def __init__(self, *, yes: bool, quiet: bool) -> None:
        """`quiet` keeps stdout for JSON, and stderr for what needs attention."""
        self._yes, self._quiet = yes, quiet
        self._open_line: bool | None = None
        """Whether the line that has yet to end is on stderr; None if there is none."""
        self._held: list[str] = []
        self._commands: set[str] = set()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # a pipe on Windows takes only the local code page

    def emit(self, event: events.Event) -> None:
        try:
            self._tell(event)
        except BrokenPipeError:  # as under `| head`; the work goes on, and the session keeps the reply
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def _tell(self, event: events.Event) -> None:
        match event:
            case events.Failure():
                self._note(event.message, fg="red")
            case events.Notice():
                self._note(event.message, fg="yellow")
            case events.Retry():
                self._held.clear()
                self._note(f"Retrying in {event.wait_seconds:.0f} s: {event.reason}", fg="yellow")
            case _ if not self._quiet:
                self._narrate(event)

    def _narrate(self, event: events.Event) -> None:
        indent = "    " if event.subagent else ""
        match event:
            case events.Text() if sys.stdout.isatty():
                self._stream(event.text, err=False)
            case events.Text():  # A pipe cannot take back what a retry makes void.
                self._held.append(event.text)
            case events.Spent(answered=True):
                self._release()
            case events.Reasoning():
                self._stream(event.text, err=True, dim=True, italic=True)
            case events.Briefed():
                self._note(f"◆ {event.summary}", fg="magenta")
            case events.ToolStart():
                self._note(f"{indent}● {event.name} {event.title}", fg="cyan")
                if event.kind == "execute":
                    self._commands.add(event.call_id)
            case events.ToolEnd():
                for line in result_lines(event, is_command=event.call_id in self._commands):
                    self._note(f"{indent}  │ {line}", dim=True)
            case events.SkillsOffered():
                for skill in event.skills:
                    self._note(f"◆ offering {skill.name} ({skill.why})", fg="magenta")
            case events.SkillCommitted():
                verb = "proposed" if event.proposal else "learned"
                self._note(f"◆ {verb} {event.commit[:7]} {event.subject}", fg="magenta")
            case events.Compacted():
                self._note(
                    f"Compacted from {event.tokens_before:,} to {event.tokens_after:,} tokens.", dim=True
                )
            case events.Status(state="reviewing"):
                self._note("Reviewing what was learned…", dim=True)
            case events.Progress():
                self._note(event.message, dim=True)
            case events.TurnEnd():
                self._release()
                self._end_line()

    async def approve(self, request: Approval) -> Decision:
        can_ask = sys.stdin is not None and sys.stdin.isatty()
        if request.kind == "confirm" or (can_ask and not self._yes):
            self._show(request)
        if self._yes:
            return Decision(decision="once")
        if not can_ask:
            self._note(f"Refused, as nobody can be asked (see --yes): {request.title}", fg="yellow")
            return await super().approve(request)
        click.secho(f"{choices(request)} ", nl=False, err=True, bold=True)
        try:
            answer = await _read_line()
        except asyncio.CancelledError:
            click.echo(err=True)
            raise
        return decide(request, answer)

    def _show(self, request: Approval) -> None:
        if needs_subject(request):
            self._note(request.subject)
        colours = DIFF_COLOURS if is_diff(request) else {}
        for line in printable(request.detail).splitlines():
            self._note(line, fg=colours.get(line[:1]))
        self._note(question(request), bold=True)

    def _note(self, text: str, **style: Any) -> None:
        self._end_line()
        click.secho(printable(text), err=True, **style)

    def _stream(self, text: str, *, err: bool, **style: Any) -> None:
        if text:
            if self._open_line != err:
                self._end_line()
            click.secho(printable(text.replace("\r", "")), nl=False, err=err, reset=bool(style), **style)
            self._open_line = None if text.endswith("\n") else err

    def _release(self) -> None:
        text, self._held = "".join(self._held), []
        self._stream(text, err=False)

    def _end_line(self) -> None:
        if self._open_line is not None:
            click.echo(err=self._open_line)
            self._open_line = None


def result_lines(end: events.ToolEnd, *, is_command: bool) -> list[str]:
    """What is worth showing of a result: the end of a command's output, or why a call failed."""
    lines = [line for line in end.result.splitlines() if line.strip()]
    shown = lines[-_RESULT_LINES:] if is_command else [] if end.outcome == "ok" else lines[:1]
    return [one_line(line, 200) for line in shown]


async def _read_line() -> str:
    """On a daemon thread, so that Ctrl-C need not wait for Enter."""
    if sys.platform != "win32":
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # keys typed before the question are no answer to it
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str] = asyncio.Queue()

    def read() -> None:
        line = os.read(sys.stdin.fileno(), 4096).decode(sys.stdin.encoding, errors="replace")
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    return (await lines.get()).strip()
