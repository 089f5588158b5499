"""Where things are stored. Asking for a path creates nothing."""

import os
from functools import cached_property
from pathlib import Path

from .errors import NightdeskError
from .workspace_id import identify, remember

STORE_NAME = ".nightdesk"


def home() -> Path:
    if chosen := os.environ.get("NIGHTDESK_HOME"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("nightdesk", appauthor=False)


def config_file() -> Path:
    if os.environ.get("NIGHTDESK_HOME"):
        return home() / "config.toml"
    from platformdirs import user_config_path

    return user_config_path("nightdesk", appauthor=False) / "config.toml"


class Places:
    """The folders that belong to one workspace."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise NightdeskError(f"The workspace {root} is not a folder.")
        self.root = root.resolve()
        self.checkout, self.git_dir = _find_checkout(self.root)
        """The top of the user's checkout and the git folder that its worktrees share, or None."""
        main = self.git_dir.parent if self.git_dir and self.git_dir.name == ".git" else self.checkout
        self.top = main or self.root
        self.store = self.top / STORE_NAME
        self.home = home()
        self.user_store = self.home / "user"

    @cached_property
    def private(self) -> Path:
        return identify(self.home / "workspaces", self.top)

    def create_private(self) -> Path:
        """Call before writing under `private`."""
        try:
            remember(self.private, self.top)
        except OSError as error:
            raise NightdeskError(
                f"Cannot write to {self.home}: {error.strerror}. Fix that, or set NIGHTDESK_HOME."
            ) from error
        return self.private


def _find_checkout(root: Path) -> tuple[Path | None, Path | None]:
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


def _shared_git_dir(marker: Path) -> Path | None:
    """Follow a `.git` file. It is untrusted, so a worktree counts only if its repository points back."""
    try:
        git_dir = (marker.parent / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()).resolve()
        if not (git_dir / "commondir").is_file():
            return git_dir if git_dir.name != ".git" and (git_dir / "HEAD").is_file() else None
        back, common = (
            (git_dir / os.fsdecode((git_dir / name).read_bytes()).strip()).resolve()
            for name in ("gitdir", "commondir")
        )
    except (OSError, ValueError):
        return None
    return common if back == marker and git_dir.parent.parent == common else None
