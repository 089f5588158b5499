"""Copies a git folder before a command that may write there, and repairs what the command damaged."""

import filecmp
import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ...core.errors import NightdeskError
from ...core.git import GitError, git
from ...core.text import one_line

_HEAD = re.compile(rb"ref: refs/\S+\s*|[0-9a-f]{40,64}\s*")
_NEVER_REWRITTEN = re.compile(r"(objects/[0-9a-f]{2}|lfs/objects)/|objects/pack/pack-")
_REDIRECTING = ("commondir", "config.worktree")
_MOUNTED_PACK_FILES = 200
_COPIED_BYTES = 1_000_000
_PUT_BACK = "The command damaged .git, which is not allowed. It was put back as it was before."


class Backup:
    def __init__(self, tops: Sequence[Path], folder: Path) -> None:
        """`tops` are the repository's git folder, and then a linked worktree's own."""
        self._common, self._folder = tops[0], folder
        self._tops = [os.path.relpath(top, self._common) for top in tops]
        self._files: dict[str, int] = {}
        """With the time at which each last changed."""
        self._handles: list[int] = []
        self._refs: dict[str, str] | None = None
        self._head = b""
        self._absent = [name for name in _REDIRECTING if not os.path.lexists(self._common / name)]

    def make(self, readable: Iterable[Path], *, only_git: bool) -> list[Path]:
        """Gives the packs, which are large and never change, to be mounted read-only in place of a copy."""
        packs = sorted(self._common.glob("objects/pack/pack-*"))[:_MOUNTED_PACK_FILES]
        try:
            for top in self._tops:
                self._copy(self._common / top, {*map(str, (*readable, *packs))}, only_git)
            self._refs, self._head = self._list_refs(), (self._common / self._tops[-1] / "HEAD").read_bytes()
            # One follows a move. Git never deletes the other, and it tells a new one from the old.
            self._handles = [os.open(self._common / name, os.O_RDONLY) for name in (".", "refs")]
        except OSError as error:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise NightdeskError(f"Not run: {self._common} could not be backed up first: {error}.") from error
        return packs

    def finish(self, *, removes_refs: bool) -> str:
        """Put back every object and, if the repository is damaged, all else. Gives a note for the model."""
        if not self._handles:
            return ""
        self._common = Path(f"/proc/self/fd/{self._handles[0]}").readlink()
        damaged = os.fstat(self._handles[1]).st_nlink == 0
        for handle in self._handles:
            os.close(handle)
        repaired = self._repair_objects() | self._remove_redirections()
        refs = self._list_refs()
        gone = {name: id_ for name, id_ in (self._refs or {}).items() if name not in (refs or {})}
        if damaged or self._is_damaged(refs, gone, removes_refs):
            self._put_back(name for name in self._files if not _NEVER_REWRITTEN.match(name))
            for name in ("refs/heads", "refs/tags", "objects/info", "objects/pack"):
                (self._common / name).mkdir(parents=True, exist_ok=True)
            repaired, gone = True, {}
        elif not removes_refs:
            repaired, gone = self._repair_refs(gone) or repaired, {}
        shutil.rmtree(self._folder, ignore_errors=True)
        lost = [f"{name} (at {id_[:12]})" for name, id_ in gone.items() if name.startswith("refs/heads/")]
        return _PUT_BACK if repaired else f"Removed {one_line(', '.join(lost), 400)}." if lost else ""

    def _copy(self, top: Path, protected: set[str], only_git: bool) -> None:
        for folder, folders, files in os.walk(top):
            folders[:] = [name for name in folders if f"{folder}/{name}" not in protected]
            relative = os.path.relpath(folder, self._common)
            (self._folder / relative).mkdir(parents=True, exist_ok=True)
            for file in files:
                source, name = f"{folder}/{file}", os.path.normpath(f"{relative}/{file}")
                if source not in protected and not file.endswith(".lock") and os.path.isfile(source):
                    with suppress(FileNotFoundError):  # The user's own git may be at work.
                        # A link shares what is written in place, which only another program would do.
                        link = only_git or os.path.getsize(source) > _COPIED_BYTES
                        _keep(source, self._folder / name, link=link and bool(_NEVER_REWRITTEN.match(name)))
                        self._files[name] = os.lstat(source).st_ctime_ns

    def _is_touched(self, name: str) -> bool:
        try:
            return os.lstat(f"{self._common}/{name}").st_ctime_ns != self._files[name]
        except OSError:
            return True

    def _repair_objects(self) -> bool:
        """True if one was altered. Git itself removes those that it has packed."""
        touched = [name for name in self._files if _NEVER_REWRITTEN.match(name) and self._is_touched(name)]
        present = [name for name in touched if (self._common / name).is_file()]
        same = filecmp.cmpfiles(self._common, self._folder, present, shallow=False)[0]
        self._put_back(set(touched) - set(same))
        return len(same) < len(present)

    def _remove_redirections(self) -> bool:
        """These would have git read other settings. Only what exists can be mounted read-only."""
        new = [name for name in self._absent if os.path.lexists(self._common / name)]
        for name in new:
            with suppress(OSError):
                (self._common / name).unlink()
        return bool(new)

    def _repair_refs(self, gone: dict[str, str]) -> bool:
        """Only what is missing, since the user may have committed meanwhile."""
        logs = [n for n in self._files if re.search(r"(^|/)logs/", n) and not (self._common / n).exists()]
        self._put_back([*logs, *gone.keys() & self._files.keys()])
        for name in gone.keys() - self._files.keys():
            git(self._common, "update-ref", name, gone[name], env=self._variables(), check=False)
        return bool(logs or gone)

    def _is_damaged(self, refs: dict[str, str] | None, gone: dict[str, str], removes_refs: bool) -> bool:
        indexes = [name for name in self._files if os.path.basename(name) == "index" and "refs/" not in name]
        try:
            heads = [(self._common / top / "HEAD").read_bytes() for top in self._tops]
            branch = os.fsdecode(self._head).removeprefix("ref:").strip()
            return (
                (refs is None and self._refs is not None)
                or not all(map(_HEAD.fullmatch, heads))
                or not all(_is_index(self._common / name) for name in filter(self._is_touched, indexes))
                or ("packed-refs" in self._files and not (self._common / "packed-refs").exists())
                or (removes_refs and heads[-1] == self._head and branch in gone)
            )
        except OSError:
            return True

    def _put_back(self, names: Iterable[str]) -> None:
        for name in names:
            target = self._common / name
            if not target.parent.resolve().is_relative_to(self._common):
                raise NightdeskError(f"{self._common} is damaged. Its files are kept in {self._folder}.")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            shutil.move(self._folder / name, target)

    def _list_refs(self) -> dict[str, str] | None:
        """None if git cannot read them, or the objects that they name."""
        shape = "--format=%(refname) %(objectname) %(objecttype)"
        try:
            lines = git(self._common, "for-each-ref", shape, env=self._variables()).splitlines()
        except GitError:
            return None
        return {os.fsdecode(name): id_.decode() for name, id_, _ in map(bytes.split, lines)}

    def _variables(self) -> dict[str, str]:
        return {"GIT_DIR": str(self._common)}


def _is_index(path: Path) -> bool:
    """It ends in a hash of the rest, or in zeros where git is told to skip that."""
    data = path.read_bytes()
    return data.startswith(b"DIRC") and (
        data.endswith(bytes(20))
        or data[-20:] == hashlib.sha1(data[:-20], usedforsecurity=False).digest()
        or data[-32:] == hashlib.sha256(data[:-32]).digest()
    )


def _keep(source: str, copy: Path, *, link: bool) -> None:
    if link:
        with suppress(OSError):  # Across file systems it is copied.
            return os.link(source, copy, follow_symlinks=False)
    shutil.copy2(source, copy, follow_symlinks=False)
    return None
