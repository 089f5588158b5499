"""The one writer of what is learned: lock, re-read, check, write, commit."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from ...core.errors import NightdeskError
from ...core.events import SkillCommitted
from ...core.places import STORE_NAME, Places
from ..layout import VERSION, VERSION_FILE
from ..screening import Screen
from . import history, rules
from .draft import Draft
from .hand_edits import find_hand_edits
from .history import PROPOSALS, Commit, Origin, Provenance
from .mirror import Mirror
from .quotes import Quotes
from .rejected_lessons import RejectedLessons
from .repository import File, StoreChange
from .restoring import restore_deleted
from .worktree import Worktree, ensure_last_lines

__all__ = ["Commit", "Committed", "Draft", "File", "Provenance", "Store", "StoreChange"]

log = logging.getLogger(__name__)


class Committed(NamedTuple):
    commit: str
    """Empty after a dry run."""
    subject: str
    changes: dict[str, StoreChange]
    doubts: tuple[str, ...] = ()
    """Why it is only a proposal."""

    @property
    def proposal(self) -> bool:
        return bool(self.doubts)

    def event(self, name: str, origin: Origin) -> SkillCommitted:
        return SkillCommitted(
            name=name, commit=self.commit, subject=self.subject, origin=origin, proposal=self.proposal
        )


class Store:
    def __init__(
        self, places: Places, scope: Literal["workspace", "user"], screen: Screen, root: Path | None = None
    ) -> None:
        self._places, self.scope, self.screen, self.notices = places, scope, screen, places.notices
        self.root = root or (places.store if scope == "workspace" else places.user_store.resolve())
        self.worktree = Worktree(self.root, screen)
        self.repository = self.worktree.repository
        self.rejected_lessons = RejectedLessons(self.repository)
        self.before_commit: list[Callable[[Draft], None]] = []
        """Each sees every draft, hand edits too, just before its commit, and may add files to it."""
        self.peers: Callable[[], list[Store]] = list
        """The stores whose reverted lessons are refused here as well."""
        self.private = places.store_private if scope == "workspace" else places.home / "user-private"
        self.mirror, self.quotes = Mirror(self.private), Quotes(self.private)
        self._lock = threading.RLock()
        self._locked = False
        self._uncommitted: dict[str, str] = {}

    def change(
        self, provenance: Provenance, edit: Callable[[Draft], object], *, dry_run: bool = False
    ) -> Committed | None:
        """Make what `edit` does to a draft one commit, or one proposal; None if it changes nothing.

        `edit` may run twice, and refuses by raising `NightdeskError`.
        """
        if dry_run or not (self.repository.exists() or self.mirror.holds_anything()):
            # Tried on the files as they are, so that a refusal does not create a store.
            self.worktree.check()
            draft = self._draft(provenance, edit, self.head(), {})
            if not (draft.changes or draft.merges):
                return None
            if dry_run:
                return Committed("", _subject(draft), draft.changes, draft.provenance.doubts)
        with self.locked():
            draft = self._draft(provenance, edit, self.commit_hand_edits(), self._uncommitted)
            if not (draft.changes or draft.merges):
                return None
            done = self.propose(draft) if draft.provenance.doubts else self._commit(draft)
            if self.mirror.kept_edits().keys() & done.changes.keys():
                self.commit_hand_edits()  # So that the copy of what a memory withholds follows the change.
            return done

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other threads and processes out, across several steps. May be nested."""
        with self._lock:
            if self._locked:
                yield
                return
            try:
                self.prepare_surroundings()
                with self.worktree.exclusive():
                    self._locked, is_new = True, not self.repository.exists()
                    self.worktree.prepare()
                    if is_new:
                        restore_deleted(self)
                    yield
            except OSError as error:
                place = error.filename or self.root
                raise NightdeskError(f"Cannot write to {place}: {error.strerror}.") from error
            finally:
                self._locked = False

    def head(self) -> str:
        self.worktree.check()
        return self.repository.resolve("HEAD")

    def commit_hand_edits(self) -> str:
        """Commit what people changed in the folder, as far as the guard passes it. Gives the new head."""
        with self.locked():
            draft = Draft(
                self.worktree, Provenance("user", "edited by hand"), self.repository.resolve("HEAD")
            )
            edits, whole, self._uncommitted = find_hand_edits(self.worktree, draft.head)
            for path, change in edits.items():
                if change.after and (report := rules.scan(path, change, self.screen)).refused:
                    self._uncommitted[path] = f"{report.objection}."
                else:
                    draft.changes[path] = change
            rules.credit_new_skills_to_the_user(draft)
            head = self._commit(draft).commit if draft.changes else draft.head
            for path in whole.keys() & draft.changes.keys():
                whole[path] = StoreChange(draft.changes[path].after, whole[path].after)
            self.mirror.keep_edits({path: edit for path, edit in whole.items() if edit.before != edit.after})
            return head

    def adopt(self, commit: str) -> None:
        """Move on to a commit that the store already holds and that descends from its head, if it has one."""
        with self.locked():
            head = self.commit_hand_edits()
            if head and self.repository.common_ancestor(head, commit) != head:
                raise NightdeskError(f"{self.root} was edited meanwhile. Nothing is lost; try again.")
            changes = self.repository.changes_since(head, commit)
            rules.check_committable(changes, self._uncommitted)
            self.worktree.advance(head, commit, changes)
            self.back_up(commit, head)

    def back_up(self, commit: str, parent: str = "") -> None:
        try:
            self.mirror.follow(self.repository, commit, parent)
        except (NightdeskError, OSError) as error:
            log.warning("The commit is made, but its copy is not: %s", error)

    def back_up_proposals(self) -> None:
        try:
            self.mirror.follow_proposals(self.repository)
        except (NightdeskError, OSError) as error:
            log.warning("The proposals are not copied: %s", error)

    def _draft(
        self, provenance: Provenance, edit: Callable[[Draft], object], head: str, held: dict[str, str]
    ) -> Draft:
        draft = Draft(self.worktree, provenance, head)
        edit(draft)
        rules.check(draft, self.screen, held)
        if provenance.origin in ("agent", "review", "curator"):
            rules.obey(self.screen.file("the reason", history.written_reason(provenance).encode()), draft)
            self.rejected_lessons.refuse_relearning(head, draft.changes)
            for peer in self.peers():
                if peer is not self and peer._is_readable():
                    peer.rejected_lessons.refuse_relearning(peer.head(), draft.changes)
        if rules.needs_consent(draft, self.worktree):
            draft.propose_because("it changes what a person wrote, pinned or installed")
        return draft

    def _is_readable(self) -> bool:
        with suppress(NightdeskError):
            return bool(self.head())
        return False

    def _commit(self, draft: Draft) -> Committed:
        for observer in self.before_commit:
            observer(draft)
        if not draft.file(VERSION_FILE):
            draft.write(VERSION_FILE, f"{VERSION}\n")
        commit = self._write(draft)
        self.worktree.advance(draft.head, commit, draft.changes)
        if not (draft.reverts or draft.merges):
            self.rejected_lessons.carry_over(draft.head, commit)
        self.back_up(commit, draft.head)
        self.repository.pack_now_and_then(commit)
        return Committed(commit, _subject(draft), draft.changes)

    def propose(self, draft: Draft) -> Committed:
        """Keep a draft for the user to accept or reject. Call with the lock held."""
        if not draft.provenance.doubts:
            draft.propose_because("it conflicts with the text that stands")
        draft.head = draft.head or self._commit(Draft(self.worktree, Provenance("user", "created"))).commit
        waiting = self.repository.refs(PROPOSALS).values()
        commit = next((other for other in waiting if self.repository.changes(other) == draft.changes), "")
        if not commit:
            commit, began = self._write(draft), time.time()
            self.repository.run("update-ref", PROPOSALS + commit, commit)
            self.repository.force_to_disk(began)
            self.back_up_proposals()
        return Committed(commit, _subject(draft), draft.changes, draft.provenance.doubts)

    def _write(self, draft: Draft) -> str:
        began = time.time()
        commit = self.repository.write_commit(
            [parent for parent in (draft.head, draft.merges) if parent],
            draft.provenance.origin,
            history.message(_subject(draft), draft.provenance, draft.reverts),
            {path: change.after for path, change in draft.changes.items()},
        )
        self.repository.force_to_disk(began)
        self.quotes.keep(commit, draft.provenance)
        return commit

    def prepare_surroundings(self) -> None:
        """Create the private folder, and hide the store from the user's own git."""
        if self.scope == "user":
            for folder in (self._places.home, self.private, self.root):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            return
        if self._places.home.resolve().is_relative_to(self.root):
            raise NightdeskError(f"NIGHTDESK_HOME is private, so it cannot lie in the store {self.root}.")
        self.worktree.check()
        self._places.create_private()
        if self._places.git_dir:
            with suppress(PermissionError):
                ensure_last_lines(self._places.git_dir / "info" / "exclude", f"{STORE_NAME}/")


def _subject(draft: Draft) -> str:
    return draft.subject or history.subject_for(history.names_in(draft.changes), draft.provenance.reason)
