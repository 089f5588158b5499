"""Where things are stored. Asking for a path creates nothing."""

import os
from functools import cached_property
from pathlib import Path

from .checkouts import find_checkout, main_folder
from .errors import NightdeskError
from .notices import Notices
from .workspace_id import find, identify, remember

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
        self.checkout, self.git_dir = find_checkout(self.root)
        """The top of the user's checkout and the git folder that its worktrees share, or None."""
        own = self.checkout or self.root
        self._project = main_folder(own, self.git_dir) if self.git_dir else own
        self.top = own if self._project == self.git_dir else self._project
        self.home = home()
        self.user_store = self.home / "user"
        # A bare repository has no folder that outlasts its worktrees, but for its own, which is the user's.
        self.store = (
            self.store_private.resolve() if self._project == self.git_dir else self.top
        ) / STORE_NAME
        self.notices = Notices()

    @cached_property
    def store_private(self) -> Path:
        """Holds the store's mirror. It is `private`, but for a worktree that once had a store of its own."""
        return identify(self.home / "workspaces", self._project)

    @cached_property
    def private(self) -> Path:
        return (self.checkout and self.earlier_private(self.checkout)) or self.store_private

    def earlier_private(self, worktree: Path) -> Path | None:
        """The folder that 0.1.0 gave to a worktree of a bare repository or of a submodule."""
        was_alone = self.git_dir and self.git_dir.name != ".git" and worktree != self._project
        return find(self.home / "workspaces", worktree) if was_alone else None

    def create_private(self) -> Path:
        """Call before writing under `private` or `store_private`."""
        try:
            remember(self.store_private, self._project)
            if self.checkout and self.private != self.store_private:
                remember(self.private, self.checkout)
        except OSError as error:
            raise NightdeskError(
                f"Cannot write to {self.home}: {error.strerror}. Fix that, or set NIGHTDESK_HOME."
            ) from error
        return self.private
