"""The `edit_file` and `write_file` tools. Each plans its edit first, so that several can be one review."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from msgspec import Meta, Struct

from ...core.decoding import BOM
from ...core.diffs import merge, unified
from ...core.errors import NightdeskError
from ...core.events import FileLocation
from ...core.lines import count_lines
from ...core.text import counted, newline_of
from ...workspace.files import Files
from ...workspace.files.checks import check_new_text
from ...workspace.files.documents import Document, PlannedEdit, offload
from ...workspace.files.encoding import plain, respell
from ...workspace.files.replacing import replace
from ...workspace.files.seen import SeenText
from ...workspace.files.syntax import new_syntax_errors
from ..tool import Call, Tool, ToolResult

A = TypeVar("A")
Pending = Mapping[Path, str]
"""The texts that earlier edits of the same reply will leave."""
_MOST_EDITS = 200


class EditItem(Struct):
    old: str
    new: str
    all: bool = False


class EditArguments(Struct):
    path: str
    old: str | None = None
    new: str | None = None
    all: Annotated[bool, Meta(description="Replace every match")] = False
    edits: Annotated[list[EditItem], Meta(description="Several, in order; all or none")] = []


class WriteArguments(Struct):
    path: str
    content: str


def editing_tools(files: Files) -> list[Tool[Any]]:
    edit = "Replace `old` with `new`. `old` must match exactly once, indentation included; no line numbers."
    write = "Create a file and its folders, or replace the whole of one that you have read."
    described: list[tuple[str, str, Any, Any, str]] = [
        ("edit_file", edit, EditArguments, partial(plan_edit, files), "Edit"),
        ("write_file", write, WriteArguments, partial(plan_write, files), "Write"),
    ]
    return [
        Tool(
            name,
            description,
            arguments,
            partial(_run, files, prepare),
            kind="edit",
            label=label,
            locations=lambda given: (FileLocation(given.path),),
            title=("path",),
            prepare=prepare,
        )
        for name, description, arguments, prepare, label in described
    ]


def edit_result(plan: PlannedEdit, notes: Sequence[str] = (), diff: str = "") -> ToolResult:
    """Gives the result of a planned edit that has been applied."""
    name = plan.document.name
    changed = () if plan.after == plan.document.text else (name,)
    return ToolResult(
        "\n".join([plan.summary, *notes]),
        changed=changed,
        locations=(FileLocation(name, plan.line),),
        diff=diff,
    )


async def _run(
    files: Files, prepare: Callable[[A, Call, Pending], Awaitable[PlannedEdit]], arguments: A, call: Call
) -> ToolResult:
    document, after, *_ = plan = await prepare(arguments, call, {})
    if after == document.text:
        return edit_result(plan)
    notes = await files.change(document, after, call)
    check = partial(new_syntax_errors, document.name, document.text or "", after, files.documents.masker.mask)
    diff = await offload(len(after), partial(unified, document.text or "", after, document.name))
    return edit_result(plan, notes + await offload(len(after), check), diff)


async def plan_edit(files: Files, arguments: EditArguments, call: Call, pending: Pending) -> PlannedEdit:
    edits, masker = _replacements(arguments), files.documents.masker
    document, sight = await _start(files, arguments.path, call, pending)
    if not sight or sight.text != document.text:
        # Whether `old` matches, and the hint if not, would give a secrets file away.
        await files.bounds.readable(arguments.path, call)
    mask = str if files.bounds.is_secret(document.path) else masker.mask

    def plan() -> PlannedEdit:
        name, before = document.name, document.existing_text()
        text, seen, lines = before, sight.text if sight else None, list[int]()
        for number, edit in enumerate(edits, 1):
            old, new = masker.unmask(edit.old, before), masker.unmask(edit.new, before)
            try:
                after, found = replace(name, text, old, new, everywhere=edit.all, seen=seen, mask=mask)
            except NightdeskError as error:
                if len(edits) == 1:
                    raise
                raise NightdeskError(f"No edit was made, because edit {number} failed. {error}") from error
            text, seen, lines = after, seen and _knowing(seen, text, after), lines + found
        if not lines:
            return PlannedEdit(document, before, f"Not changed: {name} already has `new` there.")
        check_new_text(document, text)
        where = f"at line {lines[0]}" if len(lines) == 1 else f"in {len(lines):,} places"
        return PlannedEdit(document, text, f"Edited {name} {where}.", min(lines))

    return await offload(len(document.text or "") * len(edits), plan)


async def plan_write(files: Files, arguments: WriteArguments, call: Call, pending: Pending) -> PlannedEdit:
    if arguments.path.endswith(("/", "\\")):
        raise NightdeskError(f"{arguments.path} names a folder. Give the path of a file.")
    document, sight = await _start(files, arguments.path, call, pending)
    name, before = document.name, document.text
    if not before and arguments.content.startswith(BOM):
        document = document._replace(bom=BOM)

    def plan() -> PlannedEdit:
        after = files.documents.masker.unmask(arguments.content, before or "").removeprefix(BOM)
        if before:
            if not sight or sight.unread:
                raise NightdeskError(f"Not changed: {name} exists. Read all of it first, or use edit_file.")
            if sight.text != before and plain(sight.text) != plain(before):
                raise NightdeskError(f"Not changed: {name} was changed since you read it. Read all of it.")
            after = respell(before, plain(after), newline_of(before))
        if after == before:
            return PlannedEdit(document, after, f"{name} already has this content.")
        check_new_text(document, after)
        size = counted(count_lines(after), "line")
        return PlannedEdit(document, after, f"{'Created' if before is None else 'Wrote'} {name} ({size}).")

    return await offload(len(before or "") + len(arguments.content), plan)


def _replacements(given: EditArguments) -> list[EditItem]:
    if given.edits and not (given.old or given.new):
        if given.all:
            raise NightdeskError("Not run: with `edits`, put `all` into each edit that needs it.")
        if len(given.edits) > _MOST_EDITS:
            raise NightdeskError(f"Not run: one call takes at most {_MOST_EDITS} edits.")
        return given.edits
    if given.edits or given.old is None or given.new is None:
        raise NightdeskError("Not run: give either `old` and `new`, or `edits`.")
    return [EditItem(given.old, given.new, given.all)]


async def _start(files: Files, given: str, call: Call, pending: Pending) -> tuple[Document, SeenText | None]:
    """The file and what the agent knows of it, as the pending edits will leave both."""
    document = await files.documents.load(files.bounds.writable(given))
    files.documents.check_writable(document)
    sight = await files.seen.of(call, document) if document.text else None
    if (text := pending.get(document.path)) is None:
        return document, sight
    if not document.text:
        sight = SeenText(text, ())
    elif sight:
        known = await offload(len(text), partial(_knowing, sight.text, document.text, text))
        sight = SeenText(known, sight.unread)
    return document._replace(text=text), sight


def _knowing(seen: str, before: str, after: str) -> str:
    """What the agent has seen, with its own change from `before` to `after`."""
    merged = merge(before, seen, after)
    return seen if merged is None else merged
