"""Edits and widths of lines, as LSP counts them."""

from typing import NamedTuple

from ...core.lines import editor_lines

_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class LineEdit(NamedTuple):
    start: int
    end: int
    text: str


def line_edit(before: str, after: str) -> LineEdit:
    """The shortest run of whole lines to replace."""
    old, new = editor_lines(before), editor_lines(after)
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[-1 - n] != new[-1 - n]), shortest - head)
    return LineEdit(head, len(old) - tail, "".join(new[head : len(new) - tail]))


def width(text: str, encoding: str) -> int:
    """The length of `text` in the negotiated position encoding."""
    codec, size = _UNITS[encoding]
    return len(text.encode(codec, errors="surrogatepass")) // size
