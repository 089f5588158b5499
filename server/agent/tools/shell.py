"""The `shell` tool."""

import asyncio
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path
from typing import Annotated, Any, Protocol

from msgspec import Meta, Struct

from ...core.errors import NightdeskError, RejectedError
from ...core.events import ToolOutput
from ...core.ports import Approval
from ...core.shell_syntax import parse
from ...core.text import clip, counted, one_line
from ...workspace.commands import Commands, Finished, NoSandboxError, Sandbox
from ...workspace.commands.job import Job
from ...workspace.commands.output import Output, plain
from ...workspace.commands.read_only_git import leaving_the_index_alone
from ...workspace.commands.tracing import Tracer
from ...workspace.runs import Run
from ..approval import ReadOnlyCommand, UnsandboxedCommand, only_reads
from ..tool import Call, Tool, ToolResult

_DESCRIPTION = (
    "Run a bash command in the workspace root, in a fresh shell with no stdin. "
    "Long output keeps its head and tail. Use the file tools to read, search and edit."
)
_DEFAULT_SECONDS, _MAX_SECONDS = 120, 3_600
_MAX_COMMAND_BYTES = 100_000
_STARTUP_SECONDS = 0.3
_STREAMED_BYTES = 4_000
_WHERE_CODE_COMES_FROM = ("PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "BASH_ENV")
_KILL = re.compile(r"\s*kill(?: -(?:2|9|15|(?:SIG)?(?:INT|KILL|TERM)))?(?: --)? -?(\d{1,10})\s*")
_BLOCKED_WRITE = re.compile(r"Read-only file system|EROFS|resource busy|could not write config|^bwrap:", re.M)
_HOME_FOLDER = re.compile(r"(?<![\w/])(~/|\$\{?HOME\b|(/home/[^/\s]+|/root)/\.\w)")
_BLOCKED_NETWORK = re.compile(
    r"unreachable|resolve host|name resolution|getaddrinfo|not known|EAI_AGAIN|ECONNREFUSED|dial tcp"
    r"|Connection refused|(Failed to|Couldn't|Could not) connect",
    re.I,
)


class ShellArguments(Struct):
    command: str
    timeout: Annotated[float, Meta(description=f"Seconds, default {_DEFAULT_SECONDS}")] = 0
    background: Annotated[bool, Meta(description="For servers: return at once")] = False


class Watcher(Protocol):
    def watching_command(self, call: Call) -> AbstractAsyncContextManager[object]: ...

    def watch_background(self, end: asyncio.Future[Any]) -> None: ...


def shell_tool(commands: Commands, files: Watcher) -> Tool[ShellArguments]:
    async def run(arguments: ShellArguments, call: Call) -> ToolResult:
        line = _checked(arguments.command)
        # The sandbox hides other commands' processes, and a plain kill would miss the job's children.
        if (kill := _KILL.fullmatch(line)) and (job := commands.background.pop(int(kill[1]), None)):
            await commands.stop(job)
            return ToolResult(f"Background command {job.pid} has ended.")

        sandbox, env = await _authorise(commands, line, arguments.background, call)
        unsaved = await _offer_to_save(commands, call)
        async with files.watching_command(call):
            if arguments.background:
                job, log = await commands.start_in_background(line, sandbox, env)
                files.watch_background(job.closed)
                return await _started(commands, job, log, line, sandbox, call, unsaved)
            timeout = min(arguments.timeout, _MAX_SECONDS) if arguments.timeout > 0 else _DEFAULT_SECONDS
            tracer, began = Tracer(line), time.monotonic()
            job = await commands.start(
                tracer.script(),
                sandbox,
                call.output_limit - 600,
                env=env,
                tracer=tracer,
                report=_streamer(call),
            )
            finished = await commands.finish(job, timeout)
            seconds = time.monotonic() - began
        notes = [_ending(finished, timeout), _sandbox_note(sandbox, line, finished), unsaved]
        return ToolResult(
            _join(tracer.as_written(finished.output).rstrip() or "(no output)", notes),
            "failed" if finished.status or finished.timed_out else "ok",
            evidence=() if finished.timed_out else tracer.evidence(finished.status),
            runs=tuple(_runs(tracer, finished, seconds)),
        )

    return Tool("shell", _DESCRIPTION, ShellArguments, run, "execute", "Run", ("command",))


def _runs(tracer: Tracer, finished: Finished, seconds: float) -> Iterator[Run]:
    for command, passed in tracer.results(finished.status):
        if finished.timed_out and not passed:
            yield Run(command, False, seconds, timed_out=True)
            return
        if passed is not None:
            yield Run(command, passed, seconds)


def _checked(line: str) -> str:
    if not line.strip() or "\0" in line:
        raise NightdeskError("The command is empty, or holds a NUL character.")
    if len(line.encode()) > _MAX_COMMAND_BYTES:
        raise NightdeskError(
            f"The command is over {_MAX_COMMAND_BYTES:,} bytes. Write it to a file and run that."
        )
    return line


async def _authorise(
    commands: Commands, line: str, background: bool, call: Call
) -> tuple[Sandbox | None, dict[str, str]]:
    """Returns how the command is to run: its sandbox, and extra variables."""
    kind, detail, sandbox, env = Approval, "", None, {}
    try:
        sandbox = await _sandbox(commands, call)
    except NoSandboxError as error:
        kind, detail = UnsandboxedCommand, f"Mode auto has to ask. {error}"
    may_skip = not sandbox or (not background and _nothing_can_interfere(commands, sandbox, line, call))
    if may_skip and await only_reads(line, commands.places):
        kind, sandbox, env = ReadOnlyCommand, None, leaving_the_index_alone()
    title = f"Run {one_line(line, 200)}{' without a sandbox' if detail else ''}?"
    if one_line(line, 200) != line:
        detail = f"{line}\n\n{detail}".rstrip()
    await call.approve(kind(kind="command", title=title, subject=line, detail=detail))
    if kind is Approval and not sandbox:  # the mode may have become auto while the question waited its turn
        try:
            sandbox = await _sandbox(commands, call)
        except NoSandboxError:
            return await _authorise(commands, line, background, call)
    return sandbox, env


async def _sandbox(commands: Commands, call: Call) -> Sandbox | None:
    return await asyncio.to_thread(commands.sandbox) if call.mode == "auto" else None


def _nothing_can_interfere(commands: Commands, sandbox: Sandbox, line: str, call: Call) -> bool:
    """Whether a plain read may run as in the stricter modes, without a sandbox and its start-up time.

    Not if sandboxed work could swap a link meanwhile, or could have planted a program or a git setting.
    """
    # An empty or relative entry means the workspace.
    sources = (
        os.path.join(commands.places.root, entry, "")
        for name in _WHERE_CODE_COMES_FROM
        if (entries := os.environ.get(name))
        for entry in entries.split(":")
    )
    writable = tuple(os.path.join(path, "") for path in sandbox.writable)
    planted = any(source.startswith(writable) for source in sources)
    return (
        call.role.name == "agent" and commands.idle and not planted and "git" not in re.sub(r"\W", "", line)
    )


async def _offer_to_save(commands: Commands, call: Call) -> str:
    """Returns what the model must be told, if anything."""
    root = commands.places.root
    paths = [path for path in await commands.open_files.unsaved() if path.is_relative_to(root)]
    if not paths:
        return ""
    names = ", ".join(path.relative_to(root).as_posix() for path in paths)
    title = f"Save {counted(len(paths), 'file')} before the command runs ({one_line(names)})?"
    with suppress(RejectedError):
        await call.approve(Approval(kind="save", title=title, detail=names))
        if await commands.open_files.save(paths):
            return ""
    return f"The command did not see the unsaved changes in: {one_line(names, 200)}."


async def _started(
    commands: Commands, job: Job, log: Path, line: str, sandbox: Sandbox | None, call: Call, unsaved: str
) -> ToolResult:
    try:
        ended = await job.wait(_STARTUP_SECONDS) and job.closed.done()
    except asyncio.CancelledError:
        await asyncio.shield(commands.stop(job))
        raise
    output = clip(job.output.text(), call.output_limit // 2).rstrip()
    if ended:
        note = _sandbox_note(sandbox, line, Finished(job.status, output, False))
        notes = [f"It has already ended, with status {job.status}.", note, unsaved]
        return ToolResult(_join(output, notes), "failed" if job.status else "ok")
    how = (
        f"Running in the background. Read its output with read_file {log} and stop it with `kill {job.pid}`."
    )
    return ToolResult(_join(output, [how, unsaved]))


def _streamer(call: Call) -> Callable[[Output], None]:
    shown = 0

    def stream(output: Output) -> None:
        nonlocal shown
        data = output.since(shown, _STREAMED_BYTES)
        gap = "\n[…]\n" if output.size - shown > len(data) else ""
        shown = output.size
        if text := plain(data):
            call.emit(ToolOutput(call_id=call.id, text=gap + text))

    return stream


def _ending(finished: Finished, timeout: float) -> str:
    if finished.timed_out:
        return f"Timed out after {timeout:g} s and was stopped. Give a longer timeout, or use background."
    return f"Exit status {finished.status}." if finished.status else ""


def _sandbox_note(sandbox: Sandbox | None, line: str, finished: Finished) -> str:
    if not sandbox:
        return ""
    if _BLOCKED_WRITE.search(finished.output):
        return (
            "The sandbox allows writes only in the workspace and /tmp, and not to .nightdesk or git's hooks "
            "and config. The user can add folders with the setting sandbox.writable."
        )
    if not sandbox.network and _BLOCKED_NETWORK.search(finished.output):
        return "The sandbox has no network and a localhost of its own. The user can set sandbox.network."
    if _HOME_FOLDER.search(line + finished.output if finished.status else line):
        return (
            "The sandbox's home folder is temporary: the user's dot files are hidden, and writes do not last."
        )
    if "&" in line and (script := parse(line)) and "&" in script.operators:
        return "In the sandbox, what a command starts with & ends with it. Use background to keep it running."
    return ""


def _join(output: str, notes: list[str]) -> str:
    return "\n".join(filter(None, [output, *(f"[{note}]" for note in notes if note)]))
