"""Undo and redo: all of a turn's changes or, unless the user chooses otherwise, none."""

import asyncio
import sqlite3
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ...core.errors import NightdeskError
from ...core.files import remove_temporaries
from ..snapshots import history, journal
from ..snapshots.history import SelectedRecords
from ..snapshots.journal import Owner, Record
from ..snapshots.storage import Storage
from ..snapshots.uncopied import changed_during, note_moved_in
from .database import best_effort
from .documents import Document, Documents
from .observer import EditObserver
from .restoring import Restoration, text_of
from .undo_report import UndoChoice, Undone, report

_FILES_TOLD = 50
Finish = Callable[[sqlite3.Connection, int], None]


class UndoLog:
    """Call its methods with the lock `edits`."""

    def __init__(self, storage: Storage, documents: Documents, observer: EditObserver) -> None:
        self._storage, self._documents, self._observer = storage, documents, observer

    async def undo(self, session_id: str, choice: UndoChoice, since: int | None = None) -> Undone:
        """Take back the latest turn that changed something, or all turns from the message `since` on."""
        read = self._storage.database.read
        turns = await self._storage.listed(partial(history.live_turns, session_id=session_id))
        for first, last in [(turn, turn) for turn in turns] if since is None else [(since, sys.maxsize)]:
            chosen = await read(
                partial(history.of_turns, session_id=session_id, first=first, last=last), None
            )
            if chosen and (undone := await self._take_back(session_id, chosen, choice)):
                return undone
        return Undone([], [], [], [], "There is nothing to undo.")

    async def redo(self, session_id: str, choice: UndoChoice) -> Undone:
        chosen = await self._storage.database.read(lambda db: history.of_last_undo(db, session_id), None)
        if not chosen or not chosen.records:
            return Undone([], [], [], [], "There is nothing to redo.")
        redone = await self._take_back(session_id, chosen, choice)
        return redone or Undone([], [], [], [], "The files already are as the turn left them.")

    async def recover(self, session_id: str) -> None:
        """Put back what an undo or a redo had done when it was stopped, so that it happened not at all."""
        if records := await self._storage.listed(lambda db: history.interrupted(db, session_id)):
            for work in (await self.prepare(records, interrupted=True)).values():
                await work.apply()
                for folder in {(work.root / record.step.path).parent for record in records}:
                    await asyncio.to_thread(remove_temporaries, folder)
            await self._storage.database.write(lambda db: history.drop_interrupted(db, session_id))

    async def prepare(self, records: list[Record], *, interrupted: bool = False) -> dict[bytes, Restoration]:
        self._storage.objects.create()
        works = {folder: self._restoration(folder) for folder in {record.folder for record in records}}
        for folder, work in works.items():
            await work.prepare([r.step for r in records if r.folder == folder], interrupted=interrupted)
        return works

    async def carry_out(self, owner: Owner, works: dict[bytes, Restoration], finish: Finish) -> None:
        """Record the changes, make them, and then let `finish` say what they were."""

        def begin(db: sqlite3.Connection) -> int:
            action = history.begin(db, owner.session_id)
            for folder, work in works.items():
                journal.add(db, owner, folder, work.steps, action)
            return action

        await self._observer.look()
        action = await self._storage.database.write(begin)
        await self._storage.flush()
        try:
            for work in works.values():
                await work.apply()
        except (NightdeskError, OSError) as error:
            with suppress(NightdeskError, OSError):  # If this fails too, the next undo begins with it.
                await self.recover(owner.session_id)
            raise NightdeskError(f"The files could not be restored: {str(error).rstrip('.')}.") from error
        await self._storage.database.write(lambda db: finish(db, action))
        await self._storage.flush()

    async def tell(self, owners: dict[str, Owner], work: Restoration, how: str) -> None:
        """Let the learning loop know what the user `undid`, `reverted` or `redid`."""
        steps = [step for step in work.steps if "file" in (step.before.kind, step.after.kind)][:_FILES_TOLD]
        await asyncio.to_thread(work.planner.load, [entry for step in steps for entry in step[1:3] if entry])
        for step in steps:
            path, old, new, _ = work.buffers[step.path].step if step.path in work.buffers else step
            before, after = (text_of(work.planner, entry) for entry in (old, new))
            name = self._documents.bounds.name(work.root / path)
            found = Document(work.root / path, name, before.text if before and old.stored else None)
            with best_effort():
                await self._observer.undone(
                    *owners[path], found, after.text if after and new.stored else None, how
                )

    async def _take_back(self, session_id: str, chosen: SelectedRecords, choice: UndoChoice) -> Undone | None:
        """None if there is nothing in it to take back."""
        works = await self.prepare(chosen.records)
        await self._name_ignored_changes(session_id, chosen, works)
        undone = report([*works.values()], self._documents.bounds, choice, "redo" if chosen.undo else "undo")
        if undone and not undone.done:
            return undone
        if not undone and not chosen.undo:
            return None
        stay = {(folder, path) for folder, work in works.items() for path in work.plan.conflicts}
        settled = [r for r in chosen.records if choice.skip or (r.folder, r.step.path) not in stay]
        finish = history.finish_redo if chosen.undo else history.finish_undo
        await self.carry_out(
            Owner(session_id, max((r.owner.turn for r in chosen.records), default=chosen.turns[0])),
            works,
            lambda db, action: finish(db, session_id, action, chosen._replace(records=settled)),
        )
        for folder, work in works.items():
            owners = {r.step.path: r.owner for r in chosen.records if r.folder == folder}
            owners |= {s.path: chosen.records[-1].owner for s in work.steps if s.path not in owners}
            await self.tell(owners, work, "redid" if chosen.undo else "undid")
        return undone

    async def _name_ignored_changes(
        self, session_id: str, chosen: SelectedRecords, works: dict[bytes, Restoration]
    ) -> None:
        read = self._storage.database.read
        spans = await read(lambda db: history.command_spans(db, session_id, chosen), None) or {}
        for folder, times in spans.items():
            plan = works.setdefault(folder, self._restoration(folder)).plan
            ignored = await self._storage.listed(partial(history.ignored_folders, folder=folder))
            old = [path for path in ignored if path not in plan.left]
            plan.lost |= await asyncio.to_thread(changed_during, plan.root, old, times)
            last = await read(lambda db: history.last_change_before_commands(db, session_id, chosen), 0)
            written = {record.step.after.id for record in chosen.records if record.id <= last}
            await asyncio.to_thread(note_moved_in, plan, min(times)[0], written)

    def _restoration(self, folder: bytes) -> Restoration:
        return Restoration(self._storage.root(folder), self._storage.objects, self._documents.open_files)
