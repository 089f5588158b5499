"""Tells one folder from another that later takes its path."""

import os
import struct
import sys
from contextlib import suppress
from pathlib import Path

FolderIdentity = tuple[int, int]
"""The inode, and the time of creation, since inodes are reused. Each is 0 if it is not known."""

_CURRENT_FOLDER, _WANT_BIRTH, _BIRTH_OFFSET = -100, 0x800, 80


def folder_identity(folder: Path) -> FolderIdentity:
    """Give what stays the same through renames and through changes to the folder's content."""
    try:
        status = folder.stat()
    except (OSError, ValueError):
        return 0, 0
    return status.st_ino, _birth(folder, status)


def _birth(folder: Path, status: os.stat_result) -> int:
    if sys.platform == "linux":
        import ctypes  # Python's own stat leaves the time of creation out on Linux.

        answer = ctypes.create_string_buffer(256)
        with suppress(AttributeError):  # An old C library has no statx.
            ctypes.CDLL(None).statx(_CURRENT_FOLDER, os.fsencode(folder), 0, _WANT_BIRTH, answer)
        seconds, nanoseconds = struct.unpack_from("qI", answer, _BIRTH_OFFSET)
        return int(seconds * 10**9 + nanoseconds)
    return int(getattr(status, "st_birthtime", status.st_ctime if os.name == "nt" else 0) * 10**6)
