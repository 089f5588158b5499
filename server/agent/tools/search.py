"""The `search` tool: matching lines, or the files of a folder."""

import re
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from ...workspace.files import Files
from ...workspace.files.finding import SearchScope
from ...workspace.files.paging import fit, top_first
from ..tool import Call, Tool

_LINES = 200
_FILES = 300
# More than is shown, so that a listing which is cut can still begin at the top of the tree.
_FILES_READ = 3_000


class SearchArguments(Struct):
    pattern: Annotated[str, Meta(description="Regex; (?i) ignores case")] = ""
    path: str = ""
    glob: Annotated[str, Meta(description="Such as *.py")] = ""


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
    scope = await SearchScope.open(files, arguments.path, call)
    options = _glob_options(arguments.glob, scope.target)
    if not arguments.pattern:
        names = await scope.paths(["--files", *options], _FILES_READ)
        nearest = top_first(names)[:_FILES]
        advice = "More files are left out. Give a narrower path or glob."
        return fit(nearest, call.output_limit, len(names) > _FILES, advice) or "No files."
    if re.search(r"\n|(?<!\\)\\n", arguments.pattern):
        options.append("--multiline")
    hits = await scope.hits([*options, "--engine=auto", f"--regexp={arguments.pattern}"], _LINES + 1)
    lines = [f"{hit.path}:{hit.line}:{hit.text}" for hit in sorted(hits[:_LINES])]
    advice = "More matches are left out. Give a narrower pattern, path or glob."
    return fit(lines, call.output_limit, len(hits) > _LINES, advice) or "No matches."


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
