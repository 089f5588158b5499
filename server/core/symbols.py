"""The definitions in a source file, from tree-sitter. A grammar is loaded when first needed."""

import os
from functools import cache
from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from .grammars import BY_SUFFIX, Grammar
from .text import one_line

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

MAX_SOURCE_BYTES = 2_000_000
_FUNCTIONS = ("function", "method")
_TYPES = ("class", "struct", "interface", "trait", "impl", "enum")
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function", "function_definition")
_QUALIFIED = {
    "qualified_identifier": ("scope", "name"),
    "dot_index_expression": ("table", "field"),
    "method_index_expression": ("table", "method"),
    "member_expression": ("object", "property"),
    "scope_resolution": ("scope", "name"),
}


class Definition(NamedTuple):
    name: str
    kind: str
    line: int
    """From 1."""
    end_line: int
    container: str
    """What it belongs to, joined by dots: `Outer.Inner`. Empty at the top level."""
    signature: str


def supports(path: PurePath | str) -> bool:
    return _grammar(path) is not None


def definitions(path: PurePath | str, source: bytes) -> list[Definition]:
    """In source order; `path` only picks the language. Empty for another language, or past the size limit."""
    grammar = _grammar(path)
    if grammar is None or len(source) > MAX_SOURCE_BYTES:
        return []
    from tree_sitter import Parser, QueryCursor

    language, query = _load(grammar)
    tree = Parser(language).parse(source)
    captures = QueryCursor(query).captures(tree.root_node)
    nodes = [(node, kind) for kind, captured in captures.items() for node in captured]
    found: list[Definition] = []
    enclosing: list[tuple[int, Definition]] = []
    for node, kind in sorted(nodes, key=lambda pair: (pair[0].start_byte, -pair[0].end_byte)):
        while enclosing and enclosing[-1][0] <= node.start_byte:
            enclosing.pop()
        if definition := _define(node, kind, enclosing[-1][1] if enclosing else None, source):
            found.append(definition)
            enclosing.append((node.end_byte, definition))
    return found


def has_errors(path: PurePath | str, source: bytes) -> bool:
    """Whether the grammar fails to read some of it. That is so for much valid C too, with its macros."""
    if (grammar := _grammar(path)) is None:
        return False
    from tree_sitter import Parser

    return Parser(_load(grammar)[0]).parse(source).root_node.has_error


def _grammar(path: PurePath | str) -> Grammar | None:
    return BY_SUFFIX.get(os.path.splitext(path)[1].lower())


@cache
def _load(grammar: Grammar) -> "tuple[Language, Query]":
    from tree_sitter import Language, Query

    language = Language(getattr(import_module(f"tree_sitter_{grammar.package}"), grammar.function)())
    return language, Query(language, grammar.query)


def _define(node: "Node", kind: str, parent: Definition | None, source: bytes) -> Definition | None:
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    if kind in ("variable", "field") and value and value.type in _FUNCTION_VALUES:
        kind = "function"
    elif kind in ("variable", "field") and parent and parent.kind in _FUNCTIONS:
        return None
    owners, name = _name(node)
    if not name:
        return None
    if kind == "function" and parent and parent.kind in _TYPES:
        kind = "method"
    container = ".".join(filter(None, [parent.container, parent.name, *owners] if parent else owners))
    (row, _), (end_row, end_column) = node.start_point, node.end_point
    return Definition(name, kind, row + 1, end_row + (end_column > 0), container, _signature(node, source))


def _name(node: "Node") -> tuple[list[str], str]:
    """The owners that a definition names itself (`Stack::push`, a Go receiver), and its own name."""
    owners = []
    if (receiver := node.child_by_field_name("receiver")) and receiver.named_children:
        owners.append(_text(receiver.named_children[0].child_by_field_name("type")).lstrip("*").split("[")[0])
    name = node
    while inner := _inner_name(name):
        if fields := _QUALIFIED.get(inner.type):
            owners.append(_text(inner.child_by_field_name(fields[0])).split("<")[0])
        name = inner
    is_plain = name is not node and not name.type.endswith(("pattern", "list"))
    return owners, _text(name) if is_plain else ""


def _inner_name(node: "Node") -> "Node | None":
    if fields := _QUALIFIED.get(node.type):
        return node.child_by_field_name(fields[1])
    if node.type in ("reference_declarator", "parenthesized_declarator"):
        return node.named_children[-1]
    if node.type in ("const_element", "assignment_statement"):
        return node.named_children[0]
    for field in ("name", "declarator", "left", "property", "key", "type"):
        if child := node.child_by_field_name(field):
            return child
    return None


def _signature(node: "Node", source: bytes) -> str:
    start = node.start_byte
    if body := node.child_by_field_name("body"):
        comments = (child.start_byte for child in node.children if child.type == "comment")
        head = source[start : min([body.start_byte, start + 2_000, *comments])]
    else:
        head = source[start : min(node.end_byte, start + 2_000)].partition(b"\n")[0]
    return one_line(head.decode(errors="replace"), 160).rstrip(" {:;")


def _text(node: "Node | None") -> str:
    return node.text.decode(errors="replace") if node and node.text else ""
