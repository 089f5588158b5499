"""Which paths git ignores, asked of the repository that each one lies in."""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from ...core.git import git
from ...core.places import Places
from .entries import parent_of

_PATTERNS = {"GIT_LITERAL_PATHSPECS": "0"}  # check-ignore refuses the option, and needs none.
_ASKED_OF_THE_INDEX = 1_000


class IgnoreRules:
    def __init__(self, root: Path, private_git: Path) -> None:
        self._root, self._private_git = root, private_git

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those that a rule matches. A tracked file is not ignored, nor is a folder that holds one."""
        repositories = {"": ""}

        def repository(folder: str) -> str:
            if folder not in repositories:
                nested = os.path.lexists(f"{self._root}/{folder}/.git")
                repositories[folder] = f"{folder}/" if nested else repository(parent_of(folder))
            return repositories[folder]

        groups = defaultdict(list)
        for path in paths:
            top = repository(parent_of(path))
            groups[top].append(path.removeprefix(top))
        return {top + name for top, names in groups.items() for name in self._ask(top, names)}

    def _ask(self, top: str, names: list[str]) -> list[str]:
        folder = self._root / top
        if not top and not self._in_repository:
            private = {"GIT_DIR": str(self._private_git), "GIT_WORK_TREE": str(folder)}
            return _check(folder, names, "--no-index", env=private)
        # Git compares each name with its whole index, so it gets only the few that a rule matches.
        matched = _check(folder, names, "--no-index")
        if len(matched) <= _ASKED_OF_THE_INDEX:
            return _check(folder, matched)
        tracked = set(os.fsdecode(git(folder, "ls-files", "-z", check=False)).split("\0"))
        parents = tracked
        while parents := {parent_of(path) for path in parents} - tracked:
            tracked |= parents
        return [name for name in matched if name not in tracked]

    @cached_property
    def _in_repository(self) -> bool:
        """A workspace that its repository ignores as a whole counts as outside it."""
        checkout = Places(self._root).checkout
        if not checkout or checkout == self._root:
            return bool(checkout)
        return not _check(checkout, [self._root.relative_to(checkout).as_posix()])


def is_cache(folder: str) -> bool:
    """Whether its tool rebuilds it unasked, so that undo need neither keep nor mention it."""
    tagged = os.path.exists(f"{folder}/CACHEDIR.TAG") and not os.path.exists(f"{folder}/pyvenv.cfg")
    return tagged or folder.endswith("/__pycache__")


def _check(folder: Path, names: list[str], *options: str, env: dict[str, str] | None = None) -> list[str]:
    """If git fails, nothing counts as ignored, which only keeps more."""
    if not names:
        return []
    asked = os.fsencode("".join(f"./{name}\0" for name in names))
    variables = _PATTERNS | (env or {})
    said = git(folder, "check-ignore", "-z", "--stdin", *options, stdin=asked, env=variables, check=False)
    return [name.removeprefix("./") for name in os.fsdecode(said).split("\0") if name]
