"""Starts the commands of one workspace, and ends them."""

import asyncio
import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import NamedTuple

from ...core.errors import NightdeskError
from ...core.files import write_atomically
from ...core.places import Places
from ...core.ports import OpenFiles
from ..files.bounds import output_folder
from .enclosure import Enclosure
from .environment import bash, command_environment
from .git_guard import guarding_git
from .job import Job
from .output import Output
from .sandbox import Sandbox
from .tracing import Tracer
from .trees import Trees

_MAX_BACKGROUND = 16
_LOG_CHARACTERS = 100_000
# Git Bash halves the backslashes of an argument, and cuts it at about 8,000 characters.
_THROUGH_A_FILE = sys.platform == "win32"


class Finished(NamedTuple):
    status: int
    output: str
    """Standard output and standard error together."""
    timed_out: bool


class Commands:
    def __init__(
        self,
        places: Places,
        open_files: OpenFiles,
        *,
        sandbox: Callable[[], Sandbox | None],
        env: Mapping[str, str] | None = None,
    ) -> None:
        """`sandbox` is asked before each command, and may raise `NoSandboxError`."""
        self.places, self.open_files, self.sandbox = places, open_files, sandbox
        self._env = dict(env or {})
        self.background: dict[int, Job] = {}
        """By process id."""
        self._jobs: set[Job] = set()
        self._scripts: dict[Job, str] = {}
        self._logs: list[Path] = []
        self._numbers = count(1)
        self._trees: Trees | None = None
        self._enclosure = Enclosure()

    @property
    def idle(self) -> bool:
        return not self._jobs

    async def run(
        self,
        command: str,
        *,
        timeout: float,
        stdin: bytes | None = None,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        memory_limit: int | None = None,
        output_limit: int = 50_000,
        sandboxed: bool = True,
    ) -> Finished:
        """Run a command, asking nobody. `memory_limit` is in bytes for each process, and holds on Linux."""
        if memory_limit and sys.platform == "linux":
            command = f"ulimit -d {memory_limit // 1024}; {command}"
        sandbox = await asyncio.to_thread(self.sandbox) if sandboxed else None
        async with guarding_git(self.places, sandbox, command) as guard:
            job = await self.start(command, guard.sandbox, output_limit, stdin=stdin, cwd=cwd, env=env)
            return await self.finish(job, timeout)

    async def start(
        self,
        command: str,
        sandbox: Sandbox | None,
        output_limit: int,
        *,
        stdin: bytes | None = None,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        tracer: Tracer | None = None,
        report: Callable[[Output], None] | None = None,
        mask: Callable[[str], str] = str,
    ) -> Job:
        trees = self._trees = self._trees or Trees(self._enclosure.scratch)
        job = Job(next(self._numbers), Output(output_limit, mask), tracer, report)
        folder = cwd or self.places.root
        variables = command_environment(sandboxed=bool(sandbox)) | {
            "PWD": str(folder),
            **self._env,
            **(env or {}),
        }
        logs = [output_folder(self.places)] if self._logs else []
        prefix = self._enclosure.prefix(sandbox, folder, logs) if sandbox else []
        self._jobs.add(job)
        try:
            script = [self._write_script(job, command)] if _THROUGH_A_FILE else ["-c", "--", command, "bash"]
            await asyncio.get_running_loop().subprocess_exec(
                lambda: job,
                *prefix,
                *(bash(), *script),
                stdin=DEVNULL if stdin is None else PIPE,
                stdout=PIPE,
                stderr=STDOUT,
                cwd=folder,
                env=variables | trees.variables(job.number),
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            self._forget(job)
            raise NightdeskError(f"The command could not be started: {error}.") from error
        except asyncio.CancelledError:
            self._forget(job)
            await asyncio.to_thread(trees.end, job.number, job.pid)
            raise
        trees.adopt(job.pid)
        job.closed.add_done_callback(lambda _: self._forget(job))
        if isinstance(pipe := job.transport.get_pipe_transport(0), asyncio.WriteTransport):
            pipe.write(stdin or b"")
            pipe.write_eof()
        return job

    async def finish(self, job: Job, timeout: float) -> Finished:
        """Wait for a job. A timeout or a cancel ends its whole tree."""
        in_time = False
        try:
            in_time = await job.wait(timeout)
        finally:
            job.report = None
            if not in_time:
                await asyncio.shield(self.stop(job))
        return Finished(job.status, job.output.text(), not in_time)

    async def start_in_background(
        self, command: str, sandbox: Sandbox | None, env: Mapping[str, str], mask: Callable[[str], str] = str
    ) -> tuple[Job, Path]:
        """Also gives the file that holds the head and tail of its output so far, and its exit status."""
        if sum(not job.closed.done() for job in self.background.values()) >= _MAX_BACKGROUND:
            raise NightdeskError(f"{_MAX_BACKGROUND} background commands are running. Stop one first.")
        self.places.create_private()
        log = output_folder(self.places) / f"{os.urandom(4).hex()}.log"
        log.parent.mkdir(exist_ok=True)
        log.touch()
        self._logs.append(log)
        if sandbox and not sandbox.network:
            await self._enclosure.share_loopback()
        job = await self.start(command, sandbox, _LOG_CHARACTERS, env=env, mask=mask)

        def write_log(_: object) -> None:
            ending = f"\n[Ended with status {job.status}.]\n" if job.closed.done() else ""
            with suppress(OSError):  # A full disk must not stop the command.
                if log in self._logs:
                    write_atomically(log, (job.output.text() + ending).encode())

        job.report = write_log
        job.closed.add_done_callback(write_log)
        if job.output.size:
            write_log(None)
        self.background[job.pid] = job
        return job, log

    async def stop(self, job: Job) -> None:
        if self._trees:
            await asyncio.to_thread(self._trees.end, job.number, job.pid)
        await job.wait(0.5)

    async def close(self) -> None:
        trees, self._trees = self._trees, None
        if trees:
            await asyncio.to_thread(trees.close)
        for job in [job for job in self._jobs if job.pid]:
            await job.wait(0.5)
            job.transport.close()
        while self._logs:
            self._logs.pop().unlink(missing_ok=True)
        await self._enclosure.close()

    def _write_script(self, job: Job, command: str) -> str:
        with tempfile.NamedTemporaryFile(prefix="nightdesk-", suffix=".sh", delete=False) as file:
            self._scripts[job] = file.name
            file.write(command.encode())
        return Path(file.name).as_posix()

    def _forget(self, job: Job) -> None:
        self._jobs.discard(job)
        with suppress(KeyError, OSError):
            os.unlink(self._scripts.pop(job))
        if self._trees:
            self._trees.forget_ended()
        if not self._jobs:
            self._enclosure.remove_placeholders()
