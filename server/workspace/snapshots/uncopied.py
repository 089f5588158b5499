"""Names what commands changed inside ignored folders, which checkpoints neither copy nor scan.

Only the times of each command are recorded, and the folders are searched when an undo asks.
"""

import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from .entries import ABSENT
from .ignoring import is_cache
from .plan import Plan

_SECONDS = 10
_NAMED = 5
_CLOCK_TICK_NS = 20_000_000
"""File times come from a coarse clock, so a file can seem a little older than it is."""


def changed_during(root: Path, folders: Sequence[str], spans: Sequence[tuple[int, int]]) -> set[str]:
    """The files that changed in one of the spans of time; their folder if they are many, or time runs out."""
    deadline, found = time.monotonic() + _SECONDS, set()
    for top in folders:
        names, pending = list[str](), [top]
        while pending and len(names) <= _NAMED and time.monotonic() < deadline:
            folder = pending.pop()
            with suppress(OSError), os.scandir(root / folder) as entries:
                for entry in entries:
                    path, status = f"{folder}/{entry.name}", entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        if entry.name == ".git" or is_cache(f"{root}/{path}"):
                            continue
                        pending.append(path)
                    moments = (status.st_ctime_ns, status.st_mtime_ns)
                    if any(began <= moment <= ended for began, ended in spans for moment in moments):
                        names.append(path)
        found |= {top} if pending or len(names) > _NAMED else set(names)
    return found


def note_moved_in(plan: Plan, began: int, written: Collection[str]) -> None:
    """A new file that is older than the commands may have been moved here, and be the only copy.

    It stays if it may have come from what cannot be restored. Otherwise the report names it, since it may
    as well have been unpacked or copied. `written` has the ids of what the turn wrote before its commands.
    """
    known = {*written, *(step.after.id for step in plan.steps.values())}
    for path, now, target, _ in list(plan.steps.values()):
        if now.stored and target == ABSENT and now.id not in known and _predates(plan.root / path, began):
            if not plan.lost:
                plan.moved_in.add(path)
                continue
            plan.left.add(path)
            for each in (path, *(folder.as_posix() for folder in Path(path).parents)):
                if each in plan.steps and plan.steps[each].after.kind != "folder":
                    del plan.steps[each]


def _predates(file: Path, moment: int) -> bool:
    try:
        return file.lstat().st_mtime_ns < moment - _CLOCK_TICK_NS
    except OSError:
        return False
