"""Where a path really leads, whether the agent may read or write there, and what it may not see."""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from ...core.errors import NightdeskError
from ...core.places import STORE_NAME, Places, config_file
from ...core.ports import Approval
from ...core.text import encodable, one_line
from ...guard.secrets.files import is_secret_file
from ...guard.secrets.masker import Masker
from ..caller import Caller

# With the spellings that Windows and macOS take for the same folder: short names, streams, trailing dots.
_RESERVED = re.compile(rf"(\.git|git~1|{re.escape(STORE_NAME)}|nightd~1)[. ]*(:.*)?", re.IGNORECASE)
_INVISIBLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


class Bounds:
    def __init__(self, places: Places, masker: Masker | None = None) -> None:
        self._places, self.root = places, places.root
        self.masker = masker or Masker(places.home / "mask.key")
        # These hold keys and authority. They are inside the workspace when that is, say, the home folder.
        own = (places.home.resolve(), config_file().resolve())
        self._own = [path for path in own if path.is_relative_to(self.root) or path == own[1]]

    def resolve(self, given: str) -> Path:
        if not given.strip() or "\0" in given:
            raise NightdeskError("The path is empty or holds a NUL character.")
        expanded = os.path.expanduser(given) if given.startswith("~/") else given
        if os.name == "nt":
            expanded = from_git_bash(expanded)
        return Path(os.path.realpath(os.path.join(self.root, expanded)))

    def name(self, path: Path) -> str:
        """As the model should write it: relative inside the workspace."""
        if not _within(path, self.root):
            return path.as_posix()
        return path.as_posix()[len(str(self.root)) :].lstrip("/") or "."

    def is_secret(self, path: Path) -> bool:
        return is_secret_file(path) or self._is_own(path)

    def secret_test(self, folder: Path) -> Callable[[str], bool]:
        """`is_secret` for names relative to `folder`, quick enough for thousands of them."""
        prefix = f"{folder.as_posix().rstrip('/')}/"
        own = tuple(f"{path.as_posix()}/" for path in self._own)
        return cache(lambda name: is_secret_file(prefix + name) or f"{prefix}{name}/".startswith(own))

    def is_reserved(self, path: Path) -> bool:
        parts = self.name(path).split("/")
        git_dir = self._places.git_dir
        return any(_RESERVED.fullmatch(_INVISIBLE.sub("", part)) for part in parts) or (
            git_dir is not None and _within(path, git_dir)
        )

    def why_ask(self, given: str, path: Path) -> str:
        """Why reading `given`, which leads to `path`, needs a yes; empty if it does not."""
        if self.is_secret(path) or is_secret_file(given):
            why = "may hold secrets"
        elif not _within(path, self.root):
            why = "is outside the workspace"
        else:
            return ""
        return "" if _within(path, output_folder(self._places).resolve()) else why

    async def readable(self, given: str, call: Caller) -> Path:
        """Asks first if the path is outside the workspace or holds secrets."""
        path = self.resolve(given)
        if why := self.why_ask(given, path):
            title = f"Read {one_line(self.name(path), 300)}, which {why}?"
            await call.approve(Approval(kind="read", subject=encodable(str(path)), title=title))
        return path

    def writable(self, given: str) -> Path:
        path = self.resolve(given)
        if not _within(path, self.root):
            raise NightdeskError(f"{given} leads outside the workspace, where file tools never write.")
        # Also as given, since `.git` may itself be a link to a folder with an ordinary name.
        as_given = os.path.normpath(os.path.join(self.root, given))
        if self.is_reserved(path) or (as_given != str(path) and self.is_reserved(Path(as_given))):
            raise NightdeskError(
                f"File tools never write into .git or {STORE_NAME}. For skills, use skill_manage."
            )
        if self._is_own(path):
            raise NightdeskError(f"{given} is Nightdesk's own data or settings, which only the user changes.")
        return path

    def _is_own(self, path: Path) -> bool:
        return any(_within(path, own) for own in self._own)


def from_git_bash(path: str) -> str:
    """Turns `/c/x`, as commands print it on Windows, into `C:/x`."""
    return re.sub(r"^(?:/cygdrive)?/([A-Za-z])(?:/|$)", lambda match: f"{match[1].upper()}:/", path)


def output_folder(places: Places) -> Path:
    """Where background commands write. The agent reads there without asking."""
    return places.private / "output"


def _within(path: Path, folder: Path) -> bool:
    """`Path.is_relative_to` is slow enough to show in every step."""
    return os.path.normcase(f"{path}{os.sep}").startswith(
        os.path.normcase(str(folder).rstrip(os.sep) + os.sep)
    )
