"""Definitions by their looks, for a file whose syntax error hides them from the parser."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from itertools import islice

from ...core import symbols
from .targets import tool_of

KEYWORDS = (
    r"def|class|function\*?|fn|func|struct|enum|interface|type|trait|const|let|var|mod|module|namespace"
    r"|define|record|static|as|macro_rules!"
)
_LONGEST_LINE, _MOST_LINES = 1_000, 20
_COMMENT = re.compile(r"\s*(#(?!\s*define)|//|/\*|\*\s|--)")
_KEYWORD = re.compile(rf"\b(?:{KEYWORDS})\s+(?:\([^)]*\)\s*|[\w.]+[.:])?$")
_USE = re.compile(r"""[=("'`]|->$|\b(?:return|await|new|throw|yield|if|while|import|use|case)\b""")
_AFTER_A_NAME = re.compile(r"\??\s*([(=:<;{\[]|$)")
_CALL = re.compile(r"\(.*\)\s*[;,]\s*$")
_TYPE = re.compile(r"\b(?:class|struct|interface|trait|impl|enum)\b")


def is_broken(path: str, data: bytes) -> bool:
    if tool := tool_of(path):  # Make and just are read a line at a time, so an error hides no other line.
        return tool == "npm run" and not _is_json(data)
    # Python's grammar lets bad indentation pass, and then puts methods outside their class.
    return symbols.has_errors(path, data) or (path.endswith((".py", ".pyi")) and not _is_python(data))


def likely_lines(lines: list[str], name: str) -> Iterator[tuple[int, set[str]]]:
    """The number of each line that seems to define `name`, and the words that may name its owners."""
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    likely = (i for i, line in enumerate(lines) if name in line and _defines(line[:_LONGEST_LINE], word))
    for index in islice(likely, _MOST_LINES):
        yield index + 1, {word for line in _headers(lines, index) for word in re.findall(r"\w+", line)}


def _defines(line: str, word: re.Pattern[str]) -> bool:
    for found in () if _COMMENT.match(line) else word.finditer(line):
        before, after = line[: found.start()], line[found.end() :]
        is_call = not re.search(r"\w[\s*&>\]]+(\w+::)*$", before) and _CALL.match(after) and "{" not in after
        is_declared = _AFTER_A_NAME.match(after) and not _USE.search(before)
        if _KEYWORD.search(before) or (is_declared and not is_call):
            return True
    return False


def _headers(lines: list[str], index: int) -> Iterator[str]:
    """The line itself, and those above that are indented less, up to the type that it stands in."""
    yield lines[index]
    depth = _indent(lines[index])
    for line in reversed(lines[:index]) if depth else ():
        if _indent(line) < depth and not _COMMENT.match(line):
            yield line
            if _TYPE.search(line):
                return


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_json(data: bytes) -> bool:
    try:
        json.loads(data)
    except (ValueError, RecursionError):
        return False
    return True


def _is_python(data: bytes) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(data)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
