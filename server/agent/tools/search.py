"""The `search` tool: matching lines, or the files of a folder."""

import re
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import Annotated

from msgspec import Meta, Struct

from ...core.errors import NightdeskError
from ...core.lines import count_lines
from ...core.symbols import supports
from ...core.text import one_line
from ...workspace.files import Files
from ...workspace.files.documents import Document, offload
from ...workspace.files.finding import SearchScope
from ...workspace.files.matches import LineMatch, MatchExcerpt, bare, excerpts
from ...workspace.files.paging import fit, top_first
from ..tool import Call, Tool

_LINES = 200
_FILES = 300
# More than is shown, so that a listing which is cut can still begin at the top of the tree.
_FILES_READ = 3_000
_FEW_MATCHES, _USUAL_CONTEXT, _MOST_CONTEXT = 8, 3, 100
# Naming definitions takes a parse, so only the first files get it, and none of a search that is cut.
_PARSED_FILES, _PARSED_CHARACTERS = 20, 150_000
_PARSE_COST = 10


class SearchArguments(Struct):
    pattern: Annotated[str, Meta(description="Regex; (?i) ignores case")] = ""
    path: str = ""
    glob: Annotated[str, Meta(description="Such as *.py")] = ""
    context: Annotated[int | None, Meta(description="Lines around a match")] = None


def search_tool(files: Files) -> Tool[SearchArguments]:
    description = "Find lines with ripgrep. With no pattern, list files. Skips ignored and secrets files."
    return Tool(
        "search",
        description,
        SearchArguments,
        partial(_search, files),
        "search",
        "Search",
        ("pattern", "path"),
    )


async def _search(files: Files, arguments: SearchArguments, call: Call) -> str:
    if not 0 <= (arguments.context or 0) <= _MOST_CONTEXT:
        raise NightdeskError(f"`context` must be from 0 to {_MOST_CONTEXT}. For more, use read_file.")
    scope = await SearchScope.open(files, arguments.path, call)
    options = _glob_options(arguments.glob, scope.target)
    find = partial(_lines, files, arguments, call) if arguments.pattern else partial(_names, call)
    found = await find(scope, options)
    narrowed = options or scope.target != "."
    if not found and narrowed and not await scope.paths(["--files", *options], 1):
        scope.widened = True
        found = await find(scope, options)
    if (not found or not (arguments.pattern or options)) and (links := await scope.links()):
        note = f"[Links are searched only when given as `path`: {one_line(', '.join(links), 300)}]"
    else:
        note = "[These files are ignored by git, or behind a link.]" if found and scope.widened else ""
    return "\n".join(filter(None, [found or ("No matches." if arguments.pattern else "No files."), note]))


async def _names(call: Call, scope: SearchScope, options: list[str]) -> str:
    names = await scope.paths(["--files", *options], _FILES_READ)
    advice = "More files are left out. Give a narrower path or glob."
    return fit(top_first(names)[:_FILES], call.output_limit, len(names) > _FILES, advice)


async def _lines(
    files: Files, arguments: SearchArguments, call: Call, scope: SearchScope, options: list[str]
) -> str:
    matches = await scope.matches(arguments.pattern, options, _LINES + 1)
    usual = _USUAL_CONTEXT if len(matches) <= _FEW_MATCHES else 0
    context = usual if arguments.context is None else arguments.context
    advice = "More matches are left out. Give a narrower pattern, path or glob."
    rows: list[str] = []
    room, budget = call.output_limit - len(advice) - 2, _PARSED_CHARACTERS * (len(matches) <= _LINES)
    for number, (name, group) in enumerate(groupby(sorted(matches[:_LINES]), lambda match: match.path)):
        if room < 0:
            break
        parse = number < _PARSED_FILES and budget > 0 and supports(name)
        document, found = await _excerpts(files, list(group), context, parse)
        text = document.existing_text() if document else ""
        budget -= len(text)
        for excerpt in found:
            rows += excerpt.rows
            room -= sum(len(row) + 1 for row in excerpt.rows)
            if document and context and room >= 0:
                files.seen.read(call, document.path, text, excerpt.shown, count_lines(text))
    return fit(rows, call.output_limit, len(matches) > _LINES, advice)


async def _excerpts(
    files: Files, matches: list[LineMatch], context: int, parse: bool
) -> tuple[Document | None, list[MatchExcerpt]]:
    """Lays out one file's matches, and reads the file only where that adds something."""
    mask = files.documents.masker.mask
    if context or parse or any(match.needs_file for match in matches):
        with suppress(NightdeskError, OSError):
            document = await files.documents.load(
                files.bounds.resolve(f"{files.bounds.root / matches[0].path}")
            )
            text = document.existing_text()
            parse = parse and len(text) <= _PARSED_CHARACTERS
            lay_out = partial(excerpts, matches, text, context, mask, parse=parse)
            return document, await offload(len(text) * (_PARSE_COST if parse else 1), lay_out)
    return None, [bare(match, mask) for match in matches]


def _glob_options(glob: str, target: str) -> list[str]:
    glob = glob.removeprefix("./")
    name = glob.removeprefix("**/")
    if not name or name in ("*", "**"):
        return []
    if glob.startswith("!"):
        return [f"--glob={glob}"]
    if "/" not in name and ":" not in name:
        # As a file type, since --glob would bring ignored files back.
        return [f"--type-add=wanted:{name}", "--type=wanted"]
    # Models write such a glob from the workspace as often as from `path`.
    folder = re.sub(r"[*?\[{}]", r"[\g<0>]", target)
    return [f"--glob={glob}", *([f"--glob={folder}/{glob}"] if target != "." else [])]
