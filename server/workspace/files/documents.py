"""A file's text, wherever the truth is: in the editor's buffer, or on disk."""

import asyncio
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from ...core.decoding import SNIFFED_BYTES, Encoding, decode
from ...core.errors import NightdeskError
from ...core.files import write_atomically
from ...core.places import Places
from ...core.ports import Buffer, OpenFiles
from ...core.stamps import status_of
from ...guard.secrets.masker import Masker
from .bounds import Bounds

MAX_BYTES = 10_000_000
_SMALL_CHARACTERS = 30_000
T = TypeVar("T")


class TooLargeError(NightdeskError):
    pass


class Document(NamedTuple):
    path: Path
    name: str
    text: str | None
    """None if there is no such file. Has no BOM, and bytes that fit no encoding are lone surrogates."""
    bom: str = ""
    status: os.stat_result | None = None
    buffer: Buffer | None = None
    codec: str = "utf-8"

    @property
    def unsaved(self) -> bool:
        return self.buffer is not None and self.buffer.unsaved

    @property
    def hard_linked(self) -> bool:
        return self.status is not None and self.status.st_nlink > 1

    def existing_text(self) -> str:
        if self.text is None:
            raise missing(self.path, self.name)
        return self.text

    def encode(self, text: str) -> bytes:
        """Gives the bytes that stand for `text` in this file: in its own encoding, with its BOM."""
        try:
            return Encoding(self.codec, self.bom).encode(text)
        except UnicodeEncodeError as error:
            raise NightdeskError(
                f"Not changed: {self.name} is read as {self.codec}, which has no "
                f"{error.object[error.start]!r}. Use an escape, or ask the user to save the file as UTF-8."
            ) from error


class PlannedEdit(NamedTuple):
    """An edit that has passed every check, and is not yet approved or written."""

    document: Document
    """With the text that the edit starts from."""
    after: str
    summary: str
    line: int = 0


class Documents:
    def __init__(self, places: Places, open_files: OpenFiles, masker: Masker | None = None) -> None:
        self.places, self.bounds, self.open_files = places, Bounds(places, masker), open_files
        self.masker = self.bounds.masker
        self.writing = asyncio.Lock()
        """Held while files are changed or compared, and never while the user is being asked."""

    async def load(self, path: Path) -> Document:
        name = self.bounds.name(path)
        if buffer := await self.open_files.buffer(path):
            return Document(path, name, buffer.text, status=status_of(path), buffer=buffer)
        return await load_saved(path, name)

    def check_writable(self, document: Document) -> None:
        """Replacing a file would work without its write permission, so that is checked here."""
        if document.status and not (document.status.st_mode & 0o222 and os.access(document.path, os.W_OK)):
            raise NightdeskError(f"{document.name} is read-only.")

    async def store(self, document: Document, text: str) -> None:
        self.check_writable(document)
        if document.buffer is None:
            await asyncio.to_thread(_write, document, text)
        elif not await self.open_files.edit(
            document.path, document.buffer.text, text, save=not document.unsaved
        ):
            raise NightdeskError(
                f"Not changed: the editor did not take the edit of {document.name}, "
                "probably because the user is typing in it. Read it again."
            )


async def load_saved(path: Path, name: str) -> Document:
    """Reads the file on disk, whatever an editor holds."""
    status = status_of(path)
    return await offload(status.st_size if status else 0, lambda: _read(path, name))


async def offload(size: int, work: Callable[[], T]) -> T:
    """Work on a text in a thread, unless it is so small that the hop would cost more than the work."""
    return work() if size <= _SMALL_CHARACTERS else await asyncio.to_thread(work)


def missing(path: Path, name: str) -> NightdeskError:
    similar: list[str] = []
    with suppress(OSError), os.scandir(path.parent) as entries:
        similar = get_close_matches(path.name, [entry.name for entry in islice(entries, 500)], cutoff=0.75)
    hint = f" Similar names in its folder: {', '.join(similar)}." if similar else ""
    return NightdeskError(f"{name} does not exist.{hint}")


def _read(path: Path, name: str) -> Document:
    try:
        status = path.stat()
    except FileNotFoundError:
        return Document(path, name, None)
    except OSError as error:
        raise NightdeskError(f"{name} cannot be opened: {error.strerror}.") from error
    if stat.S_ISDIR(status.st_mode):
        raise NightdeskError(f"{name} is a folder. To list it, call search with no pattern.")
    if not stat.S_ISREG(status.st_mode):
        raise NightdeskError(f"{name} is a pipe, socket or device, not a file.")
    with path.open("rb") as file:
        if status.st_size > MAX_BYTES:
            decode(file.read(SNIFFED_BYTES), name)  # That it is binary is the better reason.
            raise TooLargeError(
                f"{name} has {status.st_size:,} bytes, and the limit for this is {MAX_BYTES:,}."
            )
        text, encoding = decode(file.read(), name)
    return Document(path, name, text, encoding.bom, status, codec=encoding.name)


def _write(document: Document, text: str) -> None:
    """By replacement, so a kill tears nothing and no hard link leads the write outside."""
    data = document.encode(text)
    if document.status is None:
        document.path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(document.path, data)
    if document.status and hasattr(os, "chown"):
        with suppress(OSError):
            owner, new = (document.status.st_uid, document.status.st_gid), document.path.stat()
            if owner != (new.st_uid, new.st_gid):
                os.chown(document.path, *owner)
