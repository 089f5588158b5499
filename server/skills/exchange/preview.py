"""Changes as a person reads them before saying yes."""

from collections.abc import Mapping

from ...core import diffs
from ...core.text import clip, encodable
from ..store import StoreChange

_PER_FILE, _IN_ALL = 40_000, 200_000


def diff_of(changes: Mapping[str, StoreChange]) -> str:
    """Show changes as a diff. Every file is named, also past the room for its lines."""
    parts, room = [], _IN_ALL
    for path, (before, after) in changes.items():
        verb = "removed" if not after else "changed" if before else "new"
        part = ""
        if room > 0 and not any(file and b"\0" in file.data for file in (before, after)):
            part = clip(
                diffs.unified(before.text if before else "", after.text if after else "", path), _PER_FILE
            )
        parts.append(part or f"{verb}: {path} (not shown)\n")
        room -= len(part)
    return encodable("".join(parts))
