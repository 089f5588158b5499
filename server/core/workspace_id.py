"""Finds a workspace's private folder again after a move, without marking the workspace itself.

A move keeps modification times, so a workspace is known by those of its top-level entries.
"""

import hashlib
import os
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

import msgspec

from .files import write_atomically
from .versions import refuse_newer, version_of

_RECORD = "workspace.json"
_VERSION = 1
_LANDMARKS = 64


class Record(msgspec.Struct):
    root: bytes
    inode: int
    landmarks: set[str]
    version: int = _VERSION


def identify(workspaces: Path, root: Path) -> Path:
    name = os.fsencode(root)
    # Derived from the path, so that two processes which start together agree.
    candidates = (workspaces / hashlib.sha256(b"%d:%s" % (n, name)).hexdigest()[:16] for n in count())
    first = next(candidates)
    if (record := _read(first)) and record.root == name:
        return first

    known = {
        file.parent: record for file in workspaces.glob(f"*/{_RECORD}") if (record := _read(file.parent))
    }
    here = _describe(root)
    for matches in (lambda old: old.root == name, lambda old: _has_moved(old, here)):
        if folder := next((folder for folder, old in known.items() if matches(old)), None):
            return folder
    return first if first not in known else next(folder for folder in candidates if folder not in known)


def remember(folder: Path, root: Path) -> None:
    for level in (folder.parent.parent, folder.parent, folder):
        level.mkdir(mode=0o700, parents=True, exist_ok=True)
    if _read(folder) != (record := _describe(root)):
        with suppress(OSError, ValueError, msgspec.DecodeError):
            refuse_newer(version_of((folder / _RECORD).read_bytes()), _VERSION, folder)
        write_atomically(folder / _RECORD, msgspec.json.encode(record))


def _has_moved(old: Record, here: Record) -> bool:
    shared = len(old.landmarks & here.landmarks)
    alike = shared > 0 if old.inode == here.inode else shared * 2 > len(old.landmarks)
    return alike and not os.path.exists(old.root)


def _describe(root: Path) -> Record:
    landmarks = set()
    for name in [".", *islice(sorted(os.listdir(root)), _LANDMARKS)]:
        with suppress(OSError):
            landmarks.add(f"{name!a}@{(root / name).lstat().st_mtime_ns}")
    return Record(os.fsencode(root), root.stat().st_ino, landmarks)


def _read(folder: Path) -> Record | None:
    try:
        return msgspec.json.decode((folder / _RECORD).read_bytes(), type=Record)
    except (OSError, ValueError, msgspec.DecodeError):
        return None
