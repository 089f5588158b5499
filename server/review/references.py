"""Checks that the paths and symbols which a lesson adds exist in the workspace."""

import asyncio
import posixpath
import re
from collections.abc import Collection
from typing import NamedTuple

from ..core import ripgrep
from ..core.errors import NightdeskError
from ..core.places import Places
from ..core.symbols import supports
from ..skills.anchors.mentions import Mention, lines_of, looks_like_code, mentions_in
from ..skills.anchors.resolving import exact_paths, find_paths, find_symbol, spelled_path
from ..skills.anchors.source import SYMBOL, parts_of
from ..skills.anchors.tree import Tree
from .runs import PLACEHOLDER

_SUPPORT_FILES = ("references/", "assets/")
_MOST_SEARCHES = 40
_PATH = re.compile(
    r"(\.?[\w-]+/)*(\.?[\w-]+/|[\w-][\w.-]*\.(ya?ml|toml|json|ini|cfg|conf|md|rst|txt|sql|sh|xml))"
)
_PLACED = re.compile(r"`([\w.]+)(?:\(\))?` (?:is|lives|is (?:defined|declared|implemented)) in `([^`\s]+)`")


class References(NamedTuple):
    confirmed: int
    """How many new ones exist."""
    lines: set[int]
    """The lines that name one which exists."""
    doubts: list[str]


def check_references(before: str, after: str, places: Places, said: str, own: Collection[str]) -> References:
    """Raise `NightdeskError` for one that is surely missing. Examples in code blocks are left alone."""
    tree, old = Tree(places), {mention.reference for mention in mentions_in(before)}
    old_lines = set(before.splitlines())
    prose = {
        number: line for number, line, is_code in lines_of(after) if not is_code and line not in old_lines
    }
    mentions = [m for m in mentions_in(after) if m.line in prose and _is_literal(m, prose[m.line])]
    names = list(dict.fromkeys(mention.reference for mention in mentions))
    paths = {name for name in names if _is_path(tree, name)}
    symbols = [name for name in names if name not in paths and SYMBOL.fullmatch(name) and not supports(name)]
    absent = {name for name in symbols[:_MOST_SEARCHES] if not _occurs(tree, parts_of(name)[-1])}
    present = paths | (set(symbols[:_MOST_SEARCHES]) - absent)
    beside_a_file = {mention.line for mention in mentions if mention.reference in paths}
    missing: dict[str, None] = {}
    doubts: dict[str, None] = {}
    for mention in mentions:
        name, line = mention.reference, prose[mention.line]
        if name in present or name in old or name in said or name in own or name.startswith(_SUPPORT_FILES):
            continue
        is_set_off = bool(re.search(rf"`{re.escape(name)}(\(\))?`", line))
        if "/" in name and name.partition("/")[0] in tree.listing.folders and " " not in name:
            missing[name] = None
        elif (
            is_set_off
            and name in absent
            and not _looks_like_path(name)
            and not name.endswith(("Error", "Exception", "Warning"))
        ):
            owner = parts_of(name)[-2:-1]
            if find_symbol(tree, owner[0]) if owner else mention.line in beside_a_file:
                missing[name] = None
            elif not owner and looks_like_code(name):
                doubts[f"`{name}` is not in the workspace"] = None
        elif (is_set_off or "/" in name) and _looks_like_path(name):
            doubts[f"`{name}` is not in the workspace"] = None
    for symbol, path in _PLACED.findall("\n".join(prose.values())):
        if symbol in present and path in paths and not _is_in(tree, parts_of(symbol)[-1], path):
            doubts[f"`{symbol}` is not in `{path}`"] = None
    if missing:
        raise NightdeskError(
            f"Nothing was saved: the workspace has no {', '.join(f'`{name}`' for name in missing)}. Correct "
            "the name or, for something yet to be made, use a placeholder such as <name>."
        )
    lines = {mention.line for mention in mentions if mention.reference in present}
    return References(len(present - old), lines, list(doubts))


def _is_literal(mention: Mention, line: str) -> bool:
    """Whether it is a name in itself, and no part of a pattern such as `tests/test_<name>.py`."""
    word = re.split(r"[\s`]", line[: mention.start])[-1] + re.split(r"[\s`]", line[mention.start :])[0]
    return not (
        PLACEHOLDER.search(word) or re.search(r"\w\*|\*\w*[./]|/\*|path/to/|NNN|XXX", word.strip("*"))
    )


def _looks_like_path(name: str) -> bool:
    is_source = supports(name) and " " not in name and not name.startswith(("/", "~"))
    return is_source or bool(_PATH.fullmatch(name))


def _is_in(tree: Tree, word: str, path: str) -> bool:
    places = [place for place in find_paths(tree, tree.listing, path) if (tree.base / place).is_file()]
    return not places or any(word.encode() in (tree.base / place).read_bytes() for place in places)


def _is_path(tree: Tree, name: str) -> bool:
    """Ignored files count too, such as what a build makes."""
    inside = (p for p in map(posixpath.normpath, exact_paths(tree, name)) if not p.startswith(("/", "..")))
    return any(map(tree.exists, inside)) or bool(
        tree.listing.ending_in(spelled_path(tree, name)) or find_paths(tree, tree.listing, name)
    )


def _occurs(tree: Tree, word: str) -> bool:
    """A name that the code only uses, or that no grammar lists, is as real as one that it defines."""
    options = (*ripgrep.ignore_options(tree.places), "--files-with-matches", "-wF", f"--regexp={word}")
    return bool(asyncio.run(ripgrep.paths(tree.base, options, limit=1)))
