"""Brings histories from the mirror into a store that lacks them."""

from typing import TYPE_CHECKING

from ...core.text import encodable
from ..layout import ARCHIVE, MEMORY_FILES, SKILLS, VERSION_FILE, check_version, name_of
from .draft import Draft
from .history import Provenance
from .mirror import copy_proposals
from .repository import BRANCH, File

if TYPE_CHECKING:
    from . import Store


def restore_deleted(store: "Store") -> None:
    """Fill a store that has no commits with all that its mirror holds. Call with the lock held."""
    edits, tip = store.mirror.kept_edits(), store.mirror.resolve(BRANCH)
    if not (tip or (edits and not any(store.worktree.read(path) for path in edits))):
        return
    copy_proposals(store.mirror, store.repository)
    if tip and store.worktree.read(VERSION_FILE):
        # Only the git folder is gone. The files are the user's latest word.
        store.repository.receive(store.mirror, tip)
        store.repository.run("update-ref", "HEAD", tip)
        store.repository.run("read-tree", tip)
    else:
        if tip:
            take_history(store, tip)
        store.worktree.write(edits)
        store.mirror.keep_edits(edits)
    store.notices.add(
        encodable(f"{store.root} had been deleted, and is back from its copy. ")
        + "To be rid of it for good, run `nightdesk skills erase`."
    )


def take_history(store: "Store", tip: str) -> None:
    """Make a history of the mirror the store's own, or join the two. Call with the lock held."""
    if version := store.mirror.files(tip, [VERSION_FILE]).get(VERSION_FILE):
        check_version(version.text, str(store.mirror.git_dir))
    head = store.commit_hand_edits()
    if head and store.mirror.common_ancestor(tip, head):
        return
    store.repository.receive(store.mirror, tip)
    if head:
        _join(store, tip)
    else:
        store.adopt(tip)


def _join(store: "Store", tip: str) -> None:
    """What the store has now stays. An older skill of the same name goes to the archive."""

    def edit(draft: Draft) -> None:
        draft.merges, draft.subject = tip, "store: take in an earlier history"
        files = store.repository.files(tip)
        differing = {
            name_of(p) for p, file in files.items() if p.startswith(SKILLS) and draft.file(p) != file
        }
        taken = {name for name in differing if name and draft.paths(f"{SKILLS}/{name}")}
        for path, file in files.items():
            if name_of(path) in taken:
                if path.startswith(SKILLS):
                    draft.put(ARCHIVE + path.removeprefix(SKILLS), file)
            elif not (current := draft.file(path)):
                draft.put(path, file)
            elif path in MEMORY_FILES.values():
                draft.write(path, _union(file, current))

    store.change(Provenance("user", f"restored from the copy in {store.mirror.git_dir.name}"), edit)


def _union(old: File, current: File) -> str:
    known = set(current.text.splitlines())
    return "".join(f"{line}\n" for line in old.text.splitlines() if line not in known) + current.text
