"""Tells whether files changed, without reading them."""

import os
import time
from pathlib import Path

Stamp = tuple[int, int, int, int] | None
"""None for a file that is not there."""
Stamps = dict[bytes, Stamp]

# A file's clock ticks coarsely, so a second write just after the first can leave the same times.
_SETTLE_NS = 30_000_000
_UNSETTLED = (0, 0, 0, 0)


def stamp(path: Path | str | bytes) -> Stamp:
    return stamp_of(status_of(path))


def settled_stamp(path: bytes) -> Stamp:
    """Take it before reading. A file that was written just now gets a stamp that never matches."""
    found = stamp(path)
    return _UNSETTLED if found and 0 <= time.time_ns() - max(found[:2]) < _SETTLE_NS else found


def unchanged(stamps: Stamps) -> bool:
    return all(stamp(path) == known for path, known in stamps.items())


def stamp_of(status: os.stat_result | None) -> Stamp:
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino % 2**63) if status else None


def status_of(path: Path | str | bytes) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None
