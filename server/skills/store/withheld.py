"""Keeps the hand-written entries of a memory that the guard flags out of commits, and in the file."""

from ...core.text import newline_of
from ..entries import entries_of
from ..screening import FlaggedEntry, Screen
from .repository import File


def newly_flagged(screen: Screen, name: str, file: File | None, known: File | None) -> list[FlaggedEntry]:
    """The flagged entries of `file` that `known` lacks."""
    flagged = screen.flagged_entries(name, file.data) if file else []
    old = {entry.text for entry in entries_of(known.text)} if flagged and known else set()
    return [entry for entry in flagged if entry.text not in old]


def without(file: File, entries: list[FlaggedEntry]) -> File:
    text = file.text
    for entry in reversed(entries):
        text = text[: entry.start] + text[entry.end :]
    return file.with_text(text) if entries else file


def put_back(file: File | None, original: File, entries: list[FlaggedEntry]) -> File:
    """Give `file` the entries that were taken out of `original`, as near their old lines as can be."""
    text = file.text if file else ""
    for entry in entries:
        at = next((other.start for other in entries_of(text) if other.line >= entry.line), len(text))
        head, own = text[:at], original.text[entry.start : entry.end]
        newline = newline_of(original.text)
        head, own = (part if part[-1:] in "\r\n" else part + newline for part in (head, own))
        text = head + own + text[at:]
    return original.with_text(text)
