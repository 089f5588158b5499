"""Names what commands changed inside ignored folders, which checkpoints neither copy nor scan.

Only the times of each command are recorded, and the folders are searched when an undo asks.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .entries import ABSENT
from .ignoring import is_cache
from .plan import Plan

_SECONDS = 10
_NAMED = 5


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


def leave_moved(plan: Plan, began: int) -> None:
    """A new file that is older than the commands may have come from what cannot be restored, so it stays."""
    restored = {step.after.id for step in plan.steps.values()}
    for path, now, target, _ in list(plan.steps.values()):
        if now.stored and target == ABSENT and now.id not in restored:
            with suppress(OSError):
                if (plan.root / path).lstat().st_mtime_ns < began:
                    plan.left.add(path)
                    for each in (path, *(folder.as_posix() for folder in Path(path).parents)):
                        if each in plan.steps and plan.steps[each].after.kind != "folder":
                            del plan.steps[each]
