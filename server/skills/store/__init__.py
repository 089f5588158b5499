"""The one writer of what is learned: lock, re-read, check, write, commit."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from ...core.errors import NightdeskError
from ...core.events import SkillCommitted
from ...core.places import STORE_NAME, Places
from ..layout import VERSION, VERSION_FILE
from ..screening import Screen
from . import history, rules
from .draft import Draft
from .history import PROPOSALS, Commit, Origin, Provenance
from .mirror import Mirror
from .quotes import Quotes
from .rejected_lessons import RejectedLessons
from .repository import File, FileChange
from .worktree import Worktree, ensure_last_lines

__all__ = ["Commit", "Committed", "Draft", "File", "FileChange", "Provenance", "Store"]

log = logging.getLogger(__name__)


class Committed(NamedTuple):
    commit: str
    """Empty after a dry run."""
    subject: str
    changes: dict[str, FileChange]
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
    def __init__(self, places: Places, scope: Literal["workspace", "user"], screen: Screen) -> None:
        self._places, self.scope, self._screen = places, scope, screen
        self.root = places.store if scope == "workspace" else places.user_store.resolve()
        self.worktree = Worktree(self.root)
        self.repository = self.worktree.repository
        self.rejected_lessons = RejectedLessons(self.repository)
        self.before_commit: list[Callable[[Draft], None]] = []
        """Each sees every draft, hand edits too, just before its commit, and may add files to it."""
        self.peers: Callable[[], list[Store]] = list
        """The stores whose reverted lessons are refused here as well."""
        self._private = places.private if scope == "workspace" else places.home / "user-private"
        self.mirror, self.quotes = Mirror(self._private), Quotes(self._private)
        self._lock = threading.RLock()
        self._locked = False
        self._held: dict[str, str] = {}

    def change(
        self, provenance: Provenance, edit: Callable[[Draft], object], *, dry_run: bool = False
    ) -> Committed | None:
        """Make what `edit` does to a draft one commit, or one proposal; None if it changes nothing.

        `edit` may run twice, and refuses by raising `NightdeskError`.
        """
        if dry_run or not self.repository.exists():
            # Tried on the files as they are, so that a refusal does not create a store.
            self.worktree.check()
            draft = self._draft(provenance, edit, self.head(), {})
            if not (draft.changes or draft.merges):
                return None
            if dry_run:
                return Committed("", _subject(draft), draft.changes, draft.provenance.doubts)
        with self.locked():
            draft = self._draft(provenance, edit, self.commit_hand_edits(), self._held)
            if not (draft.changes or draft.merges):
                return None
            return self.propose(draft) if draft.provenance.doubts else self._commit(draft)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other threads and processes out, across several steps. May be nested."""
        with self._lock:
            if self._locked:
                yield
                return
            try:
                self._prepare_surroundings()
                with self.worktree.locked():
                    self._locked = True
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
            changed, ignored = self.worktree.differences()
            self._held.clear()
            self._held |= dict.fromkeys(ignored, "a .gitignore in the store leaves it out.")
            committed = self.repository.files(draft.head, changed) if draft.head and changed else {}
            unchanged = []
            for path in changed:
                try:
                    if path.endswith("/"):
                        raise NightdeskError("it is a git repository of its own. Remove its .git folder.")
                    before, after = committed.get(path), self.worktree.read(path)
                    if before == after:
                        unchanged.append(path)
                    elif after and (why := self._screen.objection(path, after.data)):
                        raise NightdeskError(why)
                    else:
                        draft.changes[path] = FileChange(before, after)
                except (NightdeskError, OSError) as error:
                    self._held[path] = str(error)
            rules.credit_new_skills_to_the_user(draft)
            if unchanged:
                self.worktree.stage(unchanged)
            return self._commit(draft).commit if draft.changes else draft.head

    def adopt(self, commit: str) -> None:
        """Move on to a commit that the store already holds and that descends from its head, if it has one."""
        with self.locked():
            head = self.commit_hand_edits()
            if head and self.repository.common_ancestor(head, commit) != head:
                raise NightdeskError(f"{self.root} was edited meanwhile. Nothing is lost; try again.")
            changes = self.repository.changes_since(head, commit)
            rules.check_not_held(changes, self._held)
            self.worktree.advance(head, commit, changes)
            self.back_up(commit, head)

    def back_up(self, commit: str, parent: str = "") -> None:
        try:
            self.mirror.follow(self.repository, commit, parent)
        except (NightdeskError, OSError) as error:
            log.warning("The commit is made, but its copy is not: %s", error)

    def _draft(
        self, provenance: Provenance, edit: Callable[[Draft], object], head: str, held: dict[str, str]
    ) -> Draft:
        draft = Draft(self.worktree, provenance, head)
        edit(draft)
        rules.check(draft, self._screen, held)
        if provenance.origin in ("agent", "review", "curator"):
            if why := self._screen.objection("the reason", history.written_reason(provenance).encode()):
                raise NightdeskError(f"Nothing was saved: {why}")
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
            commit = self._write(draft)
            self.repository.run("update-ref", PROPOSALS + commit, commit)
        return Committed(commit, _subject(draft), draft.changes, draft.provenance.doubts)

    def _write(self, draft: Draft) -> str:
        commit = self.repository.write_commit(
            [parent for parent in (draft.head, draft.merges) if parent],
            draft.provenance.origin,
            history.message(_subject(draft), draft.provenance, draft.reverts),
            {path: change.after for path, change in draft.changes.items()},
        )
        self.quotes.keep(commit, draft.provenance)
        return commit

    def _prepare_surroundings(self) -> None:
        if self.scope == "user":
            for folder in (self._places.home, self._private, self.root):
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
