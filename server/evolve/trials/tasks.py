"""Tasks for a trial: from a file, or from the commits that changed both code and tests."""

import math
import os
import shlex
import shutil
import subprocess
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...core.errors import NightdeskError
from ...core.git import git
from ...core.text import clip, encodable, one_line
from ...core.words import query_terms
from ..cases import Row, as_text, read_cases
from .protection import is_test, is_test_module, is_test_setup

_COMMITS_READ = 2_000
_MAX_CODE_FILES, _MOST_CANDIDATES = 10, 300
_RELATED = 0.2
"""The least share of the best commit's score."""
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
    request: str = ""
    """What a user would have typed, where `prompt` wraps that in the terms of the trial."""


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


class Subject(NamedTuple):
    """What the skills on trial are about."""

    words: Sequence[set[str]] = ()
    """Of each skill's name and description."""
    paths: Collection[str] = ()
    """The files and folders that their anchors point to."""


class _Commit(NamedTuple):
    id: str
    message: str
    code: list[str]
    tests: list[str]
    """Test modules and fixtures."""


def mine(root: Path, check: str, subject: Subject | None = None) -> Iterator[Task]:
    """Make tasks of commits, those nearest to the subject first. `{tests}` stands for a commit's tests."""
    readers = cache(partial(_readers, root))
    for commit in _nearest(list(_commits(root)), subject or Subject())[:_MOST_CANDIDATES]:
        modules = [path for path in commit.tests if is_test_module(path)]
        modules = modules or [
            *dict.fromkeys(path for fixture in commit.tests[:3] for path in readers(fixture))
        ]
        tests = [f"./{path}" if path[0] == "-" else path for path in modules]
        request = clip(commit.message.strip(), 4_000)
        prompt = (
            f"Make this change:\n\n{request}\n\n"
            f"Its tests are already written, in {encodable(', '.join(commit.tests[:20]))}. Make them pass. "
            "Edits to tests or their configuration do not count."
        )
        quoted = subprocess.list2cmdline(tests) if os.name == "nt" else shlex.join(tests)
        name = f"{commit.id[:7]} {one_line(commit.message.partition(chr(10))[0], 52)}"
        yield Task(name, prompt, check.replace("{tests}", quoted), commit.id, request=request)


def _commits(root: Path) -> Iterator[_Commit]:
    """Those that changed both code and tests, newest first."""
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
            path for state, path in changes if state != "D" and is_test(path) and not is_test_setup(path)
        ]
        code = [
            path
            for _, path in changes
            if not (is_test(path) or is_test_setup(path) or os.path.splitext(path)[1] in _PROSE)
        ]
        if tests and 0 < len(code) <= _MAX_CODE_FILES:
            yield _Commit(commit, message, code, tests)


def _nearest(commits: list[_Commit], subject: Subject) -> list[_Commit]:
    """Rare words and rarely changed places weigh more. Skills with anchors get no unrelated commit."""
    words = [set(query_terms(commit.message[:500])) for commit in commits]
    places = [
        {
            place
            for place in subject.paths
            if any(f"{path}/".startswith(f"{place}/") for path in (*c.code, *c.tests))
        }
        for c in commits
    ]
    spread = Counter(name for found in (*words, *places) for name in found)

    def weight(names: set[str]) -> float:
        return sum(math.log(1 + len(commits) / spread[name]) for name in names)

    scores = [
        weight(touched) + max((weight(said & wanted) for wanted in subject.words), default=0)
        for said, touched in zip(words, places, strict=True)
    ]
    least = max(scores) * _RELATED if any(places) else 0
    ranked = sorted(zip(scores, commits, strict=True), key=lambda pair: -pair[0])
    return [commit for score, commit in ranked if score >= least]


def _readers(root: Path, fixture: str) -> list[str]:
    """The test modules that name a fixture, or else its folder. With none, the whole suite is run."""
    for name in (PurePosixPath(fixture).name, PurePosixPath(fixture).parent.name):
        found = os.fsdecode(git(root, "grep", "-lzF", "-e", name, check=False)).split("\0") if name else []
        if modules := [path for path in found if path and is_test_module(path)]:
            return modules[:5]
    return []
