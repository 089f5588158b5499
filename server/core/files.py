"""Replacing files so that a kill never tears one."""

import os
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    """Readers, and a kill at any moment, see the old bytes or the new. An existing file keeps its mode."""
    if mode is None and path.exists():
        mode = path.stat().st_mode
    temporary = path.with_name(f".nightdesk-{os.urandom(6).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            if mode is not None:
                temporary.chmod(mode)
            file.write(data)
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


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
