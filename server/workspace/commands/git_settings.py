"""Even `git status` runs programs if the repository's settings say so, and those came with the workspace."""

import os
import re
import subprocess
from pathlib import Path

from ...core.programs import find_program
from .environment import command_environment, reading_variables

_HARMLESS_SETTING = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks"
    r"|autocrlf|eol|safecrlf|quotepath|longpaths|editor|hookspath|sshcommand|sparsecheckout\w*|untrackedcache)"
    r"|remote\..*\.(url|pushurl|fetch|push|tagopt|prune|gh-resolved)|submodule\.(.*\.)?(url|active)"
    r"|lfs\.(repositoryformatversion|.*\.access)|extensions\.(worktreeconfig|objectformat|refstorage)"
    r"|(branch|user|pull|push|fetch|rebase|commit|tag|init|gc|color|advice|rerere|maintenance|alias)\..*"
)
_MAX_SUBMODULE_DEPTH = 3


def is_tame(folder: Path, *, with_submodules: bool, depth: int = 0) -> bool:
    """Whether each of the repository's own settings is known to be harmless."""
    listing = ask_git(folder, "config", "--list", "--name-only", "--show-scope", "-z")
    for scope, name in zip(listing[::2], listing[1::2], strict=False):
        own_folder = depth and name == "core.worktree" and top_folder(folder) == folder.resolve()
        if scope not in ("system", "global", "command") and not (
            _HARMLESS_SETTING.fullmatch(name) or own_folder
        ):
            return False
    if not with_submodules or "local" not in listing[::2]:
        return True
    entries = ask_git(folder, "ls-files", "--stage", "-z", "--", ":/")
    submodules = (folder / entry.partition("\t")[2] for entry in entries if entry.startswith("160000"))
    return all(
        depth < _MAX_SUBMODULE_DEPTH and is_tame(path, with_submodules=True, depth=depth + 1)
        for path in submodules
        if (path / ".git").exists()
    )


def top_folder(folder: Path) -> Path:
    return Path(ask_git(folder, "rev-parse", "--show-toplevel")[0].rstrip("\n")).resolve()


def ask_git(folder: Path, *arguments: str, stdin: str = "") -> list[str]:
    """Runs git as the command will, under the user's settings. Gives its output, split at each NUL."""
    done = subprocess.run(
        [find_program("git"), *arguments],
        cwd=folder,
        env=command_environment() | reading_variables(),
        input=os.fsencode(stdin),
        capture_output=True,
        check=True,
        timeout=5,
    )
    return os.fsdecode(done.stdout).split("\0")
