"""Markdown for hovers. What a skill or a commit says stays text: it makes no link, image or tag."""

import re
from bisect import bisect_left
from pathlib import Path

from lsprotocol import types

from ...core.text import one_line
from .lines import width

_PIECE = re.compile(r"(?<!`)(`[^`]+`)(?!`)|`|[\\\[\]<&$]|^[~#>]")


def plain(text: str, limit: int = 600) -> str:
    """One line, in which only code spans keep their meaning."""
    return _PIECE.sub(
        lambda piece: piece[1] or ("'" if piece[0] == "`" else f"\\{piece[0]}"), one_line(text, limit)
    )


def link(label: str, path: Path, line: int) -> str:
    return f"[{plain(label.replace('`', ''), 100)}]({path.as_uri()}#L{line})"


def hover(paragraphs: list[str]) -> types.Hover:
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join(filter(None, paragraphs))))


def span(number: int, line: str, start: int, end: int, encoding: str) -> types.Range:
    """`number` counts from 1, and the columns in characters."""
    first, last = (types.Position(number - 1, width(line[:column], encoding)) for column in (start, end))
    return types.Range(first, last)


def column_of(line: str, position: types.Position, encoding: str) -> int:
    if line.isascii():
        return position.character
    return bisect_left(range(len(line)), position.character, key=lambda n: width(line[:n], encoding))
