"""Incoming files that the guard blocks are set aside, for a person to read and allow."""

from collections.abc import Mapping
from pathlib import Path

from ...core.files import write_in_home
from ..layout import inside
from ..screening import Screen
from ..store.repository import File
from .trees import content_hash


def objection(screen: Screen, home: Path, files: Mapping[str, File]) -> str:
    """Why the guard blocks these files, if it does."""
    blocked = {path: why for path, file in files.items() if (why := screen.objection(path, file.data))}
    if not blocked:
        return ""
    folder = home / "quarantine" / content_hash({path: files[path] for path in blocked})[:12]
    for path in blocked:
        write_in_home(home, inside(folder, path), files[path].data)
    reasons = " Also ".join(list(blocked.values())[:3])
    return f"{reasons} If you have read it and trust it, run `nightdesk skills allow {folder}` and try again."
