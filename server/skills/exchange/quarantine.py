"""Incoming files that the guard blocks are set aside, for a person to read and allow."""

from collections.abc import Mapping
from pathlib import Path

from ...core.errors import NightdeskError, Remedy
from ...core.files import write_in_home
from ..layout import inside
from ..screening import Screen
from ..store.repository import File
from .trees import content_hash


def refuse_blocked(screen: Screen, home: Path, files: Mapping[str, File], advice: str = "") -> None:
    """Raise if the guard blocks any of these files. What it only holds may come in, and is not loaded."""
    reports = {path: screen.file(path, file.data) for path, file in files.items()}
    blocked = {path: f"{report.objection}." for path, report in reports.items() if report.blocked}
    if not blocked:
        return
    folder = home / "quarantine" / content_hash({path: files[path] for path in blocked})[:12]
    for path in blocked:
        write_in_home(home, inside(folder, path), files[path].data)
    reasons = " Also ".join(list(blocked.values())[:3])
    raise NightdeskError(
        f"{reasons[0].upper()}{reasons[1:]} If you have read it and trust it, "
        f"run `nightdesk skills allow {folder}` and try again.{advice}",
        remedy=Remedy(title="Review and Allow", command="skills.allow", argument={"path": str(folder)}),
    )
