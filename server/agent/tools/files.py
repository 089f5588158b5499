"""The `read_file` tool, for text and images."""

import asyncio
from base64 import b64encode
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ...core.errors import NightdeskError
from ...core.events import FileLocation
from ...core.lines import split_lines
from ...core.messages import Image
from ...core.text import counted
from ...workspace.files import Files
from ...workspace.files.documents import TooLargeError, offload
from ...workspace.files.paging import masked, page, read_large
from ..tool import Call, Tool, ToolResult
from .editing import editing_tools

_PAGE_LINES = 2_000
_FOOTER_CHARACTERS = 100
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_IMAGE_STARTS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
_IMAGE_BYTES = 20_000_000


class ReadArguments(Struct):
    path: str
    offset: Annotated[int, Meta(description="First line, from 1")] = 0
    limit: Annotated[int, Meta(description="Lines")] = 0


def file_tools(files: Files) -> list[Tool[Any]]:
    read = Tool(
        "read_file",
        "Read a text file or image, with unsaved changes. Each line comes after its number and a tab.",
        ReadArguments,
        partial(_read, files),
        kind="read",
        label="Read",
        locations=lambda given: (FileLocation(given.path, given.offset),),
        title=("path",),
    )
    return [read, *editing_tools(files)]


async def read_file(files: Files, arguments: ReadArguments, call: Call) -> str:
    """Gives a numbered page of a text file, and records that it was shown."""
    return await _read_text(files, await files.bounds.readable(arguments.path, call), arguments, call)


async def _read(files: Files, arguments: ReadArguments, call: Call) -> ToolResult | str:
    path = await files.bounds.readable(arguments.path, call)
    if path.suffix.lower() in _IMAGE_SUFFIXES and (image := await asyncio.to_thread(_image, path)):
        return ToolResult(f"{files.bounds.name(path)} is an image.", images=(image,))
    return await _read_text(files, path, arguments, call)


async def _read_text(files: Files, path: Path, arguments: ReadArguments, call: Call) -> str:
    if arguments.offset < 0 or arguments.limit < 0:
        raise NightdeskError("`offset` and `limit` cannot be negative. Lines count from 1.")
    # A secrets file is read only with the user's yes.
    mask = str if files.bounds.is_secret(path) else files.documents.masker.mask
    first, room = max(0, arguments.offset - 1), call.output_limit - _FOOTER_CHARACTERS
    limit = min(arguments.limit or _PAGE_LINES, room)
    try:
        document = await files.documents.load(path)
    except TooLargeError:
        return await asyncio.to_thread(read_large, path, first, limit, room, mask)

    def show() -> tuple[str, range, int]:
        lines = split_lines(document.existing_text())
        if first and first >= len(lines):
            raise NightdeskError(f"{document.name} has only {counted(len(lines), 'line')}.")
        found = page(masked(lines, range(first, first + limit), mask), first, limit, room)
        text, end = found.text or "The file is empty.", found.lines.stop
        if end < len(lines):
            text += f"\n[Lines {first + 1}-{end} of {len(lines)}. Continue with offset={end + 1}.]"
        return text, range(0) if found.cut else found.lines, len(lines)

    text, shown, total = await offload(len(document.text or ""), show)
    files.seen.read(call, path, document.existing_text(), shown, total)
    return text


def _image(path: Path) -> Image | None:
    """Its type is told by its content, since a provider refuses a JPEG that is named as a PNG."""
    if not path.is_file():
        return None
    if path.stat().st_size > _IMAGE_BYTES:
        raise NightdeskError(f"{path.name} is over the limit of {_IMAGE_BYTES:,} bytes for an image.")
    data = path.read_bytes()
    for start, kind in _IMAGE_STARTS.items():
        if data.startswith(start):
            return msgspec.convert({"mediaType": f"image/{kind}", "data": b64encode(data).decode()}, Image)
    return None
