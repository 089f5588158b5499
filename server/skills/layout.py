"""What lies where in a store. Paths are relative to the store, with forward slashes."""

import os
import re
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from ..core.errors import NightdeskError
from ..core.text import one_line
from ..core.versions import refuse_newer
from .format import Owner

SKILLS, ARCHIVE, STATE = "skills", "archive", "state"
MEMORY_FILES = {"workspace": "MEMORY.md", "user": "USER.md"}
VERSION_FILE, VERSION = "VERSION", 1
COPIES = MIRROR, KEPT_EDITS = "mirror.git", "uncommitted.msgpack"
"""These two lie in the private folder."""
LITTER = (".DS_Store", "Thumbs.db", "__pycache__", "*.sw[a-p]", "*~", ".#*", ".nightdesk-*.tmp")

_UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "REVERT_HEAD": "revert",
    "CHERRY_PICK_HEAD": "cherry-pick",
}
# What cannot be checked out on every system, or means something to git.
_BAD_PART = re.compile(
    r'^$|[\x00-\x1f<>:"|?*\\\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff\ud800-\udfff]|[. ]$|^.{200}'
    r"|^(\.git|git~\d|\.gitmodules)$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)",
    re.I,
)


def marker(name: str, kind: str) -> str:
    """The path of a fact about a skill (agent, hub, pinned). Each has a file, so merges never conflict."""
    return f"{STATE}/{name.partition('/')[0]}.{kind}"


def owner_of(name: str, markers: set[str]) -> Owner:
    return (
        "hub" if marker(name, "hub") in markers else "agent" if marker(name, "agent") in markers else "user"
    )


def markers_in(store: Path) -> set[str]:
    with suppress(OSError):
        if not (store / STATE).is_symlink():
            return {f"{STATE}/{name}" for name in os.listdir(store / STATE)}
    return set()


def name_of(path: str) -> str:
    """The skill or memory file that a path belongs to, if any."""
    top, _, rest = path.partition("/")
    if top in (SKILLS, ARCHIVE):
        return rest.partition("/")[0] if "/" in rest else ""
    if top == STATE:
        return rest.partition("/")[0].rpartition(".")[0]
    return path if path in MEMORY_FILES.values() else ""


def is_litter(name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in LITTER)


def inside(root: Path, path: str) -> Path:
    """The file at `path`, which is refused if it, or a symbolic link on the way, could lead elsewhere."""
    check_path(path)
    file = root
    for part in path.split("/"):
        if (file := file / part).is_symlink():
            raise NightdeskError(f"{file} is a symbolic link, which a store never follows.")
    return file


def check_path(path: str) -> None:
    if any(map(_BAD_PART.search, path.split("/"))):
        raise NightdeskError(
            f"{one_line(path)!r} is not a plain relative path that every system can hold, "
            "such as references/api.md."
        )


def check_usable(store: Path) -> None:
    if store.is_symlink() or (os.path.lexists(store) and not store.is_dir()):
        raise NightdeskError(f"{store} is a link or a file, not a folder. Move it away.")
    if (file := inside(store, VERSION_FILE)).is_file():
        with file.open(encoding="utf-8-sig", errors="replace") as opened:
            check_version(opened.read(100), str(store))


def check_version(text: str, source: str) -> None:
    if not (number := text.strip()).isdecimal():
        raise NightdeskError(f"The {VERSION_FILE} file of {source} must hold one whole number.")
    refuse_newer(int(number[:20]), VERSION, source)


def unfinished(store: Path) -> str:
    """The git command that a person has begun in the store and not ended, if any."""
    return next((verb for name, verb in _UNFINISHED.items() if os.path.lexists(store / ".git" / name)), "")
