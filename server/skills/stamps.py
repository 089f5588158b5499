"""Tells whether files changed, without reading them."""

import os
import time

Stamps = dict[bytes, tuple[int, int, int, int] | None]

# A file's clock ticks coarsely, so a second write just after the first can leave the same times.
_SETTLE_NS = 30_000_000
_UNSETTLED = (0, 0, 0, 0)


def stamp(path: bytes) -> tuple[int, int, int, int] | None:
    """Take it before reading. A file that was written just now gets a stamp that never matches."""
    found = _stamp(path)
    return _UNSETTLED if found and 0 <= time.time_ns() - max(found[:2]) < _SETTLE_NS else found


def unchanged(stamps: Stamps) -> bool:
    return all(_stamp(path) == known for path, known in stamps.items())


def _stamp(path: bytes) -> tuple[int, int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino % 2**63
