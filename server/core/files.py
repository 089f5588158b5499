import os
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
