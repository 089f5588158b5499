"""Finds the syntax errors that an edit added, with no help from an editor."""

import os
from collections import Counter
from importlib import import_module

from ...core.grammars import BY_SUFFIX
from ...core.text import one_line
from .paging import Mask

_SHOWN = 5
_MAX_CHARACTERS = 500_000


def new_syntax_errors(name: str, before: str, after: str, mask: Mask = str) -> list[str]:
    """Gives lines for the model, or none. Errors are compared by their text, since an edit moves them."""
    if len(after) > _MAX_CHARACTERS or not (errors := _errors(name, after)):
        return []
    known = Counter(line for _, line in _errors(name, before))
    # Around an old error the parser recovers differently after each edit, so only a greater count is news.
    if len(errors) <= known.total():
        return []
    found = []
    for number, line in errors:
        known[line] -= 1
        if known[line] < 0:
            found.append(f"line {number}: {one_line(mask(line), 200)}")
    return [f"{name} now seems to have a syntax error at or after:", *found[:_SHOWN]]


def _errors(name: str, text: str) -> list[tuple[int, str]]:
    """The lines at which the grammar fails, with their numbers."""
    if not (grammar := BY_SUFFIX.get(os.path.splitext(name)[1].lower())):
        return []
    from tree_sitter import Language, Parser

    language = Language(getattr(import_module(f"tree_sitter_{grammar.package}"), grammar.function)())
    rows, nodes = set(), [Parser(language).parse(text.encode(errors="replace")).root_node]
    while nodes:
        if (node := nodes.pop()).has_error:
            nodes += (inner := [child for child in node.children if child.has_error])
            if not inner:
                rows.add(node.start_point.row)
    lines = text.split("\n") if rows else []
    return [(row + 1, lines[row].strip()) for row in sorted(rows)]
