"""The `symbol` tool: references, definition, type and rename, by the editor's language servers."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from ...core.errors import NightdeskError
from ...core.events import FileLocation
from ...core.lines import editor_lines
from ...core.ports import LanguageServices, Replacement, SymbolAnswer, SymbolQuery
from ...core.symbols import definitions, supports
from ...core.text import clip, counted, one_line
from ...workspace.files import Files
from ...workspace.files.documents import Document, PlannedEdit
from ...workspace.files.paging import fit
from ..tool import Call, Tool, ToolResult

_DESCRIPTION = (
    "Ask the editor's language server about a symbol, or rename it everywhere in one step. rename with no "
    "name moves the file to new_name and updates its imports."
)
_PLACES_SHOWN = 200


class SymbolArguments(Struct):
    action: Literal["references", "definition", "type", "rename"]
    path: Annotated[str, Meta(description="A file that defines or uses it")]
    name: Annotated[str, Meta(description="Such as parse or Parser.parse")] = ""
    new_name: str = ""
    line: Annotated[int, Meta(description="If the file has several of that name")] = 0


def symbol_tool(files: Files, services: LanguageServices) -> Tool[SymbolArguments]:
    async def ask(query: SymbolQuery) -> SymbolAnswer:
        answer = await services.symbol(query)
        if answer.problem:
            raise NightdeskError(f"{one_line(answer.problem, 300)} Use search and edit_file instead.")
        return answer

    async def run(given: SymbolArguments, call: Call) -> ToolResult | str:
        document = await files.documents.load(await files.bounds.readable(given.path, call))
        if given.action == "rename" and not given.new_name:
            raise NightdeskError("rename needs `new_name`.")
        if given.action == "rename" and not given.name:
            target = await files.documents.load(files.bounds.writable(given.new_name))
            if document.unsaved:
                raise NightdeskError(f"{document.name} has unsaved changes, so it cannot be moved.")
            files.bounds.writable(given.path)
            if target.text is not None:
                raise NightdeskError(f"{target.name} exists already.")
            answer = await ask(SymbolQuery("renameFile", str(document.path), new_name=str(target.path)))
            return await _apply(files, answer.places, call, move=(document, target))
        line, character = await asyncio.to_thread(_position, document, given.name, given.line)
        answer = await ask(SymbolQuery(given.action, str(document.path), line, character, given.new_name))
        if given.action == "rename":
            return await _apply(files, answer.places, call, was=_last_part(given.name))
        shown = clip(answer.text, call.output_limit // 2) or await _listing(files, answer.places, call)
        return files.documents.masker.mask(shown) or "The language server found nothing."

    def locations(given: SymbolArguments) -> tuple[FileLocation]:
        return (FileLocation(given.path),)

    return Tool(
        "symbol",
        _DESCRIPTION,
        SymbolArguments,
        run,
        "edit",
        "Symbol",
        ("action", "name", "path"),
        locations,
        kind_of=lambda given: "edit" if given.action == "rename" else "search",
    )


def _last_part(name: str) -> str:
    return re.split(r"::|->|[.:#]", name.strip().removesuffix("()"))[-1]


def _position(document: Document, name: str, line: int) -> tuple[int, int]:
    """Where the name is defined in the file, else where it is first used. From 0, in UTF-16 code units."""
    text, word = document.existing_text(), _last_part(name)
    if not word:
        raise NightdeskError("Give the symbol's `name`.")
    lines, owner = editor_lines(text), name.strip().removesuffix("()").removesuffix(word).rstrip(".:#->")
    found = definitions(document.name, text.encode(errors="replace")) if supports(document.name) else []
    defined = [d for d in found if d.name == word and d.container.endswith(owner)]
    if len({d.container for d in defined}) > 1 and not line:
        places = ", ".join(f"{d.container or 'the file'} (line {d.line})" for d in defined)
        raise NightdeskError(f"{document.name} defines {word} in {places}. Give its container, or `line`.")
    first = line or (defined[0].line if defined else 1)
    uses = [
        (number, match.start())
        for number in range(max(0, first - 1), min(line or len(lines), len(lines)))
        if (match := re.search(rf"(?<![\w$]){re.escape(word)}(?![\w$])", lines[number]))
    ]
    if not uses:
        raise NightdeskError(f"{document.name} does not hold {word}{f' on line {line}' if line else ''}.")
    number, column = next((use for use in uses if not re.match(r"\s*(#|//|/?\*|--)", lines[use[0]])), uses[0])
    return number, len(lines[number][:column].encode("utf-16-le", "surrogatepass")) // 2


async def _listing(files: Files, places: Sequence[Replacement], call: Call) -> str:
    """A line that the agent could not read unasked is named, but not shown."""
    rows, texts = [], dict[str, list[str]]()
    for place in sorted(places, key=lambda place: (place.path, place.line))[:_PLACES_SHOWN]:
        path = files.bounds.resolve(place.path)
        if place.path not in texts:
            texts[place.path] = []
            with suppress(NightdeskError, OSError):
                if not files.bounds.why_ask(place.path, path):
                    texts[place.path] = editor_lines((await files.documents.load(path)).text or "")
        line = files.documents.masker.mask("".join(texts[place.path][place.line : place.line + 1]))
        rows.append(f"{files.bounds.name(path)}:{place.line + 1}:{one_line(line, 200)}")
    return fit(
        list(dict.fromkeys(rows)), call.output_limit, len(places) > _PLACES_SHOWN, "More are left out."
    )


async def _apply(
    files: Files,
    edits: Sequence[Replacement],
    call: Call,
    *,
    was: str = "",
    move: tuple[Document, Document] | None = None,
) -> ToolResult:
    """One question for all the files. Half a rename breaks the code, so it is all or nothing."""
    plans: dict[Path, PlannedEdit] = {}
    for name in dict.fromkeys(edit.path for edit in edits):
        document = await files.documents.load(files.bounds.writable(name))
        after = _replaced(document, [edit for edit in edits if edit.path == name], was)
        plans[document.path] = PlannedEdit(document, after, "")
    if move:
        source, target = move
        moved = plans.pop(source.path).after if source.path in plans else source.existing_text()
        plans[target.path] = PlannedEdit(target, moved, "")
    if not plans:
        raise NightdeskError("The language server found nothing to rename.")
    shown = [*plans.values(), *([PlannedEdit(move[0], "", "")] if move else [])]
    await call.review.ask(shown, call.approve, whole=True)
    await files.write_together([*plans.values()], call, move)
    names = [plan.document.name for plan in plans.values()]
    done = f"Moved {move[0].name} to {move[1].name}" if move else f"Renamed {was}"
    summary = f"{done}: {counted(len(edits), 'edit')}. Files: {', '.join(names)}."
    return ToolResult(summary, changed=(*names, *([move[0].name] if move else [])))


def _replaced(document: Document, edits: Sequence[Replacement], was: str) -> str:
    text = document.existing_text()
    lines = [*editor_lines(text), ""]
    starts = [0, *accumulate(map(len, lines))]

    def offset(line: int, character: int) -> int:
        if line >= len(lines):
            return len(text)
        units = lines[line].rstrip("\r\n").encode("utf-16-le", "surrogatepass")[: 2 * character]
        return starts[line] + len(units.decode("utf-16-le", "surrogatepass"))

    spans = [(offset(e.line, e.character), offset(e.end_line, e.end_character), e.new_text) for e in edits]
    pieces, done = list[str](), 0
    for start, end, new in sorted(spans, key=lambda span: span[:2]):
        # Some servers send only the letters that differ, so the name is looked for around the range.
        around = text[max(0, start - len(was)) : end + len(was)]
        if start < done or (start < end and was not in around):
            raise NightdeskError(
                f"Not renamed: the language server's view of {document.name} is out of date."
            )
        pieces += text[done:start], new
        done = end
    return "".join(pieces) + text[done:]
