"""Sharing the workspace's store through a git remote.

Everything is fetched, checked and merged in a private relay repository. The store only ever moves on to a
finished commit, so a refusal or a kill leaves it whole, and neither its git settings nor the project's
repository take part in a transfer.
"""

from collections.abc import Collection
from typing import NamedTuple

from ...core.errors import NightdeskError
from ..exchange.transport import Transport
from ..layout import VERSION, VERSION_FILE
from ..library import Library
from ..store import Commit, Committed, Draft, Provenance, StoreChange, history
from ..store.merging import difference
from . import incoming, outgoing
from .merge import merge
from .remote import find_remote

_OURS, _THEIRS = "refs/ours", "refs/theirs"


class Pulled(NamedTuple):
    commits: list[Commit]
    conflicts: list[Committed]
    """Proposals that hold our side of each."""


class Sync:
    """Hold `sync.lock` in the private folder while using it."""

    def __init__(self, library: Library, remote: str, branch: str) -> None:
        self._library, self._store = library, library.store
        self._relay = Transport.at(library.places.store_private / "relay.git")
        self.remote = find_remote(library.places, self._relay, remote, branch)
        self.head = self.tip = ""
        """The store's last commit and the remote's; empty where there is none."""

    def fetch(self) -> bool:
        """Fetch the remote's branch, and tell whether it has moved since the last call."""
        url, ref, before = self.remote.url, self.remote.ref, self.tip
        self.tip = self._relay.tips(url, ref, exact=True).get(ref, "")
        if self.tip and self.tip != self._relay.resolve(_THEIRS):
            self.tip = self._relay.fetch(url, ref, _THEIRS, exact=True)
        return self.tip != before

    def pull(self) -> Pulled:
        if self.tip and self._store.head() != self.tip:
            incoming.check_is_store(self._relay, self.tip, str(self.remote))
        self._take_head()
        if not self.tip or (base := self._base()) == self.tip:
            self._track()
            return Pulled([], [])
        try:
            incoming.check_commit(self._library, self._relay, self.tip, base)
        except NightdeskError as error:
            raise NightdeskError(
                f"Nothing was taken from {self.remote}: {error}", remedy=error.remedy
            ) from error
        with self._store.locked():
            self._take_head()
            commits = self._commits(self.tip, self.head)
            conflicts = self._move_on()
            self._track()
        return Pulled(commits, conflicts)

    def preview_push(self, allowed: Collection[str]) -> outgoing.PushPreview | None:
        """What a push would send. Raises if any of it must not leave."""
        if self.head == self.tip:
            return None
        try:
            outgoing.scan(self._relay, self.head, self.tip, self._library.places.home, allowed)
            incoming.check_commit(self._library, self._relay, self.head, self.tip)
        except NightdeskError as error:
            raise NightdeskError(f"Nothing was pushed: {error}", remedy=error.remedy) from error
        return outgoing.push_preview(self._relay, self._commits(self.head, self.tip), self.head, self.tip)

    def push(self) -> bool:
        """Push the store's head. False if somebody else pushed first."""
        try:
            self._relay.push(self.remote.push_url, self.head, self.remote.ref)
        except NightdeskError:
            if self.fetch():
                return False
            raise
        self.tip = self.head
        self._relay.run("update-ref", _THEIRS, self.tip)
        self._track()
        return True

    def squash(self) -> None:
        """Replace the commits that the remote lacks by one. The files stay, and so do the user's reverts."""
        store = self._store
        if self.head == self.tip:
            return
        with store.locked():
            head = store.commit_hand_edits()
            changes = difference(*(store.repository.files(c) if c else {} for c in (self.tip, head)))
            commit = self.tip
            if changes:
                reason = "share the present state, without its earlier versions"
                message = history.message(f"store: {reason}", Provenance("user", reason))
                files = {path: change.after for path, change in changes.items()}
                commit = store.repository.write_commit([self.tip] if self.tip else [], "user", message, files)
            steps = [f"update {history.REJECTED}{c.id} {c.id}" for c in store.rejected_lessons.commits(head)]
            steps += [f"update refs/squashed/{head} {head}", f"update HEAD {commit} {head}", ""]
            store.repository.run("update-ref", "--stdin", stdin="\n".join(steps).encode())
            store.back_up(commit)
            store.back_up_proposals()
            self._take_head()

    def _move_on(self) -> list[Committed]:
        store, commit, proposals = self._store, self.tip, []
        conflicts: list[dict[str, StoreChange]] = []
        if (base := self._base()) != self.head:
            commit, conflicts = merge(self._library, self._relay, base, self.head, self.tip)
        store.repository.receive(self._relay, commit, self.head)
        # Before the store moves: after a kill in between, the next sync finds the same conflicts again.
        for changes in conflicts:
            reason = "your version, which conflicts with the team's"
            draft = Draft(store.worktree, Provenance("user", reason), commit)
            draft.changes = changes
            proposals.append(store.propose(draft))
        store.adopt(commit)
        self.head = commit
        self._relay.run("update-ref", _OURS, commit)
        return proposals

    def _take_head(self) -> None:
        """Commit hand edits, and copy the store's history to the relay."""
        store = self._store
        self.head = store.commit_hand_edits() if store.root.exists() else ""
        if self.head and not (store.root / VERSION_FILE).exists():
            stamp = Provenance("user", "state the format's version")
            store.change(stamp, lambda draft: draft.write(VERSION_FILE, f"{VERSION}\n"))
            self.head = store.head()
        if self.head and self.head != (known := self._relay.resolve(_OURS)):
            self._relay.receive(store.repository, self.head, known and store.repository.resolve(known))
            self._relay.run("update-ref", _OURS, self.head)
            self._relay.pack_now_and_then(self.head)

    def _base(self) -> str:
        if self.head in ("", self.tip):
            return self.head
        return self._relay.common_ancestor(self.head, self.tip)

    def _commits(self, commit: str, known: str) -> list[Commit]:
        return history.commits(self._relay, "--topo-order", commit, *([f"^{known}"] if known else []), "--")

    def _track(self) -> None:
        """The curator knows by this ref that the store is shared."""
        if self.tip and self._store.repository.resolve(self.remote.tracking) != self.tip:
            with self._store.locked():
                self._store.repository.run("update-ref", self.remote.tracking, self.tip)
