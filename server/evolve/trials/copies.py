"""Scratch copies of a workspace. Its repository is only ever read."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ...core.git import git
from ...core.places import STORE_NAME, Places
from ...guard.secrets.files import is_secret_file
from .folders import copy_files, walk
from .protection import is_test

_DEPENDENCIES = (".venv", "venv", "node_modules")
_IDENTITY = {
    f"GIT_{who}_{what}": "nightdesk" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


class Copies:
    def __init__(self, places: Places, withheld: Sequence[Path]) -> None:
        """`withheld` is what no copy may hold: the file of tasks, and the skill on trial."""
        self._places = places
        self.top = places.checkout or places.root
        self.inside = places.root.relative_to(self.top).as_posix()
        """The workspace's place in a copy, which is of the whole checkout."""
        folders = dict.fromkeys(base / name for base in (places.root, self.top) for name in _DEPENDENCIES)
        self.dependencies = [folder for folder in folders if folder.is_dir()]
        """Installed packages, which a copy links to."""
        left_out = (self.top / STORE_NAME, *self.dependencies, *map(Path.resolve, withheld))
        self._left_out = tuple(
            f"{path.relative_to(self.top).as_posix()}/" for path in left_out if path.is_relative_to(self.top)
        )

    def worktrees(self) -> list[Path]:
        """Every checkout of the repository. Any of them may hold a task's answer."""
        listed = git(self.top, "worktree", "list", "--porcelain") if self._places.checkout else b""
        return [Path(path) for path in re.findall(r"^worktree (.+)", os.fsdecode(listed), re.M)]

    def of_workspace(self, target: Path) -> None:
        """Copy the workspace's files as they are now, less what git ignores and what holds credentials."""
        if self._places.checkout:
            listed = git(self.top, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
            entries = [name.rstrip("/") for name in os.fsdecode(listed).split("\0") if name]
        else:
            entries = os.listdir(self.top)
        paths: list[str] = []
        for entry in filter(self._may_hold, entries):
            source = os.path.join(self.top, entry)
            if os.path.islink(source) or os.path.isfile(source):
                paths.append(entry)
            elif os.path.isdir(source):
                paths += filter(self._may_hold, walk(self.top, entry))
        target.mkdir()
        copy_files(self.top, target, paths)

    def of_commit(self, commit: str, target: Path) -> None:
        """Copy a commit's files. `git archive` would leave out what a project does not ship."""
        target.mkdir()
        objects = git(self.top, "rev-parse", "--path-format=absolute", "--git-path", "objects")
        tree = git(self.top, "rev-parse", f"{commit}^{{tree}}").decode().strip()
        with TemporaryDirectory(dir=target.parent) as own:
            git(
                Path(own),
                "init",
                "--bare",
                "--template=",
                f"--object-format={'sha1' if len(tree) == 40 else 'sha256'}",
            )
            env = {
                "GIT_DIR": own,
                "GIT_WORK_TREE": str(target),
                "GIT_OBJECT_DIRECTORY": os.fsdecode(objects.strip()),
            }
            git(target, "read-tree", "--reset", "-u", tree, env=env)
        for path in list(walk(target)):
            if not self._may_hold(path):
                (target / path).unlink()

    def finish(self, copy: Path) -> None:
        """Link the dependencies, and give the copy a history of one commit, for `git diff` to work."""
        (copy / self.inside).mkdir(parents=True, exist_ok=True)
        for folder in self.dependencies:
            if not os.path.lexists(link := copy / folder.relative_to(self.top)):
                link.symlink_to(folder.resolve(), target_is_directory=True)
        git(copy, "init", "--template=")
        # Into one pack rather than a file for each object, which would double the cost of every copy.
        git(copy, "add", "--all", "--force", env={"GIT_CONFIG_PARAMETERS": "'core.bigFileThreshold=0'"})
        git(copy, "commit", "--allow-empty", "--quiet", "--message=Start", env=_IDENTITY)

    def _may_hold(self, path: str) -> bool:
        return not f"{path}/".startswith(self._left_out) and (not is_secret_file(path) or is_test(path))
