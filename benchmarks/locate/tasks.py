"""Tasks with known answers, from issues and from commits, and the index as it stood before each."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from server.core.places import Places
from server.core.symbols import supports
from server.workspace.index.build import build
from server.workspace.index.sources import is_test

_CHORE = re.compile(r"bump|release|revert|merge|^v?\d+\.\d+|\(deps|changelog|typo", re.IGNORECASE)
_NOTES = re.compile(r"change(s|log)|news|history|release|\.lock$|-lock\.|go\.sum", re.IGNORECASE)
_TRAILER = re.compile(r"^[\w-]+-(by|id):.*$| ?\(#\d+\)", re.IGNORECASE | re.MULTILINE)
_HUNK = re.compile(r"^--- (?:a/(.*)|/dev/null)$|^@@ -(\d+)(?:,(\d+))? ", re.MULTILINE)


class Task(NamedTuple):
    id: str
    repo: str
    commit: str
    """The one before the change."""
    request: str
    changed: dict[str, list[int]]
    tests: tuple[str, ...] = ()
    """The existing test files that were changed with the code."""


def issue_tasks(data: Path, repo: str, clone: Path) -> list[Task]:
    """Oldest first."""
    tasks = [Task(**json.loads(line)) for line in (data / "locate/tasks.jsonl").read_text().splitlines()]
    mine = [task for task in tasks if task.repo == repo]
    return sorted(mine, key=lambda task: int(_git(clone, "log", "-1", "--format=%ct", task.commit)))


def commit_tasks(repo: str, clone: Path, count: int, *, earliest: bool = False) -> list[Task]:
    """The latest commits that change up to three existing files besides their tests, oldest first.

    The `earliest` ones stand for a young and small project.
    """
    tasks = []
    records = _git(clone, "log", "--no-merges", "--format=%H %P%n%B%x00").split("\0\n")[:-1]
    for record in records[::-1] if earliest else records:
        hashes, _, message = record.partition("\n")
        if len(tasks) == count or len(hashes.split()) != 2 or _CHORE.search(message.partition("\n")[0]):
            continue
        commit, parent = hashes.split()
        lines = _changed_lines(_git(clone, "diff", "-U0", "--no-renames", parent, commit))
        code = {path: lines[path] for path in lines if supports(path) and not is_test(path)}
        changed = code or {path: lines[path] for path in lines if not _NOTES.search(path)}
        if 1 <= len(changed) <= 3:
            tests = tuple(filter(is_test, lines)) if code else ()
            tasks.append(Task(commit[:12], repo, parent, _TRAILER.sub("", message).strip(), changed, tests))
    return tasks if earliest else tasks[::-1]


def index_of(cache: Path, task: Task) -> Path:
    return cache / task.repo.replace("/", "+") / f"{task.commit}.db"


def text_before(clone: Path, task: Task, path: str) -> str:
    return _git(clone, "cat-file", "blob", f"{task.commit}:{path}").removeprefix("\ufeff")


def build_indexes(cache: Path, clone: Path, tasks: list[Task]) -> None:
    """Walks a scratch checkout through the tasks, and keeps a copy of the index at each."""
    with tempfile.TemporaryDirectory() as scratch:
        root, index = Path(scratch, "checkout"), Path(scratch, "index.db")
        _git(clone, "clone", "--quiet", "--shared", "--no-checkout", ".", str(root))
        for task in tasks:
            if not (copy := index_of(cache, task)).exists():
                _git(root, "checkout", "--quiet", "--force", "--detach", task.commit)
                build(Places(root), index)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(index, copy.with_suffix(".part")).rename(copy)


def _changed_lines(diff: str) -> dict[str, list[int]]:
    """By file, counted before the change. An insertion counts as the line above it."""
    changed: dict[str, list[int]] = {}
    lines: list[int] = []
    for match in _HUNK.finditer(diff):
        if match[2]:
            lines += range(max(1, int(match[2])), max(1, int(match[2])) + max(1, int(match[3] or 1)))
        else:
            lines = changed.setdefault(match[1], []) if match[1] else []
    return changed


def _git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=True)
    return done.stdout.decode(errors="replace")
