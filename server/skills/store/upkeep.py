"""Keeps a store and its mirror whole and in step. It runs no git while none of their files has changed."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...core.errors import NightdeskError
from ...core.files import write_atomically
from ...core.git import git
from ...core.stamps import Stamp, settled_stamp
from ...core.text import encodable
from ..layout import is_litter, unfinished
from . import Store, damage
from .hand_edits import find_hand_edits
from .repository import BRANCH, Repository, StoreChange
from .restoring import restore_deleted

Listing = dict[bytes, Stamp]

_BOOKKEEPING = (b"nightdesk-writer", b"logs", b"hooks", b"info")
_MOST_FILES = 200_000


class Survey(msgspec.Struct):
    files: Listing
    repository: Listing
    mirror: Listing
    head: str = ""
    """A commit that was found to be whole."""
    version: int = 1


def keep_whole(store: Store) -> None:
    """Restore a deleted store, mend a torn one, and mirror what people did in it since the last call."""
    if not (os.path.lexists(store.root) or store.mirror.holds_anything()):
        return
    store.worktree.check()
    record = store.private / "store.cache"
    known = _load(record)
    seen = Survey(_listing(store.root), _listing(store.repository.git_dir), _listing(store.mirror.git_dir))
    is_settled = all(any(stamp or ()) for stamp in seen.files.values())
    if (is_settled and seen.files and replace(seen, head=known.head) == known) or unfinished(store.root):
        return
    if seen.repository or seen.mirror or not seen.files:
        store.prepare_surroundings()
        _mend_if_damaged(store, seen, known)
        seen.head = _bring_in_step(store)
    elif not _is_tracked(store.root):
        store.prepare_surroundings()
        store.mirror.keep_edits(_written_by_hand(store, seen.files))
    with suppress(FileNotFoundError):
        write_atomically(record, msgspec.msgpack.encode(seen))


def _mend_if_damaged(store: Store, seen: Survey, known: Survey) -> None:
    if not (seen.repository or seen.mirror):
        return
    with store.worktree.exclusive():
        if _is_damaged(store.repository, seen.repository, known.repository, known.head):
            what = f"The history of {store.root} was damaged, and is repaired from its copy."
        elif _is_damaged(store.mirror, seen.mirror, known.mirror, known.head):
            what = f"The copy of {store.root} was damaged, and is repaired."
        else:
            return
        was_deleted = not store.repository.exists()
        damage.mend(store.repository, store.mirror)
        if was_deleted and not seen.files:
            store.repository.run("update-ref", "-d", BRANCH)  # So that its files are restored too.
            store.repository.run("read-tree", "--empty")
    store.notices.add(encodable(what))


def _is_damaged(repository: Repository, seen: Listing, known: Listing, whole: str) -> bool:
    if not seen:
        return False
    changed = [
        os.fsdecode(name) for name, stamp in seen.items() if known.get(name) != stamp or not any(stamp or ())
    ]
    if damage.torn_files(repository, changed):
        return True
    since = repository.resolve(whole) if whole and known.keys() <= seen.keys() else ""
    return not damage.is_complete(repository, known=since)


def _bring_in_step(store: Store) -> str:
    if not (store.repository.git_dir.exists() or store.mirror.holds_anything()):
        return ""
    with store.locked():
        if not store.repository.resolve("HEAD"):
            restore_deleted(store)
        if head := store.repository.resolve("HEAD"):
            store.back_up(head)
            store.back_up_proposals()
        store.mirror.keep_edits(find_hand_edits(store.worktree, head).whole)
        return head


def _written_by_hand(store: Store, files: Listing) -> dict[str, StoreChange]:
    edits = {}
    for path in map(os.fsdecode, files):
        with suppress(NightdeskError, OSError):
            if not any(map(is_litter, path.split("/"))):
                edits[path] = StoreChange(None, store.worktree.read_whole(path))
    return edits


def _is_tracked(folder: Path) -> bool:
    """Files of the user's own repository come and go with its branches, and are never brought back."""
    return bool(git(folder.parent, "ls-files", "--", folder.name, check=False))


def _listing(top: Path) -> Listing:
    found: Listing = {}
    folders, base = [b""], os.fsencode(top) + b"/"
    while folders and len(found) < _MOST_FILES:
        prefix = folders.pop()
        with suppress(OSError), os.scandir(base + prefix) as entries:
            for entry in entries:
                if entry.name == b".git" or (not prefix and entry.name in _BOOKKEEPING):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(prefix + entry.name + b"/")
                else:
                    found[prefix + entry.name] = settled_stamp(entry.path)
    return found


def _load(file: Path) -> Survey:
    try:
        return msgspec.msgpack.decode(file.read_bytes(), type=Survey)
    except (OSError, msgspec.DecodeError):
        return Survey({}, {}, {})
