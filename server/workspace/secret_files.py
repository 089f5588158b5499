"""Keeps the masker told of the workspace's secrets files, ignored ones included."""

import asyncio
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from ..core import ripgrep
from ..core.errors import NightdeskError
from ..core.places import Places
from ..guard.secrets.files import is_secret_file
from ..guard.secrets.masker import Masker

_FRESH_SECONDS, _SEARCH_SECONDS, _MOST_FILES = 60, 2, 100
_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__", "vendor", "target", ".cache")
_OPTIONS = (
    *("--files", "--no-ignore", "--max-depth=8", "--max-filesize=1M", "--type-not=py", "--type-not=ts"),
    *(f"--glob=!{folder}/" for folder in _NOT_SEARCHED),
)


class SecretFiles:
    def __init__(self, places: Places) -> None:
        self.masker = Masker(places.home / "mask.key")
        self._root = places.root
        self._deeper: list[Path] = []
        self._named: dict[Path, None] = {}
        self._search: asyncio.Task[None] | None = None
        self._searched = 0.0

    async def start(self) -> None:
        """Begin to search the folders, unless that was done a moment ago."""
        if not self._search or (self._search.done() and time.monotonic() > self._searched + _FRESH_SECONDS):
            self._search = asyncio.create_task(self._find())

    async def refresh(self) -> None:
        """Look at the top folder now, where such files mostly appear. Only the first search is waited for."""
        await self.start()
        if self._search and not self._searched:
            await asyncio.shield(self._search)
        with suppress(OSError):
            top = [self._root / name for name in os.listdir(self._root) if is_secret_file(name)]
            self.masker.watch([*dict.fromkeys([*top, *reversed(self._named), *self._deeper])][:_MOST_FILES])

    async def look_at(self, line: str) -> None:
        """Take in the secrets files that a command names, which may be new or out of the search's reach."""
        words = dict.fromkeys(re.findall(r"[^\s\0'\"<>|;&()=]{1,250}", line))
        names = [word for word in words if is_secret_file(word)][:_MOST_FILES]
        folders = ["", *re.findall(r"\bcd +['\"]?([^\s\0'\";&|]{1,250})", line)[:5]]
        paths = (self._root / folder / name for folder in folders for name in names)
        if new := [path for path in filter(os.path.isfile, paths) if path not in self._named]:
            self._named |= dict.fromkeys(new)
            await self.refresh()
            self.masker.mask("")  # Reads them now, since the command may change them.

    async def close(self) -> None:
        if self._search:
            self._search.cancel()
            await asyncio.wait([self._search])

    async def _find(self) -> None:
        with suppress(NightdeskError, OSError, TimeoutError):
            async with asyncio.timeout(_SEARCH_SECONDS):
                names = await ripgrep.paths(self._root, _OPTIONS, limit=200_000)
            found = await asyncio.to_thread(sorted, filter(is_secret_file, names), key=len)
            self._deeper = [self._root / name for name in found]
        self._searched = time.monotonic()
