"""The journal and the objects of one project, with the locks that keep processes out of each other's way."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar

from ...core.database import Database, Work
from ...core.files import force_to_disk
from ...core.locks import exclusively
from ...core.places import Places
from . import journal
from .objects import Objects

T = TypeVar("T")
UNKNOWN_FOLDER = b""


class Storage:
    def __init__(self, places: Places) -> None:
        self.places = places
        self.database = Database(places, journal.NAME, journal.MIGRATIONS)
        self.objects = Objects(places.private / "snapshots.git")
        self.beats = places.private / "locks" / "commands"
        self.closing = threading.Event()
        self._locks = {"edits": asyncio.Lock(), "scans": asyncio.Lock()}

    def key(self, root: Path) -> bytes:
        """How the journal names a folder."""
        # The worktrees of a bare repository share no top.
        inside = root.is_relative_to(self.places.top) and self.places.store.parent == self.places.top
        return os.fsencode((root.relative_to(self.places.top) if inside else root).as_posix())

    def root(self, key: bytes) -> Path:
        return self.places.root if key == UNKNOWN_FOLDER else self.places.top / os.fsdecode(key)

    async def listed(self, work: Work[list[T]]) -> list[T]:
        """Read a list from the journal; an empty one while there is no journal."""
        return await self.database.read(work, [])

    def exists(self) -> bool:
        return self.database.path.exists()

    @asynccontextmanager
    async def lock(self, name: str) -> AsyncIterator[None]:
        """`edits` covers writing to the workspace and `scans` a scan. Who needs both takes `edits` first."""
        if not self.places.private.exists():
            self.places.create_private()
        async with self._locks[name], exclusively(self.places.private / "locks" / name):
            yield

    async def flush(self) -> None:
        """Force all that was recorded to disk: first the bytes, then the rows that name them."""
        paths, self.objects.unsynced = self.objects.unsynced, set()
        if paths:
            await asyncio.to_thread(lambda: force_to_disk(*(p for p in paths if p.is_file() or p.is_dir())))
            await self.database.force_to_disk()

    async def close(self) -> None:
        self.closing.set()
        async with self._locks["edits"], self._locks["scans"]:
            await self.database.close()
