"""The user's last word: looking back, reverting, answering proposals, and restoring."""

import re
from dataclasses import replace
from itertools import chain

from ...core.errors import NightdeskError, Remedy
from ...core.text import one_line
from .. import memory
from ..layout import ARCHIVE, MEMORY_FILES, SKILLS, STATE, inside, name_of
from . import Commit, Committed, Draft, Provenance, Store, StoreChange, edits, history, rules
from .history import PROPOSALS, REJECTED
from .merging import ConflictError, apply
from .restoring import take_history
from .withheld import newly_flagged

_REVISION = re.compile(r"[0-9a-fA-F]{4,64}|HEAD([~^]\d*)*")


def log(store: Store, name: str = "", limit: int = 20) -> list[Commit]:
    if not (head := store.head()):
        return []
    paths = [name] if name in MEMORY_FILES.values() else [f"{SKILLS}/{name}", f"{ARCHIVE}/{name}"]
    only = ["--full-diff", "--", *paths, f"{STATE}/{name}.pinned"] if name else ["--"]
    return history.commits(store.repository, f"--max-count={limit}", head, *only)


def find_commit(store: Store, revision: str) -> Commit | None:
    found = _REVISION.fullmatch(revision) and store.head() and store.repository.resolve(revision)
    return history.commits(store.repository, "--no-walk", found, "--")[0] if found else None


def latest_change(store: Store, name: str) -> Commit | None:
    """The last change to its text that still stands, so that each revert goes one further back."""
    undone = store.rejected_lessons.reverted(store.head())
    # Mostly it is the last one, and git walks the whole history to fill a longer list.
    for commit in chain.from_iterable(log(store, name, limit) for limit in (1, 2 * len(undone) + 50)):
        # A merge names nothing. Reverting it would take back all that a team has learned since.
        if commit.names and not commit.reverts and commit.id not in undone:
            paths = store.repository.changes(commit.id)
            if any(name_of(path) == name and not path.startswith(f"{STATE}/") for path in paths):
                return commit
    return None


def revert(store: Store, commit: Commit, reason: str = "") -> Committed:
    def edit(draft: Draft) -> None:
        if commit.id in store.rejected_lessons.reverted(draft.head):
            raise NightdeskError(f"{commit.id[:8]} is reverted already.")
        if store.repository.common_ancestor(commit.id, draft.head) != commit.id:
            raise NightdeskError(f"{commit.id[:8]} was never applied. If it is a proposal, reject it.")
        draft.subject, draft.reverts = f'Revert "{commit.subject}"', commit.id
        changes = store.repository.changes(commit.id)
        apply(draft, {path: StoreChange(after, before) for path, (before, after) in changes.items()})

    try:
        done = store.change(Provenance("user", reason or "the user took it back"), edit)
    except ConflictError as error:
        raise NightdeskError(
            f"{commit.id[:8]} cannot be reverted alone. {error} Revert the later changes first; "
            f"`nightdesk skills log {name_of(error.path)}` lists them.",
            remedy=_archive_instead(error.path),
        ) from error
    if not done:
        raise NightdeskError(f"Nothing of {commit.id[:8]} is left to revert.")
    return done


def _archive_instead(path: str) -> Remedy | None:
    remedy = Remedy(title="Archive the Skill", command="skills.archive", argument={"name": name_of(path)})
    return remedy if path.startswith(f"{SKILLS}/") else None


def proposals(store: Store) -> list[Commit]:
    waiting = store.head() and store.repository.refs(PROPOSALS)
    return history.commits(store.repository, "--no-walk", f"--glob={PROPOSALS}*", "--") if waiting else []


def accept(store: Store, proposal: Commit) -> Committed | None:
    """Commit a proposal as the user's, with its evidence. None if the change is there already."""

    def edit(draft: Draft) -> None:
        draft.subject = proposal.subject
        apply(draft, store.repository.changes(proposal.id))
        for target, file in MEMORY_FILES.items():
            if file in draft.changes:
                before, after = (side.text if side else "" for side in draft.changes[file])
                memory.within_limit(before, after, target)
        if any(doubt.startswith("the guard holds") for doubt in source.doubts):
            _allow_held(store, draft)

    source = proposal.provenance
    reason = f"{source.reason} (proposed by the {source.origin}, accepted by the user)"
    with store.locked():
        _check_waiting(store, proposal)
        try:
            quote = store.quotes.of(proposal.id)
            done = store.change(replace(source, origin="user", reason=reason, quote=quote, doubts=()), edit)
        except ConflictError as error:
            raise NightdeskError(
                f"{error} Make the change by hand, or reject the proposal.",
                remedy=Remedy(title="Reject", command="skills.reject", argument={"target": proposal.id}),
            ) from error
        except memory.EntryError as error:
            raise NightdeskError(
                "The memory is too full for this proposal. Remove an entry first."
            ) from error
        store.repository.run("update-ref", "-d", PROPOSALS + proposal.id)
        store.back_up_proposals()
    return done


def _allow_held(store: Store, draft: Draft) -> None:
    for path, change in draft.changes.items():
        if change.after and rules.can_be_proposed(rules.scan(path, change, store.screen)):
            is_memory = path in MEMORY_FILES.values()
            entries = newly_flagged(store.screen, path, change.after, change.before) if is_memory else []
            for content in [entry.text.encode() for entry in entries] or [change.after.data]:
                store.screen.allow(content, str(store.root / path))


def reject(store: Store, proposal: Commit) -> None:
    with store.locked():
        _check_waiting(store, proposal)
        steps = f"update {REJECTED}{proposal.id} {proposal.id}\ndelete {PROPOSALS}{proposal.id}\n"
        store.repository.run("update-ref", "--stdin", stdin=steps.encode())
        store.back_up_proposals()


def restore_skill(stores: list[Store], name: str) -> Committed | None:
    store = next((store for store in stores if inside(store.root, f"{ARCHIVE}/{name}").is_dir()), stores[0])
    return store.change(
        Provenance("user", "restored from the archive"), lambda draft: edits.unarchive(draft, name)
    )


def was_restored(store: Store, name: str) -> bool:
    """Whether any commit moved this skill from the archive back into use."""
    if not (head := store.head()):
        return False
    active, archived = f"{SKILLS}/{name}/", f"{ARCHIVE}/{name}/"
    options = ("--format=%x00", "--name-status", "--no-renames", "--full-history")
    commits = store.repository.run("log", *options, head, "--", active, archived).decode(errors="replace")
    return any(f"\nA\t{active}" in did and f"\nD\t{archived}" in did for did in commits.split("\0"))


def restore_store(store: Store) -> list[str]:
    """Bring back from the mirror each history that the store has lost, and give their last commits."""
    if not (lost := store.mirror.lost_histories(store.head())):
        return []
    with store.locked():
        for tip in lost:
            take_history(store, tip)
    return lost


def _check_waiting(store: Store, proposal: Commit) -> None:
    if not store.repository.resolve(PROPOSALS + proposal.id):
        raise NightdeskError(f"{proposal.id[:8]} ({one_line(proposal.subject)}) is not a waiting proposal.")
