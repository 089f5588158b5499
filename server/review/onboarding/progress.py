"""Remembers which transcripts and kinds of change `learn` has dealt with, so that it can resume."""

from contextlib import suppress
from pathlib import Path

import msgspec

from ...core.files import write_atomically
from ...workspace.history.kinds import ChangeKind

_NEW_COMMITS = 10


class TriedKind(msgspec.Struct):
    places: set[str]
    newest: str
    """Its latest commit at the time."""
    kept: bool


class LearnedSoFar(msgspec.Struct):
    version: int = 1
    transcripts: dict[str, int] = {}
    """Their sizes, by file URI."""
    sessions: set[str] = set()
    """Those that were imported. One that the log no longer has was deleted, and stays out."""
    kinds: dict[str, list[TriedKind]] = {}
    """By the workspace's folder within its checkout."""

    @classmethod
    def load(cls, file: Path) -> "LearnedSoFar":
        """Losing the file only repeats work: imports add nothing twice, and the reviewer sees what exists."""
        with suppress(FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
            return msgspec.json.decode(file.read_bytes(), type=cls)
        return cls()

    def save(self, file: Path) -> None:
        write_atomically(file, msgspec.json.encode(self))

    def is_new(self, folder: str, kind: ChangeKind) -> bool:
        """A kind that gave no skill is tried again once it has gained enough commits."""
        places, recent = {*kind.places}, [change.commit for change in kind.changes[:_NEW_COMMITS]]
        return not any(
            2 * len(places & tried.places) > min(len(places), len(tried.places))
            and (tried.kept or tried.newest in recent)
            for tried in self.kinds.get(folder, ())
        )

    def note(self, folder: str, kind: ChangeKind, kept: bool) -> None:
        self.kinds.setdefault(folder, []).append(TriedKind({*kind.places}, kind.changes[0].commit, kept))
