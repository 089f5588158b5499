"""Files that are not trusted yet, listed from git objects or a folder. Nothing is checked out or followed."""

import os
import stat
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ...core.errors import NightdeskError
from ...core.git import ObjectReader
from ...core.text import one_line
from ..layout import check_path
from ..store.repository import File

SUBMODULE = 0o160000
_MAX_ENTRIES, _MAX_DEPTH = 200_000, 40


class TreeEntry(NamedTuple):
    mode: int
    size: Callable[[], int]
    read: Callable[[], bytes]
    """A link reads as its target's name."""
    id: str = ""

    def special_kind(self) -> str:
        """What kind of entry it is, in words. Empty for a plain file."""
        kinds = {stat.S_IFREG: "", stat.S_IFLNK: "a symbolic link", SUBMODULE: "a submodule"}
        return kinds.get(stat.S_IFMT(self.mode), "a pipe, socket or device")

    def file(self) -> File:
        return File(self.read(), bool(self.mode & stat.S_IXUSR))


def list_commit(objects: ObjectReader, commit: str, under: str = "") -> dict[str, TreeEntry]:
    """List a commit's files. GitPython parses each tree, and refuses names that no checkout may have."""
    from git.objects.fun import tree_entries_from_data  # Slow to import, and only a remote's files need it.

    entries, seen, pending = {}, 0, [("", f"{commit}^{{tree}}")]
    while pending:
        folder, tree = pending.pop()
        try:
            children = tree_entries_from_data(objects.read(tree))
        except ValueError as error:
            raise NightdeskError(
                f"The folder {one_line(folder or '/')} holds a path that no checkout may have: "
                f"{one_line(str(error)).rstrip('.')}."
            ) from error
        _check_extent(seen := seen + len(children), folder)
        for binary_id, mode, child in children:
            name = binary_id.hex()
            if _on_the_way(path := folder + child, under):
                if stat.S_ISDIR(mode):
                    pending.append((f"{path}/", name))
                else:
                    entries[path] = TreeEntry(
                        mode, partial(objects.size, name), partial(objects.read, name), name
                    )
    return entries


def list_folder(root: Path, under: str = "") -> dict[str, TreeEntry]:
    entries, seen, pending = {}, 0, [""]
    while pending:
        children = os.listdir(root / (folder := pending.pop()))
        _check_extent(seen := seen + len(children), folder)
        for child in children:
            if child in (".git", "node_modules") or not _on_the_way(path := folder + child, under):
                continue
            if stat.S_ISDIR((status := (file := root / path).lstat()).st_mode):
                pending.append(f"{path}/")
            else:
                entries[path] = TreeEntry(status.st_mode, partial(int, status.st_size), partial(_read, file))
    return entries


def check_paths(paths: Iterable[str]) -> None:
    """Refuse paths that cannot lie side by side on every system."""
    spelled: dict[str, str] = {}
    for path in paths:
        check_path(path)
        parts = path.split("/")
        for name in (path, *("/".join(parts[:n]) + "/" for n in range(1, len(parts)))):
            if (other := spelled.setdefault(name.rstrip("/").casefold(), name)) != name:
                raise NightdeskError(f"{other} and {name} cannot lie side by side on every system.")


def content_hash(files: Mapping[str, File]) -> str:
    """The SHA-256 of what `sha256sum` prints for the files, in the order of their paths."""
    lines = (f"{sha256(files[path].data).hexdigest()}  {path}\n" for path in sorted(files))
    return sha256("".join(lines).encode()).hexdigest()


def _on_the_way(path: str, under: str) -> bool:
    return not under or f"{path}/".startswith(f"{under}/") or under.startswith(f"{path}/")


def _check_extent(entries: int, folder: str) -> None:
    if entries > _MAX_ENTRIES or folder.count("/") > _MAX_DEPTH:
        raise NightdeskError(
            f"There are over {_MAX_ENTRIES:,} files or {_MAX_DEPTH} levels of folders, at {one_line(folder)}."
        )


def _read(file: Path) -> bytes:
    return os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()
