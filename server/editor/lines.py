"""Lines as LSP counts them. `str.splitlines` also breaks at form feeds, and so would misplace edits."""

import re
from typing import NamedTuple

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class LineEdit(NamedTuple):
    start: int
    end: int
    text: str


def split_lines(text: str) -> list[str]:
    return _LINE.findall(text)


def line_edit(before: str, after: str) -> LineEdit:
    """The shortest run of whole lines to replace."""
    old, new = split_lines(before), split_lines(after)
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[-1 - n] != new[-1 - n]), shortest - head)
    return LineEdit(head, len(old) - tail, "".join(new[head : len(new) - tail]))


def width(text: str, encoding: str) -> int:
    """The length of `text` in the negotiated position encoding."""
    codec, size = _UNITS[encoding]
    return len(text.encode(codec, errors="surrogatepass")) // size
