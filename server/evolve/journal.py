"""A run's progress as JSON Lines, so that a stopped run loses only the children that were under way."""

from pathlib import Path

import msgspec

from ..core.errors import NightdeskError
from ..core.versions import refuse_newer, version_of
from .population import Organism

_VERSION = 1


class JournalEntry(msgspec.Struct, omit_defaults=True):
    version: int
    organism: Organism | None = None
    final: tuple[int, list[float]] | None = None
    """An organism's id, and its scores on the final cases."""


def read(path: Path) -> list[JournalEntry]:
    if not path.exists():
        return []
    *lines, torn = path.read_bytes().split(b"\n")
    try:
        for line in lines:
            refuse_newer(version_of(line), _VERSION, path, "resume this run")
        entries = [msgspec.json.decode(line, type=JournalEntry) for line in lines]
    except msgspec.DecodeError as error:
        raise NightdeskError(f"{path} is damaged ({error}). Start again with --fresh.") from error
    if torn:
        with path.open("r+b") as file:
            file.truncate(path.stat().st_size - len(torn))
    return entries


def append(
    path: Path, organism: Organism | None = None, final: tuple[int, list[float]] | None = None
) -> None:
    with path.open("ab") as file:
        file.write(msgspec.json.encode(JournalEntry(_VERSION, organism, final)) + b"\n")
