"""Turns a spec into a problem."""

import hashlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from ..core.errors import NightdeskError
from ..core.ports import Writer
from ..core.settings import Settings
from ..guard.secrets.files import is_secret_file
from ..workspace.commands import Sandbox
from .cases import Row, is_table, read_cases, read_text, split_rows
from .evaluators import command, prompt, regex, sql
from .evaluators.confined import Limits
from .mutator import model_mutator
from .problem import Cases, Evaluator, Problem
from .scratch import confinement, in_thread, scratch_commands, scratch_folder
from .spec import CommandSpec, PromptSpec, RegexSpec, SqlSpec, read_spec

_FREE_TO_CHANGE = ("children", "concurrency", "max_calls", "max_cost")


class EvolutionPlan:
    """Reading a spec finds its faults before anything is asked, run or paid for."""

    def __init__(self, path: Path, workspace: Path) -> None:
        self.spec = spec = read_spec(path)
        self._folder, self._workspace = path.resolve().parent, workspace
        self._sources: list[Path] = []
        self.seed = read_text(self._source(spec.seed_file)) if spec.seed is None else spec.seed
        self._answers = [self._source(spec.cases)] if spec.cases else []
        self._helpers = {name: self._source(name) for name in getattr(spec, "files", ())}
        self._database = self._source(spec.database) if isinstance(spec, SqlSpec) else Path()
        self.cases = self._read_cases(*self._answers) if spec.cases else Cases[Any]([{}])

    def identity(self, model: str) -> str:
        """A hash of everything that the scores of a run depend on."""
        fields = {k: v for k, v in msgspec.to_builtins(self.spec).items() if k not in _FREE_TO_CHANGE}
        digest = hashlib.sha256(msgspec.json.encode([fields, isinstance(self.spec, PromptSpec) and model]))
        for source in self._sources:
            for file in (source, Path(f"{source}-wal"), *sorted(source.rglob("*"))):
                if file.is_file() and "__pycache__" not in file.parts:
                    with file.open("rb") as opened:
                        digest.update(hashlib.file_digest(opened, "sha256").digest())
        return digest.hexdigest()[:10]

    @asynccontextmanager
    async def problem(
        self, settings: Settings, writer: Writer, concurrency: int
    ) -> AsyncIterator[Problem[Any]]:
        def posed(evaluate: Evaluator[Any], purpose: str) -> Problem[Any]:
            return Problem(
                self.seed, self.cases, evaluate, model_mutator(writer, f"{spec.goal}\n\n{purpose}")
            )

        spec = self.spec
        if isinstance(spec, PromptSpec):
            answers = prompt.prompt_evaluator(writer, spec.match, spec.timeout, concurrency)
            yield posed(answers, prompt.prompt_purpose(spec.match))
            return
        limits = Limits(spec.timeout, spec.memory_mb)
        async with scratch_folder() as scratch:
            if isinstance(spec, RegexSpec):
                yield posed(regex.regex_evaluator(limits), regex.PURPOSE)
            elif isinstance(spec, SqlSpec):
                schema = await in_thread(partial(sql.copy_database, self._database, scratch / "copy.db"))
                yield posed(sql.sql_evaluator(scratch / "copy.db", limits), sql.sql_purpose(schema))
            else:
                sandbox = await in_thread(partial(self._sandbox, settings, scratch))
                commands = scratch_commands(scratch, scratch / "home", sandbox, {})
                file = spec.file or Path(spec.seed_file).name
                try:
                    runs = command.command_evaluator(
                        commands, spec.command, file, self._helpers, self._answers, limits, concurrency
                    )
                    yield posed(runs, command.command_purpose(spec.command, file))
                finally:
                    await commands.close()

    def _sandbox(self, settings: Settings, scratch: Path) -> Sandbox | None:
        """The workspace can be read, for its packages and tools, unless it holds the user's home folder."""
        hidden = [
            file for top in {self._workspace, self._folder} for file in top.iterdir() if is_secret_file(file)
        ]
        # The history holds the file of cases too.
        hidden += [*self._answers, self._workspace / ".git"] if self._answers else []
        readable = [] if Path.home().resolve().is_relative_to(self._workspace) else [self._workspace]
        return confinement(settings, scratch, hidden, readable)

    def _read_cases(self, path: Path) -> Cases[Any]:
        spec = self.spec
        required = {SqlSpec: ["expected"], CommandSpec: []}.get(type(spec), ["input", "expected"])
        rows = read_cases(path, required)
        convert: Callable[[Row], object] = dict
        if isinstance(spec, RegexSpec):
            convert = regex.regex_reader(rows)
        elif isinstance(spec, PromptSpec):
            convert = prompt.prompt_case
        elif isinstance(spec, SqlSpec):
            texts = sql.stored_texts(self._database, rows) if is_table(path) else set()
            convert = partial(sql.sql_case, ordered=spec.ordered, typed=not is_table(path), texts=texts)
        return split_rows(rows, convert, spec.random_seed)

    def _source(self, name: str) -> Path:
        """A spec may come with a repository, and must not be able to send just any file to the model."""
        path = (self._folder / name.replace("\\", "/")).resolve()
        if not (path.is_relative_to(self._folder) or path.is_relative_to(self._workspace)):
            raise NightdeskError(f"The spec names {name}, which is outside its folder and the workspace.")
        if is_secret_file(path):
            raise NightdeskError(f"The spec names {name}, which looks like a file of credentials.")
        if not path.exists():
            raise NightdeskError(f"The spec names {name}, but there is no {path}.")
        self._sources.append(path)
        return path
