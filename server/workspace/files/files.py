"""One workspace's files, as the tools use them."""

import asyncio
import os
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

from ...core.diffs import merge, unified
from ...core.errors import NightdeskError, RejectedError
from ...core.events import ChangedFile
from ...core.ports import Approval, Diagnostic, LanguageServices
from ...core.text import encodable, one_line
from ..caller import Caller
from ..snapshots import upkeep
from ..snapshots.journal import Owner
from ..snapshots.recorder import move
from .checkpoints import Checkpoints
from .database import EditDatabase, best_effort
from .documents import MAX_BYTES, Document, Documents, PlannedEdit, offload
from .observer import EditObserver
from .seen import Seen

_PROBLEMS_SHOWN = 10


class Files:
    """Without a database, as for a scratch copy, nothing is kept on disk and nothing can be undone."""

    def __init__(
        self,
        documents: Documents,
        services: LanguageServices,
        database: EditDatabase | None = None,
        observer: EditObserver | None = None,
    ) -> None:
        self.documents, self.places, self.bounds = documents, documents.places, documents.bounds
        self.seen = Seen(self.bounds)
        self._services, self._writing = services, documents.writing
        self._records = database or EditDatabase(None)
        self._observer = observer or EditObserver()
        self._recorded, self._tidied = database is not None, False

    @cached_property
    def checkpoints(self) -> Checkpoints:
        return Checkpoints(self.documents, self._records, self._observer)

    async def change(self, read: Document, after: str, call: Caller) -> list[str]:
        """Get a yes, then turn the text of `read` into `after`. Gives what else the model should hear."""
        if len(after) > MAX_BYTES:
            raise NightdeskError(f"{read.name} would be larger than the limit of {MAX_BYTES:,} bytes.")
        self.documents.check_writable(read)
        await self._approve(read, after, call)
        known = await self._diagnostics(read.path, settle=False)
        # A cancel must not come between the record and the write.
        written = await asyncio.shield(self._write(read, after, call))
        self.seen.edited(call, read, after)
        notes = []
        if written.unsaved:
            notes.append("The file has unsaved changes in the editor, so this edit is not on disk yet.")
        elif written.hard_linked and not written.buffer:
            notes.append("Other hard links to this file keep the old text.")
        return notes + _new_errors(known, await self._diagnostics(read.path, settle=True))

    async def _diagnostics(self, path: Path, *, settle: bool) -> list[Diagnostic]:
        """An editor that lends its language servers is asked once, after all the edits of a reply."""
        services = self._services
        return [] if services.has_language_servers else await services.diagnostics(path, settle=settle)

    async def write_together(
        self, plans: list[PlannedEdit], call: Caller, moved: tuple[Document, Document] | None = None
    ) -> None:
        """Write every plan or none, asking nobody. `moved` is a file to rename first, and its new place."""
        await asyncio.shield(self._write_together(plans, call, moved))
        for plan in plans:
            self.seen.edited(call, plan.document, plan.after)

    async def end_turn(self, session_id: str, turn: int) -> list[ChangedFile]:
        """Force the turn's edits and checkpoints to disk, and sum up what it changed."""
        return await self.checkpoints.end_turn(session_id, turn) if self._recorded else []

    async def has_changed(self, session_id: str) -> bool:
        """Whether an edit or a command of the session has changed a file."""
        return self._recorded and await self.checkpoints.has_changed(session_id)

    async def saved_by_user(self, path: Path) -> None:
        """Keep a file that the user saved in the editor from being taken for a running command's work."""
        if self._recorded and not self._writing.locked() and path.is_relative_to(self.bounds.root):
            with best_effort():
                await self.checkpoints.recorder.saved_by_user(self.bounds.name(path))

    async def check_checkpoints(self) -> str:
        """One sentence on the state of the checkpoints. Raises if some are damaged."""
        return await upkeep.check(self.checkpoints.storage)

    async def tidy(self) -> None:
        """Once in a process: remove the temporary file of an edit that a kill cut short."""
        if self._recorded and not self._tidied:
            self._tidied = True
            with best_effort():
                await self.checkpoints.tidy()

    @asynccontextmanager
    async def watching_command(self, call: Caller) -> AsyncIterator[list[Path]]:
        """What changes on disk inside this block is the command's doing. Gives nested git folders."""
        async with self._writing:
            await self._observer.look()
        self._observer.commands_running += 1
        try:
            if not self._recorded:
                yield []
                return
            async with self.checkpoints.recorder.command(Owner(call.session_id, call.turn)) as nested:
                yield nested
        finally:
            await asyncio.shield(self._command_ended())

    def watch_background(self, end: asyncio.Future[Any]) -> None:
        """Until then, a change on disk that the editor does not show may be that command's doing."""
        self._observer.background.append(end)

    async def forget(self, session_id: str) -> None:
        """Delete a session's checkpoints and feedback."""
        async with self._writing:
            await self._records.forget(session_id)
            if self._recorded:
                await upkeep.forget(self.checkpoints.storage, self.checkpoints.recorder, session_id)

    async def close(self) -> None:
        async with self._writing:
            await self._records.close()
            if "checkpoints" in vars(self):
                await self.checkpoints.storage.close()

    @asynccontextmanager
    async def _sole_writer(self) -> AsyncIterator[None]:
        """Other servers are kept out too, or one's write could fall between another's read and write."""
        async with self._writing, self.checkpoints.storage.lock("edits") if self._recorded else nullcontext():
            yield

    async def _command_ended(self) -> None:
        try:
            async with self._writing:
                with best_effort():
                    await self._observer.look()
        finally:
            self._observer.commands_running -= 1

    async def _approve(self, read: Document, after: str, call: Caller) -> None:
        before = read.text or ""
        diff = encodable(await offload(len(before) + len(after), lambda: unified(before, after, read.name)))
        request = Approval(
            kind="edit",
            subject=encodable(str(read.path)),
            title=f"{'Create' if read.text is None else 'Edit'} {one_line(read.name, 300)}?",
            detail=diff,
            before=encodable(before),
            after=encodable(after),
        )
        try:
            await call.approve(request)
        except RejectedError as error:
            if error.by_user:
                with best_effort():
                    await self._observer.rejected(call, read.name, diff, error.reason)
            raise

    async def _write(self, read: Document, after: str, call: Caller) -> Document:
        """The user may have typed while deciding, so the change is merged into the text of this moment."""
        async with self._sole_writer():
            now = await self.documents.load(self.bounds.writable(str(read.path)))
            text: str | None = after
            if now.path != read.path or now.text != read.text:
                comparable = now.path == read.path and read.text is not None and now.text is not None
                text = (
                    await asyncio.to_thread(merge, read.text or "", now.text or "", after)
                    if comparable
                    else None
                )
            if text is None:
                raise NightdeskError(f"Not changed: {read.name} was changed meanwhile. Read it again.")
            if now.text is None:
                now = now._replace(bom=read.bom)
            await self._store(now, text, call)
            return now

    async def _write_together(
        self, plans: list[PlannedEdit], call: Caller, moved: tuple[Document, Document] | None
    ) -> None:
        async with self._sole_writer(), AsyncExitStack() as rollback:
            for plan in plans:
                read = moved[0] if moved and plan.document.path == moved[1].path else plan.document
                now = await self.documents.load(self.bounds.writable(str(read.path)))
                self.documents.check_writable(now)
                if now.text != read.text:
                    raise NightdeskError(f"Nothing was changed: {read.name} was changed meanwhile.")
            if moved:
                source, target = moved
                if await asyncio.to_thread(os.path.lexists, self.bounds.writable(str(target.path))):
                    raise NightdeskError(f"Nothing was changed: {target.name} exists.")
                if (await self.documents.load(self.bounds.writable(str(source.path)))).unsaved:
                    raise NightdeskError(f"Nothing was changed: {source.name} has unsaved changes.")
                await self._rename(source, target, call)
                rollback.push_async_callback(self._rename, target, source, call)
            for plan in plans:
                now = await self.documents.load(plan.document.path)
                await self._store(now, plan.after, call)
                rollback.push_async_callback(self._put_back, now, call)
            rollback.pop_all()

    async def _put_back(self, earlier: Document, call: Caller) -> None:
        if earlier.text is None:
            earlier.path.unlink(missing_ok=True)
        else:
            await self._store(await self.documents.load(earlier.path), earlier.text, call)

    async def _rename(self, source: Document, target: Document, call: Caller) -> None:
        if self._recorded:
            await self.checkpoints.recorder.rename(
                Owner(call.session_id, call.turn), source.name, target.name
            )
        else:
            await asyncio.to_thread(move, source.path, target.path)

    async def _store(self, now: Document, text: str, call: Caller) -> None:
        owner, after = Owner(call.session_id, call.turn), text if now.buffer else now.encode(text)
        async with (
            self.checkpoints.recorder.edit(owner, now.name, after, now.buffer)
            if self._recorded
            else nullcontext()
        ):
            await self.documents.store(now, text)
        with best_effort():
            await self._observer.wrote(call, now, text)


def _new_errors(before: list[Diagnostic], after: list[Diagnostic]) -> list[str]:
    """Compared by message, since an edit moves the lines of the old ones."""
    known = Counter(problem.message for problem in before)
    lines = []
    for problem in after:
        known[problem.message] -= 1
        if problem.severity == "error" and known[problem.message] < 0:
            lines.append(f"line {problem.line}: {one_line(problem.message, 300)}")
    return ["The editor reports new errors:", *lines[:_PROBLEMS_SHOWN]] if lines else []
