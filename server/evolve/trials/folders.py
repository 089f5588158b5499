"""Copying between scratch folders, in which any link may have been made to lead out."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from .protection import Protected


def restore(source: Path, target: Path, protected: Protected) -> list[str]:
    """Make the protected files of `target` those of `source`. Gives the ones that were not."""
    wanted = {path for path in walk(source) if protected(path)}
    differing = []
    for path in list(walk(target)):
        if path in wanted and _content(source / path) == _content(target / path):
            wanted.remove(path)
        elif "__pycache__" in path:
            # A compiled module can stand in for its source, also for a test.
            (target / path).unlink()
        elif protected(path):
            (target / path).unlink()
            differing.append(path)
    copy_files(source, target, wanted)
    return sorted(wanted.union(differing))


def walk(top: Path, folder: str = "") -> Iterator[str]:
    """List all but folders, with forward slashes. No link is followed, and git's files are left out."""
    waiting = [f"{folder}/" if folder else ""]
    while waiting:
        with os.scandir(top / (folder := waiting.pop())) as entries:
            for entry in entries:
                if entry.name != ".git":
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(f"{folder}{entry.name}/")
                    else:
                        yield folder + entry.name


def copy_files(source: Path, target: Path, paths: Iterable[str]) -> None:
    """Copy files, first removing whatever is in the way, so that nothing is written through a link."""
    made = {""}

    def make_folder(folder: str) -> None:
        if folder not in made:
            make_folder(folder.rpartition("/")[0])
            if (path := target / folder).is_symlink() or (path.exists() and not path.is_dir()):
                path.unlink()
            path.mkdir(exist_ok=True)
            made.add(folder)

    for path in paths:
        make_folder(path.rpartition("/")[0])
        if os.path.lexists(destination := os.path.join(target, path)):
            is_folder = os.path.isdir(destination) and not os.path.islink(destination)
            shutil.rmtree(destination) if is_folder else os.unlink(destination)
        shutil.copy(os.path.join(source, path), destination, follow_symlinks=False)


def _content(path: Path) -> object:
    if path.is_symlink():
        return path.readlink()
    return (path.read_bytes(), os.access(path, os.X_OK)) if path.is_file() else None
