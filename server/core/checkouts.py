"""Finds the git checkout that a folder lies in, by reading git's files. They are untrusted."""

import os
import re
from pathlib import Path


def find_checkout(root: Path) -> tuple[Path | None, Path | None]:
    """Give the top of the checkout, and the git folder that its worktrees share."""
    user_home = Path.home().resolve()
    for folder in (root, *root.parents):
        if folder == user_home:
            break
        marker = folder / ".git"
        if (marker / "HEAD").is_file():
            return folder, marker
        if marker.is_file():
            return folder, _shared_git_dir(marker)
    return None, None


def main_folder(checkout: Path, git_dir: Path) -> Path:
    """Give the folder that stands for all worktrees of a repository. A bare one may have only `git_dir`."""
    if git_dir.name == ".git":
        return git_dir.parent
    # The second is the checkout of a submodule.
    for folder in (git_dir.parent, git_dir / git_setting(git_dir, "worktree")):
        if (folder / ".git").is_file() and _shared_git_dir(folder / ".git") == git_dir:
            return folder.resolve()
    return git_dir if git_setting(git_dir, "bare") == "true" else checkout


def linked_worktrees(git_dir: Path) -> list[Path]:
    markers = (_follow(file) for file in sorted(git_dir.glob("worktrees/*/gitdir")))
    return [marker.parent for marker in markers if marker and _shared_git_dir(marker) == git_dir]


def git_setting(git_dir: Path, key: str) -> str:
    """Give the first value of a key in any section. Running git would slow every start."""
    found = re.search(rf"^\s*{key}\s*=\s*(.*\S)", _text(git_dir / "config"), re.M)
    return found[1] if found else ""


def _shared_git_dir(marker: Path) -> Path | None:
    """Follow a `.git` file. A worktree counts only if its repository points back."""
    if not (git_dir := _follow(marker)):
        return None
    if not (common := _follow(git_dir / "commondir")):
        return git_dir if git_dir.name != ".git" and (git_dir / "HEAD").is_file() else None
    return common if _follow(git_dir / "gitdir") == marker and git_dir.parent.parent == common else None


def _follow(file: Path) -> Path | None:
    target = _text(file).removeprefix("gitdir:").strip()
    try:
        return (file.parent / target).resolve() if target else None
    except (OSError, ValueError):
        return None


def _text(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()) if file.is_file() else ""
    except (OSError, ValueError):
        return ""
