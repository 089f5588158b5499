"""One workspace's files, as the tools use them."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import Any

from ...core.diffs import merge, unified
from ...core.errors import NightdeskError, RejectedError
from ...core.files import remove_temporaries
from ...core.locks import exclusively
from ...core.ports import Approval, Diagnostic, LanguageServices
from ...core.text import encodable, one_line
from ..caller import Caller
from .command_changes import CommandLog
from .database import EditDatabase, best_effort, unpack
from .documents import MAX_BYTES, Document, Documents, offload
from .observer import EditObserver
from .seen import Seen
from .undo import UndoLog, Undone

_PROBLEMS_SHOWN = 10
_EDITS_TIDIED = 20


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
        self._commands = CommandLog(self._records, self.places)
        self._undo = UndoLog(self._records, documents, self._commands, self._observer)
        self._recorded, self._tidied = database is not None, False

    async def change(self, read: Document, after: str, call: Caller) -> list[str]:
        """Get a yes, then turn the text of `read` into `after`. Gives what else the model should hear."""
        if len(after) > MAX_BYTES:
            raise NightdeskError(f"{read.name} would be larger than the limit of {MAX_BYTES:,} bytes.")
        self.documents.check_writable(read)
        await self._approve(read, after, call)
        known = await self._services.diagnostics(read.path)
        # A cancel must not come between the record and the write.
        written = await asyncio.shield(self._write(read, after, call))
        self.seen.edited(call, read, after)
        notes = []
        if written.unsaved:
            notes.append("The file has unsaved changes in the editor, so this edit is not on disk yet.")
        elif written.hard_linked and not written.buffer:
            notes.append("Other hard links to this file keep the old text.")
        return notes + _new_errors(known, await self._services.diagnostics(read.path, settle=True))

    async def undo(self, session_id: str) -> Undone:
        """Take back the edits of the latest turn that is not undone yet."""
        async with self._sole_writer():
            return await self._undo.undo(session_id)

    async def tidy(self) -> None:
        """Once in a process: remove the temporary file of an edit that a kill cut short."""
        if self._tidied:
            return
        self._tidied = True
        with best_effort():
            rows = await self._records.rows("SELECT path FROM edits ORDER BY id DESC LIMIT ?", _EDITS_TIDIED)
            for folder in {(self.bounds.root / unpack(path)).parent for (path,) in rows}:
                async with self._sole_writer():
                    await asyncio.to_thread(remove_temporaries, folder)

    @asynccontextmanager
    async def watching_command(self, call: Caller) -> AsyncIterator[None]:
        """What changes on disk inside this block is the command's doing, not the user's."""
        async with self._writing:
            await self._observer.look()
        self._observer.commands_running += 1
        try:
            async with self._commands.running(call):
                yield
        finally:
            await asyncio.shield(self._command_ended())

    def watch_background(self, end: asyncio.Future[Any]) -> None:
        """Until then, a change on disk that the editor does not show may be that command's doing."""
        self._observer.background.append(end)

    async def forget(self, session_id: str) -> None:
        """Delete a session's undo copies and feedback."""
        async with self._writing:
            await self._records.forget(session_id)

    async def close(self) -> None:
        async with self._writing:
            await self._records.close()

    @asynccontextmanager
    async def _sole_writer(self) -> AsyncIterator[None]:
        """Other servers are kept out too, or one's write could fall between another's read and write."""
        private = self.places.private
        shared = self._recorded and private.exists()
        async with self._writing, exclusively(private / "locks" / "edits") if shared else nullcontext():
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
            async with self._undo.recording(call, now, text):
                await self.documents.store(now, text)
            with best_effort():
                await self._observer.wrote(call, now, text)
            return now


def _new_errors(before: list[Diagnostic], after: list[Diagnostic]) -> list[str]:
    """Compared by message, since an edit moves the lines of the old ones."""
    known = Counter(problem.message for problem in before)
    lines = []
    for problem in after:
        known[problem.message] -= 1
        if problem.severity == "error" and known[problem.message] < 0:
            lines.append(f"line {problem.line}: {one_line(problem.message, 300)}")
    return ["The editor reports new errors:", *lines[:_PROBLEMS_SHOWN]] if lines else []
