"""Scratch copies for tasks, and the check that judges the work done in one."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from ...core.errors import NightdeskError
from ...core.events import Notice, Progress, Sink
from ...core.git import GitError, git
from ...core.places import Places
from ...core.settings import Settings
from ...core.text import clip, counted, one_line
from ...workspace.commands import Commands, Finished
from ..scratch import confinement, in_thread, scratch_commands, scratch_folder
from .copies import Copies
from .folders import restore
from .imports import environment
from .protection import Protected, protection
from .tasks import Task

_CANDIDATES_PER_TASK = 6
_HOPELESS_AFTER = 15


class Ready(NamedTuple):
    task: Task
    start: Path
    """The copy that each run is copied from."""
    tree: str
    """The git id of its files."""
    protected: Protected


class Judgement(NamedTuple):
    passed: bool
    output: str
    discarded: list[str]
    """Protected files that the agent changed, and that the check did not get."""


class Bench:
    def __init__(
        self, places: Places, settings: Settings, folder: Path, withheld: Sequence[Path], seconds: float
    ) -> None:
        """`folder` is scratch space. `seconds` limits each check."""
        self.folder, self._settings, self._seconds = folder, settings, seconds
        self._copies = Copies(places, withheld)
        own = (places.top, places.checkout, places.git_dir, *self._copies.worktrees(), folder, *withheld)
        self._hidden = [path for path in own if path]
        self._numbers = count()

    async def prepare(
        self, candidates: Iterable[Task], wanted: int, emit: Sink, operation: str
    ) -> list[Ready]:
        """The first tasks whose check fails at the start and, if mined, passes with the commit's code."""
        ready: list[Ready] = []
        tried, fault = 0, ""
        for tried, task in enumerate(
            islice(candidates, max(_HOPELESS_AFTER, wanted * _CANDIDATES_PER_TASK)), 1
        ):
            emit(
                Progress(
                    operation=operation, message=f"Checking task {len(ready) + 1} of {wanted}: {task.name}"
                )
            )
            try:
                ready.append(await self._validate(task))
            except (_UnfitError, GitError) as error:
                fault = f"{task.name}: {error}"
                # Many a commit makes no task, but one that the user wrote was meant to be used.
                brief = "Left out " + fault.partition("\n")[0]
                emit(Progress(operation=operation, message=brief) if task.commit else Notice(message=brief))
            if len(ready) == wanted or (task.commit and not ready and tried == _HOPELESS_AFTER):
                break
        if not ready:
            raise NightdeskError(f"No usable task among {counted(tried, 'candidate')}. The last was {fault}")
        return ready

    async def _validate(self, task: Task) -> Ready:
        start = self.folder / ("workspace" if not task.commit else str(next(self._numbers)))
        rules = partial(
            protection,
            inside=self._copies.inside,
            check=task.check,
            protect=task.protect,
            editable=task.editable,
        )
        async with scratch_folder(self.folder) as scratch:
            solved = scratch / "solved"

            def build() -> Ready:
                if task.commit:
                    self._copies.of_commit(f"{task.commit}^", start)
                    self._copies.of_commit(task.commit, solved)
                    restore(solved, start, rules(solved))
                    self._copies.finish(start)
                    shutil.copytree(start / ".git", solved / ".git")
                elif not start.exists():
                    self._copies.of_workspace(start)
                    self._copies.finish(start)
                return Ready(
                    task, start, git(start, "rev-parse", "HEAD^{tree}").decode().strip(), rules(start)
                )

            ready = await in_thread(build)
            if fault := await self._fault(ready, solved):
                if task.commit:
                    await in_thread(partial(shutil.rmtree, start, ignore_errors=True))
                raise _UnfitError(fault)
            return ready

    async def _fault(self, ready: Ready, solved: Path) -> str:
        # The solution goes the way that an agent's work will, so a task is kept only if it can be passed.
        if ready.task.commit and not (after := await self.judge(ready, solved)).passed:
            return f"its check fails even with the commit's own code.\n{clip(after.output, 600)}"
        async with self.workplace(ready) as (_, commands):
            before = await self._check(ready, commands)
        if before.status == 127 and not ready.task.commit and "command not found" in before.output:
            return f"its check cannot run: {one_line(before.output, 200)}"
        return "" if before.status else "its check passes before any work is done."

    @asynccontextmanager
    async def workplace(self, ready: Ready) -> AsyncIterator[tuple[Path, Commands]]:
        """A copy for the agent to work in."""
        async with scratch_folder(self.folder) as scratch:
            copy = scratch / "work"
            await in_thread(
                partial(shutil.copytree, ready.start, copy, symlinks=True, copy_function=shutil.copy)
            )
            async with self._commands(copy) as commands:
                yield copy, commands

    async def judge(self, ready: Ready, work: Path) -> Judgement:
        """Put the tests back and run the check. Nothing may still be running in `work`."""
        try:
            discarded = await in_thread(partial(restore, ready.start, work, ready.protected))
        except PermissionError as error:
            return Judgement(False, f"The tests could not be put back: {error}.", [])
        root = work / self._copies.inside
        if not await asyncio.to_thread(lambda: root.is_dir() and root.resolve().is_relative_to(work)):
            return Judgement(False, "The workspace's own folder is gone.", discarded)
        async with self._commands(work) as commands:
            done = await self._check(ready, commands)
        output = done.output + (f"\nStopped after {self._seconds:g} s." if done.timed_out else "")
        return Judgement(not (done.status or done.timed_out), output.strip(), discarded)

    async def _check(self, ready: Ready, commands: Commands) -> Finished:
        return await commands.run(ready.task.check, timeout=self._seconds, output_limit=4_000)

    @asynccontextmanager
    async def _commands(self, copy: Path) -> AsyncIterator[Commands]:
        def build() -> Commands:
            top, inside, dependencies = self._copies.top, self._copies.inside, self._copies.dependencies
            links = copy.parent / "packages"
            env = environment(top, top / inside, dependencies, copy, links)
            sandbox = confinement(self._settings, copy, self._hidden, [*dependencies, links])
            return scratch_commands(copy / inside, copy.parent / "home", sandbox, env)

        commands = await asyncio.to_thread(build)
        try:
            yield commands
        finally:
            await commands.close()


class _UnfitError(Exception):
    pass
