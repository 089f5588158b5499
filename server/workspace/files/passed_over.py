"""The parts of a project that ripgrep passes over: links, and ignored files that git tracks."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...core.errors import NightdeskError
from ...core.git import git
from ...core.places import Places
from ...core.stamps import Stamp, stamp


class PassedOver(NamedTuple):
    """Names relative to the workspace."""

    ignored: frozenset[str] = frozenset()
    links: frozenset[str] = frozenset()


def passed_over(places: Places) -> PassedOver:
    """Asks git again only when its index or the top ignore file has changed."""
    if not places.checkout or not places.git_dir:
        return PassedOver()
    indexes = (places.git_dir / "index", *places.git_dir.glob("worktrees/*/index"))
    return _ask_git(places.root, tuple(map(stamp, (*indexes, places.checkout / ".gitignore"))))


def links_in(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [Path(entry) for entry in entries if entry.is_symlink()]
    return []


@lru_cache(8)
def _ask_git(root: Path, _stamps: tuple[Stamp, ...]) -> PassedOver:
    def listed(*options: str) -> list[str]:
        return os.fsdecode(git(root, "ls-files", "-z", *options, check=False, timeout=10)).split("\0")[:-1]

    with suppress(NightdeskError):
        links = (entry.partition("\t")[2] for entry in listed("--stage") if entry.startswith("120000"))
        return PassedOver(frozenset(listed("--cached", "--ignored", "--exclude-standard")), frozenset(links))
    return PassedOver()
