"""A copy of a store under Nightdesk's home: its commits, proposals and uncommitted edits."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from ...core.files import write_atomically
from ..layout import KEPT_EDITS, MIRROR
from .history import PROPOSALS, REJECTED
from .repository import BRANCH, Repository, StoreChange

_MOST_EDITED_BYTES = 100_000_000


class KeptEdits(msgspec.Struct):
    changes: dict[str, StoreChange]
    version: int = 1


class Mirror(Repository):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / MIRROR)
        self._edits = folder / KEPT_EDITS

    def holds_anything(self) -> bool:
        return self.git_dir.exists() or self._edits.exists()

    def keep_edits(self, changes: Mapping[str, StoreChange]) -> None:
        """Keep these in place of the last ones. They stay out of git, where a secret would linger."""
        kept, room = {}, _MOST_EDITED_BYTES
        for path, change in changes.items():
            if (size := sum(len(file.data) for file in change if file)) <= room:
                kept[path], room = change, room - size
        if not kept:
            self._edits.unlink(missing_ok=True)
        elif kept != self.kept_edits():
            write_atomically(self._edits, msgspec.msgpack.encode(KeptEdits(kept)))

    def kept_edits(self) -> dict[str, StoreChange]:
        try:
            return msgspec.msgpack.decode(self._edits.read_bytes(), type=KeptEdits).changes
        except (OSError, msgspec.DecodeError):
            return {}

    def follow_proposals(self, source: Repository) -> None:
        self.prepare_bare()
        copy_proposals(source, self)
        for answered in self.refs(PROPOSALS).keys() - source.refs(PROPOSALS).keys():
            self.run("update-ref", "-d", answered)

    def follow(self, source: Repository, commit: str, parent: str) -> None:
        """Move on to `commit`. A history that it does not continue is kept as a branch."""
        self.prepare_bare()
        tip = self.resolve(BRANCH)
        if tip == commit:
            return
        self.receive(source, commit, tip if tip == parent else tip and source.resolve(tip))
        if tip and tip != parent and self.common_ancestor(tip, commit) != tip:
            self.run("update-ref", f"refs/heads/earlier-{tip[:12]}", tip)
        self.run("update-ref", BRANCH, commit)
        self.pack_now_and_then(commit)

    def lost_histories(self, head: str) -> list[str]:
        """The tips of those that have nothing in common with `head`, newest first."""
        tips = sorted(set(self.refs("refs/heads/").values()))
        lost = [tip for tip in tips if not (head and self.common_ancestor(tip, head))]
        return self.run("rev-list", "--no-walk", *lost).decode().split() if lost else []


def copy_proposals(source: Repository, target: Repository) -> None:
    """Copy the waiting and the rejected proposals that `target` lacks."""
    if wanted := source.refs(PROPOSALS, REJECTED):
        known, shared = target.refs(PROPOSALS, REJECTED), source.resolve(target.resolve("HEAD"))
        for name in wanted.keys() - known.keys():
            target.receive(source, wanted[name], shared)
            target.run("update-ref", name, wanted[name])
