"""Scores a candidate by a command, run in a fresh folder for each case."""

import json
import re
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from ...core.errors import NightdeskError
from ...guard.secrets.files import is_secret_file
from ...workspace.commands import Commands
from ..cases import Row, as_text
from ..problem import Evaluator, Score, per_case
from ..scratch import in_thread, scratch_folder
from .confined import Limits

_STDERR = "\n--- standard error ---\n"
_SCORE = re.compile(r"score\s*[:=]?\s*(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|-?inf)", re.I)
_OUTPUT_LIMIT = 1_000_000


def command_purpose(command: str, file: str) -> str:
    return f"The text is the file {file}, which is judged by running: {command}"


def command_evaluator(
    commands: Commands,
    command: str,
    file: str,
    helpers: Mapping[str, Path],
    withheld: Collection[Path],
    limits: Limits,
    concurrency: int,
) -> Evaluator[Row]:
    """Build the evaluator. `helpers` are copied beside the candidate, each to its key.

    A folder is copied without credentials, git's files and what is `withheld`.
    """
    # Commands give both streams as one, and a warning must not spoil the answer.
    script = f"(\n{command}\n) 2>.stderr; s=$?; printf '%s' '{_STDERR}'; tail -c 3000 .stderr; exit $s"

    def left_out(folder: str, names: list[str]) -> list[str]:
        paths = (Path(folder, name) for name in names)
        return [
            path.name for path in paths if path in withheld or path.name == ".git" or is_secret_file(path)
        ]

    def lay_out(folder: Path, text: str, case: Row) -> None:
        for name, source in helpers.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, folder / name, symlinks=True, ignore=left_out, dirs_exist_ok=True)
            else:
                shutil.copy(source, folder / name)
        shown = {name: value for name, value in case.items() if name != "expected"}
        for name, content in ((file, text), ("case.json", json.dumps(shown))):
            if not (target := folder / name).resolve().is_relative_to(folder):
                raise NightdeskError(f"{name} lies behind a link that leads out of the scratch folder.")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content.encode())

    async def score(text: str, case: Row) -> Score:
        async with scratch_folder(commands.places.root) as folder:
            await in_thread(lambda: lay_out(folder, text, case))
            done = await commands.run(
                script,
                timeout=limits.seconds,
                stdin=as_text(case.get("input")).encode(errors="replace"),
                cwd=folder,
                memory_limit=limits.megabytes << 20,
                output_limit=_OUTPUT_LIMIT,
            )
        output, _, errors = done.output.partition(_STDERR)
        ending = f"Stopped after {limits.seconds:g} s." if done.timed_out else f"Exit status {done.status}."
        feedback = [
            f"Case: {as_text(case)}" if case else "",
            f"Output: {output}".strip(),
            errors.strip(),
            ending,
        ]
        return Score(
            0 if done.status or done.timed_out else _judge(output, case), "\n".join(filter(None, feedback))
        )

    return per_case(score, concurrency)


def _judge(output: str, case: Row) -> float:
    if "expected" in case:
        return _lines(output) == _lines(as_text(case["expected"]))
    if stated := _SCORE.fullmatch(output.strip().rpartition("\n")[2]):
        if 0 <= (value := float(stated[1])) <= 1:
            return value
        raise NightdeskError(f"The command printed the score {stated[1]}, but a score is from 0 to 1.")
    return 1


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.strip().splitlines()]
