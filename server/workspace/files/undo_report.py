"""Decides whether an undo or a redo goes ahead, and says what it does."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...core.shape import Shape
from ...core.text import counted, encodable, one_line
from ..snapshots.entries import ABSENT
from .bounds import Bounds
from .restoring import Restoration

_NAMES_SHOWN = 8


class UndoChoice(NamedTuple):
    partial: bool = False
    """Restore what can be restored. Files in conflict stay on record."""
    skip: bool = False
    """The same, but give up on the files in conflict."""


class Undone(Shape):
    restored: list[str]
    """Put back as they were, which deletes those that were not there."""
    conflicts: list[str]
    """Left as they are, because the same lines were changed again."""
    not_restorable: list[str]
    """Changed, but huge or in an ignored folder, so that there is no copy."""
    left_in_place: list[str]
    """New, but with no copy, so that deleting them could not be taken back."""
    message: str
    done: bool = True
    """False if nothing was changed, because part of it cannot be restored."""
    restorable: list[str] = []  # noqa: RUF012 (msgspec copies it)
    """Unless done: what `partial` would restore."""


def report(works: list[Restoration], bounds: Bounds, choice: UndoChoice, verb: str) -> Undone | None:
    """None if there is nothing to do or to say."""

    def names(paths: Callable[[Restoration], Iterable[str]]) -> list[str]:
        found = {encodable(bounds.name(work.root / path)) for work in works for path in paths(work)}
        folders = {name[:at] for name in found for at, letter in enumerate(name) if letter == "/"}
        return sorted(found - folders)

    restored = names(lambda work: (step.path for step in work.steps))
    gone = set(names(lambda work: (step.path for step in work.steps if step.after == ABSENT)))
    conflicts, lost = names(lambda work: work.plan.conflicts), names(lambda work: work.plan.lost)
    left = names(lambda work: work.plan.left)
    if not (restored or conflicts or lost or left):
        return None
    done = choice.skip or (not conflicts and not (lost and restored)) or (choice.partial and bool(restored))
    sentences = [
        template.format(listed(items))
        for template, items in (
            ("Restored {}.", [name for name in restored if done and name not in gone]),
            ("Deleted {}.", [name for name in restored if done and name in gone]),
            (
                "If a command moved {} here, that was the only copy: `nightdesk redo` brings it back.",
                names(lambda work: work.plan.moved_in) if done else [],
            ),
            ("Cannot restore {}: changed again since.", conflicts),
            ("Cannot restore {}: no copy is kept of huge files and ignored folders.", lost),
            (
                "Left {} in place: new, but huge, ignored or moved out of what has no copy.",
                left if done else [],
            ),
        )
        if items
    ]
    if not done:
        sentences.insert(0, "Nothing was changed.")
    if conflicts and not choice.skip:
        sentences.append(
            f"Take the later change out and {verb} again. To keep it, run `nightdesk {verb} --skip`."
        )
    elif not done:
        sentences.append(f"`nightdesk {verb} --yes` restores the rest.")
    message = " ".join(sentences)
    return Undone(restored if done else [], conflicts, lost, left, message, done, [] if done else restored)


def listed(names: list[str]) -> str:
    more = f" and {counted(len(names) - _NAMES_SHOWN, 'more file')}" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(map(one_line, names[:_NAMES_SHOWN])) + more
