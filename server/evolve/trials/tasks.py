"""Tasks for a trial: from a file, or from the commits that changed both code and tests."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...core.errors import NightdeskError
from ...core.git import git
from ...core.text import clip, encodable, one_line
from ..cases import Row, as_text, read_cases
from .protection import is_test, is_test_module, is_test_setup

_COMMITS_READ = 2_000
_MAX_CODE_FILES = 10
_PROSE = (".md", ".rst", ".txt", ".adoc", ".lock", "")
_PYTHON_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")


class Task(NamedTuple):
    name: str
    prompt: str
    check: str
    commit: str = ""
    """The commit that solved it. Without one, the task starts from the workspace as it is."""
    protect: tuple[str, ...] = ()
    editable: tuple[str, ...] = ()


def read_tasks(path: Path) -> list[Task]:
    tasks = []
    for number, row in enumerate(read_cases(path, ("prompt", "check")), 1):
        prompt, check = (encodable(as_text(row[name])).strip() for name in ("prompt", "check"))
        if not (prompt and check):
            raise NightdeskError(f"Task {number} of {path} needs both a prompt and a check.")
        tasks.append(
            Task(one_line(prompt, 60), prompt, check, "", _globs(row, "protect"), _globs(row, "editable"))
        )
    return tasks


def _globs(row: Row, name: str) -> tuple[str, ...]:
    value = row.get(name)
    return tuple(map(as_text, value if isinstance(value, list) else as_text(value).split()))


def usual_check(root: Path) -> str:
    def has(*names: str) -> bool:
        return any((root / name).exists() for name in names)

    if has("go.mod"):
        return "go test ./..."
    if has("Cargo.toml"):
        return "cargo test --offline"
    tracked = os.fsdecode(git(root, "ls-files", "-z")).split("\0")
    tests_in_python = any(path.endswith(".py") and is_test_module(path) for path in tracked)
    if tests_in_python and (has(*_PYTHON_PROJECT) or not has("package.json")):
        # Debian and macOS have no `python`.
        return (
            f"{'python' if os.name == 'nt' or shutil.which('python') else 'python3'} -m pytest -q {{tests}}"
        )
    if has("package.json"):
        return "npm test"
    raise NightdeskError(
        "It is not clear how this workspace runs its tests. Give --check, as in --check 'pytest {tests}', "
        "or a file of tasks with --tasks."
    )


def mine(root: Path, check: str) -> Iterator[Task]:
    """Make tasks of commits, newest first. `{tests}` in the check stands for a commit's test files."""
    log = git(
        root,
        *("log", "-z", "--no-merges", "--min-parents=1", f"-{_COMMITS_READ}", "--format=%x00%x00%H%n%B"),
        *("--name-status", "--no-renames", "--relative", "--", "."),
        check=False,
    )
    for record in os.fsdecode(b"\0" + log).split("\0\0\0")[1:]:
        header, *fields = record.split("\0")
        commit, _, message = encodable(header).partition("\n")
        changes = [(state.strip(), path) for state, path in zip(fields[::2], fields[1::2], strict=False)]
        tests = [
            f"./{path}" if path[0] == "-" else path
            for state, path in changes
            if state != "D" and is_test_module(path)
        ]
        code = [
            path
            for _, path in changes
            if not (is_test(path) or is_test_setup(path) or os.path.splitext(path)[1] in _PROSE)
        ]
        if tests and 0 < len(code) <= _MAX_CODE_FILES:
            prompt = (
                f"Make this change:\n\n{clip(message.strip(), 4_000)}\n\nIts tests are already written, in "
                f"{encodable(', '.join(tests))}. Make them pass. "
                "Edits to tests or their configuration do not count."
            )
            quoted = subprocess.list2cmdline(tests) if os.name == "nt" else shlex.join(tests)
            name = f"{commit[:7]} {one_line(message.partition(chr(10))[0], 52)}"
            yield Task(name, prompt, check.replace("{tests}", quoted), commit)
