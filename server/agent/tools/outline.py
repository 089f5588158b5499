"""The `outline` tool: the definitions in a file or folder, or where a symbol is defined."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from ...core.errors import NightdeskError
from ...core.grammars import BY_SUFFIX
from ...core.symbols import MAX_SOURCE_BYTES, Definition, definitions, supports
from ...workspace.files import Files
from ...workspace.files.documents import offload
from ...workspace.files.finding import SearchScope
from ...workspace.files.paging import fit, top_first
from ..tool import Call, Tool

_FILES = 2_000
_FEW_FILES = 30
_PARSED_BYTES = 8_000_000
_SOURCES = (
    *(f"--type-add=source:*{suffix}" for suffix in BY_SUFFIX),
    "--type=source",
    f"--max-filesize={MAX_SOURCE_BYTES}",
)
_DEFINING_WORDS = "def|class|fn|func|function|struct|interface|trait|enum|type|module|const|define|record"


class OutlineArguments(Struct):
    path: str = ""
    symbol: Annotated[str, Meta(description="Such as parse or Parser.parse")] = ""


def outline_tool(files: Files) -> Tool[OutlineArguments]:
    description = "List the definitions in a source file or folder, or find where a symbol is defined."
    return Tool(
        "outline",
        description,
        OutlineArguments,
        partial(_outline, files),
        "search",
        "Outline",
        ("symbol", "path"),
    )


async def _outline(files: Files, arguments: OutlineArguments, call: Call) -> str:
    scope = await SearchScope.open(files, arguments.path, call)
    name = files.bounds.name(scope.path)
    is_file = name in scope.buffers or scope.path.is_file()
    if is_file and not supports(name):
        raise NightdeskError(f"outline does not know the language of {name}. Use read_file or search.")
    if is_file and name not in scope.buffers and scope.path.stat().st_size > MAX_SOURCE_BYTES:
        raise NightdeskError(f"{name} is over the limit of {MAX_SOURCE_BYTES:,} bytes. Use search.")
    if parts := [
        part for part in re.split(r"::|->|[.:#\\]", arguments.symbol.strip().removesuffix("()")) if part
    ]:
        names = [name] if is_file else await _mentioning(scope, parts[-1])
        describe = partial(_places, parts)
    else:
        names = [name] if is_file else top_first(await scope.paths(["--files", *_SOURCES], _FILES))
        describe = partial(_contents, is_file)
    lines, complete = await _parse(files, names, describe, call.output_limit)
    text = fit(
        lines,
        call.output_limit,
        not complete or len(names) >= _FILES,
        "Not all is shown. Give a narrower path.",
    )
    return text or (f"No definition of {arguments.symbol} found. Try search." if parts else "No definitions.")


async def _mentioning(scope: SearchScope, name: str) -> list[str]:
    """Files that hold the name. Those that seem to define it come first, in case not all can be parsed."""
    matching = ["--files-with-matches", *_SOURCES]
    names = await scope.paths([*matching, "--fixed-strings", "--word-regexp", f"--regexp={name}"], _FILES)
    likely: list[str] = []
    if len(names) > _FEW_FILES:
        pattern = rf"({_DEFINING_WORDS}) (\([^)]*\) )?{re.escape(name)}(?-u:\b)"
        likely = await scope.paths([*matching, f"--regexp={pattern}"], _FILES)
    return list(dict.fromkeys(top_first(likely) + top_first(names)))


async def _parse(
    files: Files, names: list[str], describe: Callable[[str, list[Definition]], list[str]], room: int
) -> tuple[list[str], bool]:
    """File by file, so that a cancel is quick. Also tells whether every file had its turn."""
    lines: list[str] = []
    budget = _PARSED_BYTES
    for name in names:
        if room < 0 or budget < 0:
            return lines, False
        with suppress(NightdeskError, OSError):
            document = await files.documents.load(files.places.root / name)
            text = document.text or ""
            source = (await offload(len(text), partial(files.documents.masker.mask, text))).encode(
                errors="replace"
            )
            described = describe(name, await asyncio.to_thread(definitions, name, source))
            lines += described
            room, budget = room - sum(map(len, described)), budget - len(source)
    return lines, True


def _places(parts: list[str], name: str, found: list[Definition]) -> list[str]:
    return [
        f"{name}:{d.line}-{d.end_line} {d.signature}" + (f" (in {d.container})" if d.container else "")
        for d in found
        if [*d.container.split("."), d.name][-len(parts) :] == parts
    ]


def _contents(in_full: bool, name: str, found: list[Definition]) -> list[str]:
    """A folder's outline leaves out variables and nested definitions, to cover more files."""
    lines = []
    open_until: list[int] = []
    for d in found:
        open_until = [end for end in open_until if d.container and end >= d.end_line]
        if in_full or (d.kind not in ("variable", "field") and not open_until):
            lines.append(f"{'  ' * len(open_until)}{d.line}-{d.end_line} {d.signature}")
        if in_full or d.kind != "module":
            open_until.append(d.end_line)
    return [name, *lines] if lines else []
