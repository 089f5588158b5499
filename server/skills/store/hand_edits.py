"""What people changed in a store's folder since its last commit."""

from typing import NamedTuple

from ...core.errors import NightdeskError
from .repository import StoreChange
from .worktree import Worktree


class HandEdits(NamedTuple):
    readable: dict[str, StoreChange]
    whole: dict[str, StoreChange]
    """The same, with the entries that a memory withholds."""
    unusable: dict[str, str]
    """The paths that cannot be committed, and why."""


def find_hand_edits(worktree: Worktree, head: str) -> HandEdits:
    """Call with the lock held."""
    changed, ignored = worktree.differences()
    edits = HandEdits({}, {}, dict.fromkeys(ignored, "a .gitignore in the store leaves it out."))
    committed = worktree.repository.files(head, changed) if head and changed else {}
    unchanged = []
    for path in changed:
        try:
            if path.endswith("/"):
                raise NightdeskError("it is a git repository of its own. Remove its .git folder.")
            before, after, whole = committed.get(path), worktree.read(path), worktree.read_whole(path)
        except (NightdeskError, OSError) as error:
            edits.unusable[path] = str(error)
            continue
        if before != whole:
            edits.whole[path] = StoreChange(before, whole)
        if before == after:
            unchanged.append(path)
        else:
            edits.readable[path] = StoreChange(before, after)
    if unchanged:
        worktree.stage(unchanged)
    return edits
