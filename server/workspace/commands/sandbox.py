"""What a sandboxed command may reach, and whether this machine has a sandbox."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...core.errors import NightdeskError
from ...core.places import STORE_NAME, Places, config_file
from ...core.settings import Settings
from ...core.text import one_line

RUNS_LATER = ("hooks", "config", "config.worktree", "modules", "worktrees")


class NoSandboxError(NightdeskError):
    """This machine has no sandbox, and the user has not agreed to go without."""


@dataclass(frozen=True)
class Sandbox:
    """The rest of the disk is read-only, less the user's credentials. The longest matching path wins."""

    writable: tuple[Path, ...]
    network: bool = False
    readable: tuple[Path, ...] = ()
    """Read-only, even inside a writable or a hidden folder."""
    hidden: tuple[Path, ...] = ()
    git: tuple[Path, ...] = ()
    """The writable git folders: the repository's, and then a linked worktree's own."""
    settings: tuple[str, ...] = ()
    """Files of the home folder to show read-only, by their names there."""


def sandbox_for(
    settings: Settings,
    root: Path,
    *,
    hidden: Iterable[Path] = (),
    readable: Iterable[Path] = (),
    network: bool | None = None,
) -> Sandbox | None:
    """The sandbox for work in `root`; None only where there is none and the user has opted in to that."""
    if problem := sandbox_problem():
        if settings.sandbox.allow_unsandboxed:
            return None
        raise NoSandboxError(
            f"There is no sandbox: {problem}. To run unattended commands without one, "
            f"set allow_unsandboxed = true under [sandbox] in {config_file()}."
        )
    places = Places(root)
    git = places.root / ".git"
    writable = [places.root, *(Path(folder).expanduser().resolve() for folder in settings.sandbox.writable)]
    protected = [places.root / STORE_NAME, *(path.resolve() for path in readable)]
    folders: list[Path] = []
    if git.is_dir() and not git.is_symlink():
        folders = [git]
        protected += [git / name for name in RUNS_LATER]
    elif places.git_dir and (own := _worktree_folder(git, places.git_dir)):
        folders = [places.git_dir, own]
        protected += [git, *(places.git_dir / name for name in RUNS_LATER)]
        protected += [own / name for name in (*RUNS_LATER[1:], "commondir", "gitdir")]
    else:
        protected += [path for path in (git, places.checkout, places.git_dir) if path and path != places.root]
    return Sandbox(
        (*writable, *folders),  # A mount of its own cannot be renamed and replaced.
        settings.sandbox.network if network is None else network,
        tuple(protected),
        tuple(path.resolve() for path in hidden),
        tuple(folders),
    )


def _worktree_folder(marker: Path, shared: Path) -> Path | None:
    """The folder of a linked worktree's HEAD and index. `Places` has checked that it points back here."""
    if not marker.is_file() or marker.is_symlink():
        return None
    own = (marker.parent / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()).resolve()
    return own if own.parent == shared / "worktrees" else None


def sandbox_problem() -> str:
    """Why commands cannot be sandboxed here; empty if they can."""
    if sys.platform != "linux":
        return "it needs bubblewrap, which runs only on Linux"
    program = bubblewrap()
    return _probe(program) if program else "bubblewrap (bwrap) is not installed"


def bubblewrap() -> str:
    return _locate(os.environ.get("PATH", os.defpath))


@cache
def _locate(search_path: str) -> str:
    return shutil.which("bwrap", path=search_path) or ""


@cache
def _probe(program: str) -> str:
    isolate = ["--unshare-pid", "--unshare-net", "--ro-bind", "/", "/", "--proc", "/proc"]
    try:
        done = subprocess.run(
            [program, *isolate, "/bin/sh", "-c", ":"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=10,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap does not start ({error})"
    complaint = one_line(done.stderr.decode(errors="replace"), 200)
    return f"bubblewrap does not work here ({complaint})" if done.returncode else ""
