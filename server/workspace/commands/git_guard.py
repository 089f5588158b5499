"""Keeps a sandboxed command from destroying the user's repositories, while `git commit` still works.

A command that does not run git sees the git folders read-only. Git needs to replace its files, so no mount
can protect them from a command that does: they are copied first, and put back if they are damaged.
"""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.places import Places
from ...core.shell_syntax import parse
from .git_backup import Backup
from .sandbox import RUNS_LATER, Sandbox

_GIT = r"(?<![\w.-])git\s+"
_READS = "status|diff|log|show|grep|blame|ls-files|rev-parse|ls-tree|merge-base|rev-list|shortlog|describe"
_RUNS_GIT = re.compile(rf"{_GIT}(?!\s|(?:{_READS})(?![\w-]))")
_ERASES = re.compile(rf"{_GIT}[^;&|\n\"']*\b(reflog\s+(expire|delete|drop)|stash\s+clear)\b")
_REMOVES_REFS = re.compile(
    r"\b(branch|tag|replace)\s[^;&|\n]*(?<!\S)(-[a-z]*[dDmM]|--delete|--move)|\bstash\s+(pop|drop|branch)"
    r"|\bremote\s+(rm|remove|rename|prune|update|set-head)|\b(fetch|pull|push|update-ref|bisect|rebase)\b"
)
_ERASING = "Git's folder was read-only, since the command would erase the stash or the reflog for good."


@dataclass
class GitGuard:
    sandbox: Sandbox | None
    """What to run the command in."""
    note: str = ""
    """Afterwards: what the model must be told, if anything."""


@asynccontextmanager
async def guarding_git(
    places: Places,
    sandbox: Sandbox | None,
    line: str,
    *,
    background: bool = False,
    nested: Sequence[Path] = (),
) -> AsyncIterator[GitGuard]:
    """Run the command `line` inside this block. One in the `background` outlasts it, so it only reads.

    `nested` are the git folders of further repositories. A line must name one to write there.
    """
    if not sandbox:
        yield GitGuard(None)
        return
    erases = bool(_ERASES.search(line))
    writes = not background and not erases and bool(_RUNS_GIT.search(line))
    named = [git for git in nested if re.search(rf"(?<![\w.-]){re.escape(git.parent.name)}(?![\w.-])", line)]
    opened = [tops for tops in (sandbox.git, *((git,) for git in named)) if tops and writes]
    closed = {*sandbox.git, *nested}.difference(*opened)
    readable = [*sandbox.readable, *closed, *(git / name for git in named for name in RUNS_LATER)]
    guard = GitGuard(None, _ERASING if erases else "")
    backups: list[Backup] = []
    try:
        for tops in opened:
            backups.append(Backup(tops, places.create_private() / "git-backups" / os.urandom(8).hex()))
            readable += await asyncio.to_thread(backups[-1].make, readable, only_git=_is_only_git(line))
        guard.sandbox = replace(sandbox, writable=(*sandbox.writable, *named), readable=tuple(readable))
        yield guard
    finally:
        if backups:
            notes = await asyncio.shield(asyncio.to_thread(_finish, backups, line))
            guard.note = " ".join(filter(None, notes))


def _finish(backups: list[Backup], line: str) -> list[str]:
    return [backup.finish(removes_refs=bool(_REMOVES_REFS.search(line))) for backup in backups]


def _is_only_git(line: str) -> bool:
    script = parse(line)
    return bool(script) and all(
        [word.text for word in command.words[:1]] in (["git"], ["cd"]) and not command.redirections
        for command in (script.commands if script else ())
    )
