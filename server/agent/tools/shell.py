"""The `shell` tool."""

import asyncio
import re
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Protocol

from msgspec import Meta, Struct

from ...core.errors import NightdeskError, RejectedError
from ...core.events import ToolOutput
from ...core.ports import Approval
from ...core.text import clip, counted, one_line
from ...workspace.commands import Commands, Finished
from ...workspace.commands.environment import bundled_ripgrep
from ...workspace.commands.git_guard import guarding_git
from ...workspace.commands.job import Job
from ...workspace.commands.output import Output, plain
from ...workspace.commands.tracing import Tracer
from ...workspace.files.bounds import Bounds
from ...workspace.runs import Run
from ..tool import Call, Tool, ToolResult
from .shell_access import Access, Permit, authorise

_DESCRIPTION = (
    "Run a bash command in the workspace root, in a fresh shell with no stdin. "
    "Long output keeps its head and tail. Use the file tools to read, search and edit."
)
_DEFAULT_SECONDS, _MAX_SECONDS = 120, 3_600
_MAX_COMMAND_BYTES = 100_000
_STARTUP_SECONDS = 0.3
_STREAMED_BYTES = 4_000
_KILL = re.compile(r"\s*kill(?: -(?:2|9|15|(?:SIG)?(?:INT|KILL|TERM)))?(?: --)? -?(\d{1,10})\s*")


class ShellArguments(Struct):
    command: str
    timeout: Annotated[float, Meta(description=f"Seconds, default {_DEFAULT_SECONDS}")] = 0
    background: Annotated[bool, Meta(description="For servers: return at once")] = False
    access: Annotated[Access | None, Meta(description="Ask to pass the sandbox")] = None


class CommandWatcher(Protocol):
    bounds: Bounds

    def watching_command(self, call: Call) -> AbstractAsyncContextManager[list[Path]]: ...

    def watch_background(self, end: asyncio.Future[Any]) -> None: ...


def shell_tool(commands: Commands, files: CommandWatcher) -> Tool[ShellArguments]:
    async def run(arguments: ShellArguments, call: Call) -> ToolResult:
        line = _checked(arguments.command)
        # The sandbox hides other commands' processes, and a plain kill would miss the job's children.
        if (kill := _KILL.fullmatch(line)) and (job := commands.background.pop(int(kill[1]), None)):
            await commands.stop(job)
            return ToolResult(f"Background command {job.pid} has ended.")

        permit = await authorise(commands, line, arguments.access, arguments.background, call)
        inspection, mask = permit.inspection, files.bounds.masker.mask
        prelude = _provide_ripgrep(line, permit)
        unsaved = await _offer_to_save(commands, call)
        async with (
            nullcontext([]) if inspection.read_only else files.watching_command(call) as nested,
            guarding_git(
                commands.places, permit.sandbox, line, background=arguments.background, nested=nested
            ) as guard,
        ):
            if arguments.background:
                job, log = await commands.start_in_background(
                    prelude + inspection.line, guard.sandbox, permit.env, mask
                )
                files.watch_background(job.closed)
                return await _started(commands, job, log, line, permit, call, unsaved)
            timeout = min(arguments.timeout, _MAX_SECONDS) if arguments.timeout > 0 else _DEFAULT_SECONDS
            tracer, began = Tracer(inspection.line), time.monotonic()
            job = await commands.start(
                prelude + tracer.script(),
                guard.sandbox,
                call.output_limit - 600,
                env=permit.env,
                tracer=tracer,
                report=_streamer(call),
                mask=mask,
            )
            finished = await commands.finish(job, timeout)
            seconds = time.monotonic() - began
        notes = [_ending(finished, timeout), *permit.notes(line, finished), guard.note, unsaved]
        return ToolResult(
            _join(tracer.as_written(finished.output).rstrip() or "(no output)", notes),
            "failed" if finished.status or finished.timed_out else "ok",
            evidence=() if finished.timed_out else tracer.evidence(finished.status),
            runs=tuple(_runs(tracer, finished, seconds)),
        )

    return Tool("shell", _DESCRIPTION, ShellArguments, run, "execute", "Run", ("command",))


def _provide_ripgrep(line: str, permit: Permit) -> str:
    """Gives the shell code that makes `rg` our own, where the line needs one and the user has none."""
    if not re.search(r"\brg\b", line) or not (program := bundled_ripgrep()):
        return ""
    if sandbox := permit.sandbox:
        permit.sandbox = replace(sandbox, readable=(*sandbox.readable, Path(program)))
    return f"hash -p {shlex.quote(Path(program).as_posix())} rg; "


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
    commands: Commands, job: Job, log: Path, line: str, permit: Permit, call: Call, unsaved: str
) -> ToolResult:
    try:
        ended = await job.wait(_STARTUP_SECONDS) and job.closed.done()
    except asyncio.CancelledError:
        await asyncio.shield(commands.stop(job))
        raise
    output = clip(job.output.text(), call.output_limit // 2).rstrip()
    if ended:
        limits = permit.notes(line, Finished(job.status, output, False))
        notes = [f"It has already ended, with status {job.status}.", *limits, unsaved]
        return ToolResult(_join(output, notes), "failed" if job.status else "ok")
    how = (
        f"Running in the background. Read its output with read_file {log} and stop it with `kill {job.pid}`."
    )
    return ToolResult(_join(output, [how, *permit.notes(line, None), unsaved]))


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


def _join(output: str, notes: list[str]) -> str:
    return "\n".join(filter(None, [output, *(f"[{note}]" for note in notes if note)]))
