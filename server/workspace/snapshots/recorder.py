"""Records what the edits and commands of one workspace change."""

import asyncio
import logging
import os
import sqlite3
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import takewhile
from pathlib import Path

from ...core.errors import NightdeskError
from ...core.ports import Buffer
from . import heartbeat, journal
from .entries import ABSENT, Entry, Step, look
from .heartbeat import Heartbeat
from .journal import Owner
from .merging import as_saved
from .storage import Storage
from .timeline import Timeline

log = logging.getLogger(__name__)


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)


class Recorder:
    def __init__(self, storage: Storage) -> None:
        self._storage, self._root = storage, storage.places.root
        self._folder = storage.key(self._root)
        self._timelines: dict[Path, Timeline] = {}
        self._made: set[int] = set()
        """The inodes of the git folders that commands have made."""

    @asynccontextmanager
    async def command(self, owner: Owner) -> AsyncIterator[list[Path]]:
        """What changes on disk inside this block is the turn's doing. Raises if no checkpoint can be made.

        Gives the git folders of the user's nested repositories, which no checkpoint could bring back.
        """
        if not self._storage.beats.exists():
            self._storage.places.create_private()
        beat = Heartbeat(self._storage.beats)
        begun = asyncio.ensure_future(self._advance(self._root, begin=(beat, owner)))
        before = None
        try:
            await asyncio.shield(begun)
            before = self._nested()
            yield [path for inode, path in before.items() if inode not in self._made]
        finally:
            ending = asyncio.ensure_future(self._end(beat, begun))
            if begun.done():  # A cancel does not wait for the first scan of a large folder.
                await asyncio.shield(ending)
            if before is not None:
                self._made = self._nested().keys() - (before.keys() - self._made)

    @asynccontextmanager
    async def edit(
        self, owner: Owner, name: str, after: bytes | str, buffer: Buffer | None = None
    ) -> AsyncIterator[None]:
        """Record the edit that this block makes: first, so that no kill leaves one that cannot be undone.

        An edit of a `buffer` is given as text. Call with the lock `edits`.
        """
        objects, path = self._storage.objects, self._root / name
        unsaved = buffer is not None and buffer.unsaved

        def record(db: sqlite3.Connection) -> dict[int, Step]:
            objects.create()
            disk = look(path, objects.add)
            saved = path.read_bytes() if buffer and disk.kind == "file" else b""
            data = as_saved(after, saved) if isinstance(after, str) else after
            new = Entry("file", disk.mode if disk.kind == "file" else 0o644, objects.add(data))
            if buffer and unsaved:
                steps = [Step(name, new._replace(id=objects.add(as_saved(buffer.text, saved))), new, disk)]
            else:
                steps = [*self._new_folders(name), Step(name, disk, new)]
            objects.unsynced |= {path, path.parent, *((self._root / step.path).parent for step in steps)}
            return dict(zip(journal.add(db, owner, self._folder, steps), steps, strict=True))

        def correct(db: sqlite3.Connection) -> None:
            """An editor may format as it saves, or not save at all, and the umask sets a new file's mode."""
            for id_, step in recorded.items():
                if (now := look(self._root / step.path, objects.add)) == step.before:
                    db.execute("UPDATE changes SET disk = before WHERE id = ?", (id_,))
                elif now.kind == step.after.kind:
                    db.execute("UPDATE changes SET after = ? WHERE id = ?", (str(now), id_))

        recorded = await self._storage.database.write(record)
        try:
            yield
        except Exception:
            rows = [(id_,) for id_ in recorded]
            await self._storage.database.write(
                lambda db: db.executemany("DELETE FROM changes WHERE id = ?", rows)
            )
            raise
        if not unsaved and (buffer is not None or any(step.before == ABSENT for step in recorded.values())):
            try:
                await self._storage.database.write(correct)
            except (NightdeskError, OSError) as error:
                log.warning("The record of an edit was not completed. %s", error)

    async def rename(self, owner: Owner, source: str, target: str) -> None:
        """Record a move, and make it. Call with the lock `edits`."""
        objects, old, new = self._storage.objects, self._root / source, self._root / target

        def record(db: sqlite3.Connection) -> list[int]:
            objects.create()
            entry = look(old, objects.add)
            objects.unsynced |= {old.parent, new.parent}
            steps = [Step(source, entry, ABSENT), *self._new_folders(target), Step(target, ABSENT, entry)]
            return journal.add(db, owner, self._folder, steps)

        await self._storage.database.write(record)  # If the move fails, undo finds it already taken back.
        await asyncio.to_thread(move, old, new)

    async def saved_by_user(self, name: str) -> None:
        """Keep a file that the user has just saved from being taken for the work of a running command."""

        def record(db: sqlite3.Connection) -> None:
            now = look(self._root / name, self._storage.objects.add)
            journal.add(db, Owner("", 0), self._folder, [Step(name, now, now)], journal.NOBODYS)

        if await self._storage.listed(lambda db: journal.running(db, self._folder)):
            await self._storage.database.write(record)

    async def scan(self, root: Path | None = None) -> None:
        """Bring a folder's saved scan up to date, which also closes the record of a killed command."""
        await asyncio.shield(self._advance(root or self._root))

    def _nested(self) -> dict[int, Path]:
        """By inode. An ignored folder is not searched, but may be a repository itself."""
        found = {}
        for folder in list(self._timelines[self._root].scanner.uncopied_folders - {".git"}):
            path = f"{self._root}/{folder.removesuffix('/.git')}/.git"
            with suppress(OSError):
                if stat.S_ISDIR((status := os.lstat(path)).st_mode) and os.path.realpath(path) == path:
                    found[status.st_ino] = Path(path)
        return found

    def _new_folders(self, name: str) -> list[Step]:
        missing = takewhile(lambda folder: not (self._root / folder).exists(), Path(name).parents)
        return [Step(folder.as_posix(), ABSENT, Entry("folder", 0o755)) for folder in missing]

    async def _advance(
        self, root: Path, *, begin: tuple[Heartbeat, Owner] | None = None, end: Heartbeat | None = None
    ) -> None:
        timeline = self._timelines.get(root) or self._timelines.setdefault(
            root, Timeline(self._storage, root)
        )
        try:
            async with self._storage.lock("scans"):
                await timeline.advance(begin=begin, end=end)
        except OSError as error:
            raise NightdeskError(f"No checkpoint of {root} could be made: {error}.") from error

    async def _end(self, beat: Heartbeat, begun: asyncio.Future[None]) -> None:
        """The command's result must still be told if this fails. The next scan then closes its record."""
        try:
            await begun
            await self._advance(self._root, end=beat)
        except NightdeskError as error:
            log.warning("%s", error)
            beat.stop()
        else:
            beat.stop()
            heartbeat.remove(self._storage.beats, beat.token)
