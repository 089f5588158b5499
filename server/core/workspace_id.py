"""Finds a project's private folder, wherever the project has moved, without marking the project itself.

A project is known by its folder's identity. A move to another disk or a restored backup changes that, but
keeps the modification times of its top-level entries; a new clone keeps the address of its remote.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

import msgspec

from .checkouts import git_setting
from .errors import NightdeskError
from .files import write_atomically
from .folder_identity import FolderIdentity, folder_identity
from .versions import refuse_newer, version_of

_RECORD = "workspace.json"
_VERSION = 1
_LANDMARKS = 64


class WorkspaceRecord(msgspec.Struct):
    root: bytes
    inode: int
    landmarks: set[str]
    version: int = _VERSION
    born: int = 0
    repository: FolderIdentity = (0, 0)
    remote: str = ""
    """A hash, since an address may hold a password."""
    kept_in: FolderIdentity | None = None
    """The private folder's own identity. If that has changed, all was copied, and identities mean nothing."""


def identify(workspaces: Path, root: Path) -> Path:
    """Give the project's private folder, which need not exist yet."""
    return find(workspaces, root) or next(
        folder for folder in _candidates(workspaces, root) if not _read(folder)
    )


def find(workspaces: Path, root: Path) -> Path | None:
    """Give the private folder that the project already has, if any."""
    here, first = _describe(root), next(_candidates(workspaces, root))
    if (old := _read(first)) and old.root == here.root and _is_same_folder(old, here):
        return first
    known = {file.parent: old for file in workspaces.glob(f"*/{_RECORD}") if (old := _read(file.parent))}
    likeness = {folder: _likeness(old, here, folder) for folder, old in known.items()}
    return max(filter(likeness.get, sorted(known)), key=likeness.__getitem__, default=None)


def remember(folder: Path, root: Path) -> None:
    """Create the private folder if need be, and record in it how the project looks now."""
    for level in (folder.parent.parent, folder.parent, folder):
        level.mkdir(mode=0o700, parents=True, exist_ok=True)
    old, here = _read(folder), _describe(root)
    if old and not _likeness(old, here, folder):
        raise NightdeskError(
            f"{root} now holds another project than the one that was opened. Restart Nightdesk."
        )
    here.kept_in = folder_identity(folder)
    if old != here:
        with suppress(OSError, ValueError, msgspec.DecodeError):
            refuse_newer(version_of((folder / _RECORD).read_bytes()), _VERSION, folder)
        write_atomically(
            folder / _RECORD, msgspec.json.encode(here), durable=not old or old.root != here.root
        )


def _candidates(workspaces: Path, root: Path) -> Iterator[Path]:
    """They derive from the path, so that two processes which start together agree."""
    return (workspaces / hashlib.sha256(b"%d:%s" % (n, os.fsencode(root))).hexdigest()[:16] for n in count())


def _likeness(old: WorkspaceRecord, here: WorkspaceRecord, folder: Path) -> int:
    """How surely `old` describes the project that is here; 0 if it is another one."""
    was = Path(os.fsdecode(old.root))
    is_copy = len(old.landmarks & here.landmarks) * 2 > len(old.landmarks)
    if _is_same_folder(old, here):
        return 4 if old.root == here.root else 3
    if old.root != here.root:
        return int(is_copy and not (was.is_dir() and _likeness(old, _describe(was), folder)))
    with suppress(OSError):
        beside = (entry for entry in was.parent.iterdir() if folder_identity(entry)[0] == old.inode)
        if any(_is_same_folder(old, _describe(entry)) for entry in beside):
            return 0
    is_clone = bool(old.remote) and old.remote == here.remote
    return 2 if is_copy or is_clone or old.kept_in != folder_identity(folder) else 0


def _is_same_folder(old: WorkspaceRecord, here: WorkspaceRecord) -> bool:
    if old.inode != here.inode or (old.born and here.born and old.born != here.born):
        return False
    if old.landmarks & here.landmarks:
        return True
    # With every entry changed, it may have been emptied and filled with another repository.
    is_refilled = any(old.repository) and old.repository != here.repository
    return not is_refilled and bool(old.root == here.root or (old.born and here.born))


def _describe(root: Path) -> WorkspaceRecord:
    landmarks = set()
    with suppress(OSError):
        for name in [".", *islice(sorted(os.listdir(root)), _LANDMARKS)]:
            with suppress(OSError):
                landmarks.add(f"{name!a}@{(root / name).lstat().st_mtime_ns}")
    git_dir = root / ".git"
    address, (inode, born) = git_setting(git_dir, "url"), folder_identity(root)
    remote = address and hashlib.sha256(os.fsencode(address)).hexdigest()[:16]
    repository = folder_identity(git_dir) if git_dir.is_dir() else (0, 0)
    return WorkspaceRecord(
        os.fsencode(root), inode, landmarks, born=born, repository=repository, remote=remote
    )


def _read(folder: Path) -> WorkspaceRecord | None:
    try:
        return msgspec.json.decode((folder / _RECORD).read_bytes(), type=WorkspaceRecord)
    except (OSError, ValueError, msgspec.DecodeError):
        return None
