"""The `read_file`, `edit_file` and `write_file` tools."""

import asyncio
from functools import partial
from typing import Annotated, Any

from msgspec import Meta, Struct

from ...core.errors import NightdeskError
from ...core.events import FileLocation
from ...core.lines import count_lines, split_lines
from ...core.text import counted, newline_of
from ...workspace.files import Files
from ...workspace.files.documents import BOM, TooLargeError, offload
from ...workspace.files.encoding import plain, respell
from ...workspace.files.paging import page, read_large
from ...workspace.files.replacing import replace
from ..tool import Call, Tool, ToolResult

_PAGE_LINES = 2_000
_FOOTER_CHARACTERS = 100


class ReadArguments(Struct):
    path: str
    offset: Annotated[int, Meta(description="First line, from 1")] = 0
    limit: Annotated[int, Meta(description="Lines")] = 0


class EditArguments(Struct):
    path: str
    old: str
    new: str
    all: Annotated[bool, Meta(description="Replace every match")] = False


class WriteArguments(Struct):
    path: str
    content: str


def file_tools(files: Files) -> list[Tool[Any]]:
    return [
        Tool(
            "read_file",
            "Read a text file, with the user's unsaved changes. Each line comes after its number and a tab.",
            ReadArguments,
            partial(read_file, files),
            kind="read",
            label="Read",
            locations=lambda given: (FileLocation(given.path, given.offset),),
            title=("path",),
        ),
        Tool(
            "edit_file",
            "Replace `old` with `new`. `old` must match exactly once, indentation included; no line numbers.",
            EditArguments,
            partial(_edit, files),
            kind="edit",
            label="Edit",
            locations=_whole_file,
            title=("path",),
        ),
        Tool(
            "write_file",
            "Create a file and its folders, or replace the whole of one that you have read.",
            WriteArguments,
            partial(_write, files),
            kind="edit",
            label="Write",
            locations=_whole_file,
            title=("path",),
        ),
    ]


def _whole_file(given: EditArguments | WriteArguments) -> tuple[FileLocation]:
    return (FileLocation(given.path),)


async def read_file(files: Files, arguments: ReadArguments, call: Call) -> str:
    if arguments.offset < 0 or arguments.limit < 0:
        raise NightdeskError("`offset` and `limit` cannot be negative. Lines count from 1.")
    path = await files.bounds.readable(arguments.path, call)
    first, room = max(0, arguments.offset - 1), call.output_limit - _FOOTER_CHARACTERS
    limit = min(arguments.limit or _PAGE_LINES, room)
    try:
        document = await files.documents.load(path)
    except TooLargeError:
        return await asyncio.to_thread(read_large, path, first, limit, room)

    def show() -> tuple[str, range, int]:
        lines = split_lines(document.existing_text())
        if first and first >= len(lines):
            raise NightdeskError(f"{document.name} has only {counted(len(lines), 'line')}.")
        found = page(lines[first : first + limit], first, limit, room)
        text, end = found.text or "The file is empty.", found.lines.stop
        if end < len(lines):
            text += f"\n[Lines {first + 1}-{end} of {len(lines)}. Continue with offset={end + 1}.]"
        return text, range(0) if found.cut else found.lines, len(lines)

    text, shown, total = await offload(len(document.text or ""), show)
    files.seen.read(call, path, document.existing_text(), shown, total)
    return text


async def _edit(files: Files, arguments: EditArguments, call: Call) -> ToolResult:
    document = await files.documents.load(files.bounds.writable(arguments.path))
    sight = await files.seen.of(call, document)
    seen = sight.text if sight else None
    if seen != document.text:
        # Whether `old` matches, and the hint if not, would give a secrets file away.
        await files.bounds.readable(arguments.path, call)
    after, lines = await offload(
        len(document.text or ""),
        lambda: replace(
            document.name,
            document.existing_text(),
            arguments.old,
            arguments.new,
            everywhere=arguments.all,
            seen=seen,
        ),
    )
    where = f"at line {lines[0]}" if len(lines) == 1 else f"in {len(lines):,} places"
    notes = await files.change(document, after, call)
    return ToolResult("\n".join([f"Edited {document.name} {where}.", *notes]), changed=(document.name,))


async def _write(files: Files, arguments: WriteArguments, call: Call) -> ToolResult:
    if arguments.path.endswith(("/", "\\")):
        raise NightdeskError(f"{arguments.path} names a folder. Give the path of a file.")
    document = await files.documents.load(files.bounds.writable(arguments.path))
    name, before, after = document.name, document.text, arguments.content
    if before:
        sight = await files.seen.of(call, document)
        if not sight or sight.unread:
            raise NightdeskError(f"Not changed: {name} exists. Read all of it first, or use edit_file.")
        if sight.text != before and plain(sight.text) != plain(before):
            raise NightdeskError(f"Not changed: {name} was changed since you read it. Read all of it.")
        after = await asyncio.to_thread(respell, before, plain(after).removeprefix(BOM), newline_of(before))
    elif after.startswith(BOM):
        document, after = document._replace(bom=BOM), after.removeprefix(BOM)
    if after == before:
        return ToolResult(f"{name} already has this content.")
    size = counted(count_lines(after), "line")
    done = f"{'Created' if before is None else 'Wrote'} {name} ({size})."
    return ToolResult("\n".join([done, *await files.change(document, after, call)]), changed=(name,))
