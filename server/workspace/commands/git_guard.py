"""Keeps a sandboxed command from destroying the user's repository, while `git commit` still works.

A command that does not run git sees the git folder read-only. Git needs to replace its files, so no mount can
protect them from a command that does: they are copied first, and put back if the repository is damaged.
"""

import asyncio
import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.errors import NightdeskError
from ...core.places import Places
from .sandbox import Sandbox

_READS = "status|diff|log|show|grep|blame|ls-files|rev-parse"
_RUNS_GIT = re.compile(rf"(?<![\w.-])git\s+(?!\s|(?:{_READS})(?![\w-]))")
_HEAD = re.compile(rb"ref: refs/\S+\s*|[0-9a-f]{40,64}\s*")
_NEVER_REWRITTEN = ("objects", "lfs")
_MOUNTED_PACK_FILES = 200


@dataclass
class GitGuard:
    sandbox: Sandbox | None
    """What to run the command in."""
    note: str = ""
    """Afterwards: what the model must be told, if anything."""


@asynccontextmanager
async def guarding_git(
    places: Places, sandbox: Sandbox | None, line: str, *, background: bool = False
) -> AsyncIterator[GitGuard]:
    """Run the command `line` inside this block. One in the `background` outlasts it, so it only reads."""
    if not sandbox or not sandbox.git:
        yield GitGuard(sandbox)
    elif background or not _RUNS_GIT.search(line):
        yield GitGuard(replace(sandbox, readable=(*sandbox.readable, *sandbox.git)))
    else:
        backup = _Backup(sandbox, places.create_private() / "git-backups" / os.urandom(8).hex())
        guard = GitGuard(await asyncio.to_thread(backup.make))
        try:
            yield guard
        finally:
            if await asyncio.shield(asyncio.to_thread(backup.finish)):
                guard.note = (
                    "The command damaged .git, which is not allowed. It was put back as it was before."
                )


class _Backup:
    def __init__(self, sandbox: Sandbox, folder: Path) -> None:
        self._sandbox, self._folder = sandbox, folder
        self._common, self._own = sandbox.git[0], sandbox.git[-1]
        self._files: list[str] = []
        self._handles: list[int] = []
        self._branch = b""

    def make(self) -> Sandbox:
        """Packs are large and never change, so they are mounted read-only in place of a copy."""
        packs = sorted(self._common.glob("objects/pack/pack-*"))[:_MOUNTED_PACK_FILES]
        sandbox = replace(self._sandbox, readable=(*self._sandbox.readable, *packs))
        try:
            for top in sandbox.git:
                self._copy(top, {*map(str, sandbox.readable)})
            self._branch = self._current_branch()
            # Git never deletes these, and a handle tells a new one of the same name from the old.
            self._handles = [os.open(self._common / "refs", os.O_RDONLY)]
        except OSError as error:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise NightdeskError(f"Not run: {self._common} could not be backed up first: {error}.") from error
        return sandbox

    def finish(self) -> bool:
        """Put back every object that is gone and, if the repository is damaged, all else. True if it was."""
        damaged = self._is_damaged()
        for handle in self._handles:
            os.close(handle)
        for name in self._files:
            target = self._common / name
            if not target.exists() if name.startswith(_NEVER_REWRITTEN) else damaged:
                if not target.parent.resolve().is_relative_to(self._common):
                    raise NightdeskError(f"{self._common} is damaged. Its files are kept in {self._folder}.")
                target.parent.mkdir(parents=True, exist_ok=True)
                target.unlink(missing_ok=True)
                shutil.move(self._folder / name, target)
        if damaged:
            for name in ("refs/heads", "refs/tags", "objects/info", "objects/pack"):
                (self._common / name).mkdir(parents=True, exist_ok=True)
        shutil.rmtree(self._folder, ignore_errors=True)
        return damaged

    def _copy(self, top: Path, protected: set[str]) -> None:
        for folder, folders, files in os.walk(top):
            folders[:] = [name for name in folders if f"{folder}/{name}" not in protected]
            relative = os.path.relpath(folder, self._common)
            (self._folder / relative).mkdir(parents=True, exist_ok=True)
            for file in files:
                source, name = f"{folder}/{file}", os.path.normpath(f"{relative}/{file}")
                if source not in protected and not file.endswith(".lock") and os.path.isfile(source):
                    with suppress(FileNotFoundError):  # The user's own git may be at work.
                        _keep(source, self._folder / name, link=name.startswith(_NEVER_REWRITTEN))
                        self._files.append(name)

    def _is_damaged(self) -> bool:
        essential = {
            os.path.relpath(top / name, self._common)
            for top in self._sandbox.git
            for name in ("HEAD", "index")
        }
        try:
            return (
                any(os.fstat(handle).st_nlink == 0 for handle in self._handles)
                or any(
                    not (self._common / name).stat().st_size for name in essential.intersection(self._files)
                )
                or ("packed-refs" in self._files and not (self._common / "packed-refs").exists())
                or not (self._common / "objects").is_dir()
                or not _HEAD.fullmatch(head := (self._own / "HEAD").read_bytes())
                or (head == self._branch and not self._current_branch())
            )
        except OSError:
            return True

    def _current_branch(self) -> bytes:
        """The text of HEAD, if it names a branch that has commits."""
        head = (self._own / "HEAD").read_bytes()
        branch = head.removeprefix(b"ref:").strip()
        with suppress(OSError):
            return head if _HEAD.fullmatch((self._common / os.fsdecode(branch)).read_bytes()) else b""
        with suppress(OSError):
            return head if b" %b\n" % branch in (self._common / "packed-refs").read_bytes() else b""
        return b""


def _keep(source: str, copy: Path, *, link: bool) -> None:
    if link:
        with suppress(OSError):  # Across file systems it is copied.
            return os.link(source, copy, follow_symlinks=False)
    shutil.copy2(source, copy, follow_symlinks=False)
    return None
