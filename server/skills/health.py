"""Heals, checks and erases the stores of a workspace."""

import logging
import os
import shutil
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from ..core.checkouts import linked_worktrees
from ..core.errors import NightdeskError
from ..core.places import STORE_NAME
from ..core.text import encodable
from .library import Library
from .store import Store, damage
from .store.mirror import Mirror, copy_proposals
from .store.repository import BRANCH, Repository
from .store.restoring import take_history
from .store.upkeep import keep_whole

log = logging.getLogger(__name__)


def heal(library: Library) -> None:
    """Make both stores whole. What was done goes to the workspace's notices."""
    for store in library.stores():
        try:
            keep_whole(store)
            if store.scope == "workspace":
                _gather_worktree_stores(library)
        except (NightdeskError, OSError) as error:
            # The operation that needs the store says why it cannot have it.
            log.warning("%s could not be checked: %s", store.root, error)


def problem_with_store(store: Store) -> str:
    """Say what is wrong with a store, if anything. Every object is read, and nothing is changed."""
    if not store.repository.git_dir.exists():
        return "it was deleted" if store.mirror.exists() else ""
    store.worktree.check()
    return _damage(store.repository) or (
        "" if store.head() or not store.mirror.resolve(BRANCH) else "it is empty"
    )


def problem_with_mirror(store: Store) -> str:
    if store.mirror.git_dir.exists() and (found := _damage(store.mirror)):
        return found
    return "it is behind the store" if store.head() not in ("", store.mirror.resolve(BRANCH)) else ""


def erase(store: Store) -> None:
    """Delete a store with its mirror and its quotes, so that nothing brings it back."""
    if store.root.is_symlink():
        raise NightdeskError(f"{store.root} is a link, not a folder. Remove it yourself.")
    store.mirror.keep_edits({})
    copies = (store.private / "damaged", store.private / "relay.git")
    for folder in (store.mirror.git_dir, *copies, store.quotes.folder, store.root):
        try:
            if folder.exists():
                shutil.rmtree(folder, onerror=_remove_read_only)
        except OSError as error:
            raise NightdeskError(f"Cannot remove {error.filename}: {error.strerror}.") from error


def _damage(repository: Repository) -> str:
    if torn := damage.torn_files(repository):
        return encodable(f"{repository.git_dir / torn[0]} is damaged")
    return "" if damage.is_complete(repository) else "some of its git objects are missing"


def _remove_read_only(remove: Callable[[str], object], path: str, _: object) -> None:
    """Git makes its objects read-only, and Windows removes no such file."""
    os.chmod(path, 0o700)
    remove(path)


def _gather_worktree_stores(library: Library) -> None:
    """Take in, once, each store that 0.1.0 kept in a worktree of a bare repository or of a submodule."""
    places, store = library.places, library.store
    if not places.git_dir or places.git_dir.name == ".git":
        return
    for worktree in linked_worktrees(places.git_dir):
        root = worktree / STORE_NAME
        done = store.private / "gathered" / sha256(os.fsencode(root)).hexdigest()[:16]
        if root == store.root or not root.is_dir() or done.exists():
            continue
        with store.locked():
            _take_in(
                store, Store(places, "workspace", library.screen, root), places.earlier_private(worktree)
            )
            done.parent.mkdir(exist_ok=True)
            done.touch()
        places.notices.add(encodable(f"All worktrees now share {store.root}. It has taken in {root}."))


def _take_in(store: Store, old: Store, old_private: Path | None) -> None:
    with TemporaryDirectory() as scratch:
        old.mirror = Mirror(Path(scratch))  # Or its commits would displace the store's own there.
        tip = old.commit_hand_edits()
    if tip:
        store.mirror.prepare_bare()
        store.mirror.receive(old.repository, tip)
        take_history(store, tip)
    copy_proposals(old.repository, store.repository)
    store.back_up_proposals()
    if old_private and (old_private / "quotes").is_dir():
        shutil.copytree(old_private / "quotes", store.quotes.folder, dirs_exist_ok=True)
