"""Runs ripgrep over what the user sees: the disk, with unsaved buffers laid over it, and no secrets."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from ...core import ripgrep
from ...core.errors import NightdeskError
from ...core.places import STORE_NAME
from ..caller import Caller
from .documents import missing
from .files import Files

T = TypeVar("T")


class SearchScope:
    """A file or folder that may be searched. Names are as the model should write them."""

    def __init__(self, files: Files, path: Path, buffers: dict[str, str]) -> None:
        self._files, self.path, self.buffers = files, path, buffers
        root = files.places.root
        self._folder = root if path.is_relative_to(root) else path if path.is_dir() else path.parent
        self._prefix = "" if self._folder == root else f"{self._folder.as_posix().rstrip('/')}/"
        self.target = path.relative_to(self._folder).as_posix()

    @classmethod
    async def open(cls, files: Files, given: str, call: Caller) -> "SearchScope":
        bounds, given = files.bounds, given or "."
        if bounds.is_reserved(path := bounds.resolve(given)):
            raise NightdeskError(f"Searches pass over .git and {STORE_NAME}.")
        if bounds.is_secret(path) and not path.is_dir():
            raise NightdeskError(f"Searches pass over secrets files. read_file asks the user for {given}.")
        path = await bounds.readable(given, call)
        buffers = {
            bounds.name(unsaved): buffer.text
            for unsaved in await files.documents.open_files.unsaved()
            if unsaved.is_relative_to(path)
            and unsaved.is_relative_to(bounds.root)
            and path.is_relative_to(bounds.root)
            and (buffer := await files.documents.open_files.buffer(unsaved))
        }
        if not (buffers or path.is_dir() or path.is_file()):
            if path.exists():
                raise NightdeskError(f"{given} is a pipe, socket or device, not a file.")
            raise missing(path, bounds.name(path))
        return cls(files, path, buffers)

    async def paths(self, options: Sequence[str], limit: int) -> list[str]:
        return [self._prefix + name for name in await self._run(ripgrep.paths, options, limit)]

    async def hits(self, options: Sequence[str], limit: int) -> list[ripgrep.Hit]:
        found = await self._run(ripgrep.hits, [*options, "--max-filesize=100M"], limit)
        return [hit._replace(path=self._prefix + hit.path) for hit in found] if self._prefix else found

    async def _run(
        self, run: Callable[..., Awaitable[list[T]]], options: Sequence[str], limit: int
    ) -> list[T]:
        options = [*ripgrep.ignore_options(self._files.places), *options]
        is_secret = self._files.bounds.secret_test(self._folder)
        found: list[T] = []
        if self.buffers:
            # A mirror, so that patterns and globs mean for a buffer exactly what they mean on disk.
            with TemporaryDirectory(prefix="nightdesk-") as mirror:
                await asyncio.to_thread(self._mirror, Path(mirror), is_secret)
                found += await run(Path(mirror), [*options, "--no-ignore"], target=self.target, limit=limit)
        if len(found) < limit:
            found += await run(
                self._folder,
                options,
                target=self.target,
                limit=limit - len(found),
                keep=lambda name: name not in self.buffers and not is_secret(name),
            )
        return found

    def _mirror(self, mirror: Path, is_secret: Callable[[str], bool]) -> None:
        for name, text in self.buffers.items():
            if not is_secret(name):
                (mirror / name).parent.mkdir(parents=True, exist_ok=True)
                (mirror / name).write_bytes(text.encode(errors="replace"))
