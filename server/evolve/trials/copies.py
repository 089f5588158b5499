"""Scratch copies of a workspace. Its repository is only ever read."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from ...agent.files.secret_files import is_secret_file
from ...core.git import git
from ...core.places import STORE_NAME, Places
from .protection import copy_file, is_test, walk

_DEPENDENCIES = (".venv", "venv", "node_modules")
_IDENTITY = {
    f"GIT_{who}_{what}": "nightdesk" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


class Copies:
    def __init__(self, places: Places, withheld: Sequence[Path]) -> None:
        """`withheld` is what no copy may hold: the file of tasks, and the skill on trial."""
        self._places = places
        self._top = places.checkout or places.root
        self.inside = PurePosixPath(places.root.relative_to(self._top).as_posix())
        """The workspace's place in a copy, which is of the whole checkout."""
        self._withheld = [
            PurePosixPath(path.relative_to(self._top).as_posix())
            for path in map(Path.resolve, (self._top / STORE_NAME, *withheld))
            if path.is_relative_to(self._top)
        ]
        folders = dict.fromkeys(base / name for base in (places.root, self._top) for name in _DEPENDENCIES)
        self.dependencies = [folder for folder in folders if folder.is_dir()]
        """Installed packages, which a copy links to."""

    def of_workspace(self, target: Path) -> None:
        """Its files as they are now, less what git ignores and what holds credentials."""
        if self._places.checkout:
            listed = git(self._top, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
            entries = [PurePosixPath(name) for name in os.fsdecode(listed).split("\0") if name]
        else:
            entries = [PurePosixPath(entry.name) for entry in self._top.iterdir()]
        target.mkdir()
        for entry in entries:
            source = self._top / entry
            if source in self.dependencies or not os.path.lexists(source):
                continue
            for path in walk(self._top, entry) if source.is_dir() and not source.is_symlink() else [entry]:
                if self._may_hold(path):
                    copy_file(self._top / path, target, path)

    def of_commit(self, commit: str, target: Path) -> None:
        """Through a repository of our own, since `git archive` leaves out what a project does not ship."""
        target.mkdir()
        objects = git(self._top, "rev-parse", "--path-format=absolute", "--git-path", "objects")
        tree = git(self._top, "rev-parse", f"{commit}^{{tree}}").decode().strip()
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
            if not (self._may_hold(path) or (target / path).is_dir()):
                (target / path).unlink()

    def finish(self, copy: Path) -> None:
        """Link the dependencies, and give the copy a history of one commit, for `git diff` to work."""
        (copy / self.inside).mkdir(parents=True, exist_ok=True)
        for folder in self.dependencies:
            if not os.path.lexists(link := copy / folder.relative_to(self._top)):
                link.symlink_to(folder.resolve(), target_is_directory=True)
        git(copy, "init", "--template=")
        git(copy, "add", "--all", "--force")
        git(copy, "commit", "--allow-empty", "--quiet", "--message=Start", env=_IDENTITY)

    def environment(self, copy: Path) -> dict[str, str]:
        """Puts the copy ahead of the checkout, which is what a project installed editable would import."""
        environments = [folder for folder in self.dependencies if (folder / "pyvenv.cfg").exists()]
        sources = [self._places.root / "src", self._places.root]
        for environment in environments:
            for file in (
                *environment.glob("lib/*/site-packages/*.pth"),
                *environment.glob("Lib/site-packages/*.pth"),
            ):
                sources += map(Path, file.read_text(encoding="utf-8", errors="replace").splitlines())
        sources += map(Path, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        mapped = dict.fromkeys(
            copy / s.relative_to(self._top) for s in sources if s.is_relative_to(self._top)
        )
        programs = [environment / ("Scripts" if os.name == "nt" else "bin") for environment in environments]
        return {
            "PYTHONPATH": os.pathsep.join(map(str, mapped)),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PATH": os.pathsep.join([*map(str, programs), os.environ.get("PATH", os.defpath)]),
        }

    def _may_hold(self, path: PurePosixPath) -> bool:
        return not any(map(path.is_relative_to, self._withheld)) and (
            is_test(path) or not is_secret_file(path)
        )
