"""Replacing files so that a kill never tears one."""

import errno
import os
import time
from contextlib import suppress
from pathlib import Path

# Windows refuses to replace a file that another program has open. A scanner or an indexer soon lets go.
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.6) if os.name == "nt" else ()


def write_atomically(path: Path, data: bytes, mode: int | None = None, *, durable: bool = False) -> None:
    """Replace a file so that readers, and a kill at any moment, see the old bytes or the new.

    An existing file keeps its mode. With `durable`, the new bytes also survive a power cut.
    """
    if mode is None and path.exists():
        mode = path.stat().st_mode
    temporary = path.with_name(f".nightdesk-{os.urandom(6).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            if mode is not None:
                temporary.chmod(mode)
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        replace_file(temporary, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    if durable:
        force_to_disk(path.parent)


def replace_file(source: Path, target: Path) -> None:
    """Rename `source` over `target`. On Windows, wait up to two seconds for another program to close it."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(pause)
    return os.replace(source, target)


def force_to_disk(*paths: Path) -> None:
    """Make these files, and the names in these folders, survive a power cut. Missing ones are passed over.

    Never give it a file that SQLite has locked: closing a file drops the process's locks on it.
    """
    for path in paths:
        try:
            # Windows flushes only what is open for writing, and opens no folder.
            descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        except (FileNotFoundError, PermissionError):
            continue
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some network file systems cannot.
                raise
        finally:
            os.close(descriptor)


def write_in_home(home: Path, path: Path, data: bytes) -> None:
    """`path` lies under Nightdesk's home. If that is new, only the user can enter it."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data)


def remove_temporaries(folder: Path) -> None:
    """Those that a kill left. Call with the lock that keeps other writers out of the folder."""
    with suppress(OSError):
        for path in folder.glob(f".nightdesk-{'[0-9a-f]' * 12}.tmp"):
            path.unlink()
