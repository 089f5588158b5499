"""The client's unsaved files. ACP does not say which are open, so its text is compared with the disk."""

import asyncio
from pathlib import Path

import acp
from acp import RequestError, schema

from ...app.buffers import compare
from ...core.ports import Buffer, Frontend
from ...workspace.files.documents import MAX_BYTES

_NO_ANSWER = (RequestError, ConnectionError, ValueError)


class ClientFiles(Frontend):
    def __init__(self, client: acp.Client, abilities: schema.FileSystemCapabilities) -> None:
        self.client, self._abilities = client, abilities
        self.id = ""
        """The session's."""
        self._saved: dict[Path, str] = {}
        """The client's last text that stood for the disk. It may still give that after we have written."""

    async def buffer(self, path: Path) -> Buffer | None:
        """None for a clean file, which is then edited on disk with its own encoding and line endings."""
        if (text := await self._read(path)) is None:
            return None
        buffer = await asyncio.to_thread(compare, path, text, self._saved.get(path))
        if buffer and buffer.unsaved:
            return buffer
        self._saved[path] = text
        return None

    async def edit(self, path: Path, before: str, after: str, *, save: bool) -> bool:
        if not self._abilities.write_text_file or await self._read(path) != before:
            return False
        try:
            await self.client.write_text_file(self.id, str(path), after)
        except _NO_ANSWER:
            return False
        return True

    async def _read(self, path: Path) -> str | None:
        """A missing file is not asked for, since some clients answer with an empty text."""
        if not (self._abilities.read_text_file and await asyncio.to_thread(_is_ordinary, path)):
            return None
        try:
            return (await self.client.read_text_file(self.id, str(path))).content.removeprefix("\ufeff")
        except _NO_ANSWER:
            return None


def _is_ordinary(path: Path) -> bool:
    return path.is_file() and path.stat().st_size <= MAX_BYTES
