"""Tells whether an editor's text is unsaved work. No protocol says so, so it is compared with the disk."""

import codecs
from pathlib import Path

from ..core.decoding import readings
from ..core.lines import shown_lines
from ..core.ports import Buffer


def compare(path: Path, text: str, saved: str | None) -> Buffer | None:
    """`saved` is the last text known to stand for the file. None means that the disk is the truth. Blocks."""
    try:
        disk = path.read_bytes().removeprefix(codecs.BOM_UTF8) if path.is_file() else None
    except OSError:
        disk = None
    if disk == text.encode(errors="replace"):
        return Buffer(text, unsaved=False)
    return None if text == saved or _shows(text, disk or b"") else Buffer(text, unsaved=True)


def _shows(text: str, disk: bytes) -> bool:
    """Whether a buffer is only the editor's rendering of the file: line endings evened out, or decoded."""
    held = _lines(text)
    return any(_lines(reading) == held for reading in readings(disk))


def _lines(text: str) -> list[str]:
    lines = shown_lines(text)
    return lines[:-1] if len(lines) > 1 and not lines[-1] else lines
