"""Finds what there is to learn from. It calls no model, and writes nothing."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from ...context.imported import unread_imports
from ...context.importers.folders import FoundTranscript, find_transcripts
from ...context.log import SessionLog
from ...core.places import Places
from ...workspace.history.commits import files_at, read_changes
from ...workspace.history.kinds import MOST_KINDS, ChangeKind, find_kinds
from ..notes import subfolder
from ..reviewer import STEPS as SESSION_STEPS
from .history_skills import STEPS as KIND_STEPS
from .progress import LearnedSoFar

MOST_SESSIONS = 20


class Findings(NamedTuple):
    kinds: list[ChangeKind]
    files: set[str]
    """Those of the repository."""
    transcripts: list[FoundTranscript]
    sessions: int
    """The most that will be reviewed. Which hold a lesson shows only after the import."""

    @property
    def most_calls(self) -> int:
        return len(self.kinds) * KIND_STEPS + self.sessions * SESSION_STEPS


def progress_file(places: Places) -> Path:
    return places.private / "learned.json"


def note_imported(places: Places, session_ids: set[str]) -> None:
    """Record sessions that were imported by hand, so that `learn` does not bring a deleted one back."""
    if session_ids:
        done = LearnedSoFar.load(progress_file(places))
        done.sessions |= session_ids
        done.save(progress_file(places))


async def survey(
    places: Places, log: SessionLog, kinds: int = MOST_KINDS, *, sessions: bool = True
) -> Findings:
    """Only what is new since the last time."""
    waiting = len(await log.scan(unread_imports, [])) if sessions else 0

    def look() -> Findings:
        done = LearnedSoFar.load(progress_file(places))
        found = find_transcripts(places) if sessions else []
        new = [each for each in found if done.transcripts.get(each.path.as_uri()) != each.size]
        files = files_at(places.root) if kinds and places.checkout else set()
        mined = find_kinds(read_changes(places.root), files, kinds) if files else []
        untried = [kind for kind in mined if done.is_new(subfolder(places), kind)]
        count = waiting + sum(MOST_SESSIONS if each.path.suffix == ".db" else 1 for each in new)
        return Findings(untried, files, new, min(count, MOST_SESSIONS))

    return await asyncio.to_thread(look)
