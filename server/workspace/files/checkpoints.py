"""What the user can do with the checkpoints of a session: see, undo, redo and revert its changes."""

import asyncio
import logging
import os
import sqlite3
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ...core.errors import NightdeskError
from ...core.events import ChangedFile
from ...core.files import remove_temporaries
from ...core.git import git
from ...core.symbols import supports
from ...core.text import one_line
from ..snapshots import history, journal, upkeep
from ..snapshots.entries import Step
from ..snapshots.journal import Record
from ..snapshots.merging import chains
from ..snapshots.recorder import Recorder
from ..snapshots.storage import Storage
from . import earlier_edits
from .database import EditDatabase
from .documents import Documents
from .file_changes import FileChange, describe, differences, without_hunk
from .observer import EditObserver
from .undo import UndoLog
from .undo_report import UndoChoice, Undone

log = logging.getLogger(__name__)
_CHANGES_TIDIED = 20


class Checkpoints:
    def __init__(self, documents: Documents, edits: EditDatabase, observer: EditObserver) -> None:
        self._documents, self._edits = documents, edits
        self.storage = Storage(documents.places)
        self.recorder = Recorder(self.storage)
        self._undo = UndoLog(self.storage, documents, observer)

    async def undo(self, session_id: str, choice: UndoChoice, since: int | None = None) -> Undone:
        async with self._settled(session_id):
            return await self._undo.undo(session_id, choice, since)

    async def redo(self, session_id: str, choice: UndoChoice) -> Undone:
        async with self._settled(session_id):
            return await self._undo.redo(session_id, choice)

    async def changes(
        self, session_id: str, turn: int | None = None, *, whole: bool = False
    ) -> list[FileChange]:
        """Of one turn, of the `whole` session, or else of the latest turn that changed files."""
        async with self._settled(session_id):
            return await self._describe(await self._records(session_id, turn, whole))

    async def revert(
        self, session_id: str, turn: int | None, whole: bool, path: str, hunk: str | None
    ) -> str:
        """Take one file's changes back, or one hunk of them. Gives a sentence that says so."""
        storage, bounds = self.storage, self._documents.bounds
        async with self._settled(session_id):
            everything = await self._records(session_id, turn, whole)
            for folder in {record.folder for record in everything}:
                root, records = storage.root(folder), [r for r in everything if r.folder == folder]
                steps = [record.step for record in records]
                planner, found = await differences(root, steps, storage.objects, self._documents.open_files)
                for step, source in found:
                    if root / step.path != bounds.root / path:
                        continue
                    records = [record for record in records if record.step.path in (step.path, source)]
                    if hunk is None:
                        await self._revert(records, records)
                        return f"Reverted {one_line(bounds.name(root / step.path), 300)}."
                    if not (wanted := without_hunk(planner, step, hunk, storage.objects)):
                        raise NightdeskError(
                            "That hunk has changed since it was listed. List the changes again."
                        )
                    for entry in (step.before, step.after):
                        storage.objects.add(planner.contents.get(entry.id, b""))
                    # A hunk that only the buffer holds is not to be looked for on disk.
                    only = Step(step.path, wanted, step.after, records[-1].step.disk)
                    await self._revert([records[-1]._replace(step=only)], records)
                    return f"Reverted a hunk of {one_line(bounds.name(root / step.path), 300)}."
        raise NightdeskError(f"{one_line(path, 300)} is not among the changed files.")

    async def end_turn(self, session_id: str, turn: int) -> list[ChangedFile]:
        """Force the turn's edits and checkpoints to disk, and sum them up. A failure is only logged."""
        if not self.storage.objects.unsynced and not self.storage.exists():
            return []
        try:
            await self.storage.flush()
            if not (records := await self._records(session_id, turn, False)):
                return []
            await upkeep.prune(self.storage)
            return [
                ChangedFile(
                    path=c.path,
                    absolute_path=c.absolute_path,
                    status=c.status,
                    added=c.added,
                    removed=c.removed,
                )
                for c in await self._describe(records)
            ]
        except (NightdeskError, OSError) as error:
            log.warning("The turn's changes were not summed up. %s", error)
            return []

    async def has_changed(self, session_id: str) -> bool:
        query = "SELECT 1 FROM changes WHERE session = ? AND action = 0 AND undone_by IS NULL LIMIT 1"
        return bool(
            await self.storage.database.read(lambda db: db.execute(query, (session_id,)).fetchone(), None)
        )

    async def has_uncommitted(self, session_id: str) -> bool:
        """Whether a file that another session changed here still differs from HEAD."""
        root = self.storage.places.root
        where = "folder = ? AND session != ? AND action = 0 AND undone_by IS NULL ORDER BY id DESC LIMIT 200"
        query, values = f"SELECT path FROM changes WHERE {where}", (self.storage.key(root), session_id)
        rows = await self.storage.listed(lambda db: db.execute(query, values).fetchall())
        if not rows:
            return False
        options = ("-z", "--no-renames", "--untracked-files=all", "--", *{os.fsdecode(p) for (p,) in rows})
        status = os.fsdecode(await asyncio.to_thread(git, root, "status", *options, check=False))
        # Commands leave logs and caches behind, so of new files only code counts.
        return any(row and (not row.startswith("??") or supports(row[3:])) for row in status.split("\0"))

    async def tidy(self) -> None:
        """Remove the temporary file of an edit that a kill cut short."""
        latest = "id IN (SELECT id FROM changes ORDER BY id DESC LIMIT ?)"
        if records := await self.storage.listed(lambda db: journal.records(db, latest, _CHANGES_TIDIED)):
            async with self.storage.lock("edits"):
                for folder in {(self.storage.root(r.folder) / r.step.path).parent for r in records}:
                    await asyncio.to_thread(remove_temporaries, folder)

    @asynccontextmanager
    async def _settled(self, session_id: str) -> AsyncIterator[None]:
        """Keep other writers out, and first deal with what a kill or an earlier version left."""
        storage = self.storage
        if not storage.places.private.exists():
            yield
            return
        query = "SELECT DISTINCT folder FROM commands WHERE session = ? AND ended IS NULL"
        async with self._documents.writing, storage.lock("edits"):
            for (folder,) in await storage.listed(lambda db: db.execute(query, (session_id,)).fetchall()):
                await self.recorder.scan(storage.root(folder))
            await earlier_edits.adopt(self._edits, storage, session_id)
            await self._undo.recover(session_id)
            yield

    async def _records(self, session_id: str, turn: int | None, whole: bool) -> list[Record]:
        def select(db: sqlite3.Connection) -> list[Record]:
            if whole:
                return history.of_turns(db, session_id, 0, sys.maxsize).records
            for number in [turn] if turn is not None else history.live_turns(db, session_id):
                records = history.of_turns(db, session_id, number, number).records
                if chains(record.step for record in records):
                    return records
            return []

        return await self.storage.listed(select)

    async def _describe(self, records: list[Record]) -> list[FileChange]:
        described: list[FileChange] = []
        for folder in sorted({record.folder for record in records}):
            root, steps = self.storage.root(folder), [r.step for r in records if r.folder == folder]
            planner, found = await differences(root, steps, self.storage.objects, self._documents.open_files)
            described += await asyncio.to_thread(describe, root, planner, found, self._documents.bounds)
        turn = max((record.owner.turn for record in records), default=0)
        for change in described:
            change.message_id = turn
        return described

    async def _revert(self, records: list[Record], originals: list[Record]) -> None:
        works, owner = await self._undo.prepare(records), originals[-1].owner
        (work,) = works.values()
        if work.plan.conflicts:
            raise NightdeskError("Nothing was reverted: those lines were changed again since.")
        if work.plan.lost or work.plan.left:
            raise NightdeskError("Nothing was reverted: no copy is kept of huge files.")
        # Within one turn it is undone with that turn. Across several it is like the user's own edit.
        to = journal.OWN if len({record.owner for record in originals}) == 1 else journal.NOBODYS
        await self._undo.carry_out(
            owner, works, lambda db, action: history.reassign(db, owner.session_id, action, to)
        )
        await self._undo.tell({step.path: owner for step in work.steps}, work, "reverted")
