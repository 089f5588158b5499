"""Names what commands changed inside ignored folders, which checkpoints neither copy nor scan.

Only the times of each command are recorded, and the folders are searched when an undo asks.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .ignoring import is_cache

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
