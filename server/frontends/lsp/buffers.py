"""The editor's open files. LSP does not say which hold unsaved work, so we compare with the disk."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from pygls.uris import to_fs_path

from ...app.buffers import compare
from ...core.ports import Buffer

_SETTLE_SECONDS = 0.2


@dataclass
class OpenDocument:
    uri: str
    path: Path
    text: str
    version: int
    saved: str | None = None
    """The last text known to stand for the file on disk."""
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    timer: asyncio.TimerHandle | None = None


class Buffers:
    def __init__(self) -> None:
        self._by_uri: dict[str, OpenDocument] = {}

    def open(self, uri: str, text: str, version: int) -> None:
        if path := path_of(uri):
            document = self._by_uri[uri] = OpenDocument(uri, path.resolve(), text, version)
            self._compare_in(0, document)

    def change(self, uri: str, text: str, version: int) -> None:
        if document := self._by_uri.get(uri):
            document.text, document.version = text, version
            document.changed.set()
            # A reload looks like typing, and can be told apart only while the disk still matches.
            self._compare_in(_SETTLE_SECONDS, document)

    def save(self, uri: str) -> None:
        if document := self._by_uri.get(uri):
            document.saved = document.text

    def close(self, uri: str) -> None:
        self._by_uri.pop(uri, None)

    def by_uri(self, uri: str) -> OpenDocument | None:
        return self._by_uri.get(uri)

    def by_path(self, path: Path) -> OpenDocument | None:
        return next((document for document in self._by_uri.values() if document.path == path), None)

    async def buffer(self, path: Path) -> Buffer | None:
        document = self.by_path(path)
        return await asyncio.to_thread(_compare, document) if document else None

    async def unsaved(self) -> list[Path]:
        suspects = [document.path for document in self._by_uri.values() if document.text != document.saved]
        return [path for path in suspects if (buffer := await self.buffer(path)) and buffer.unsaved]

    def _compare_in(self, seconds: float, document: OpenDocument) -> None:
        loop = asyncio.get_running_loop()
        if document.timer:
            document.timer.cancel()
        document.timer = loop.call_later(seconds, loop.run_in_executor, None, _compare, document)


def path_of(uri: str) -> Path | None:
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(path) if path else None


def _compare(document: OpenDocument) -> Buffer | None:
    text = document.text
    buffer = compare(document.path, text, document.saved)
    if not (buffer and buffer.unsaved):
        document.saved = text
    return buffer


def is_page(uri: str) -> bool:
    """Whether it is a skill or a memory file."""
    return uri.rpartition("/")[2].lower() in ("skill.md", "memory.md", "user.md")
