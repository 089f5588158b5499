"""A command's output, in bounded memory and as plain text."""

import re
from collections.abc import Callable

from ...core.text import clip

_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
)
_BYTES_PER_CHARACTER = 4
_LONGEST_SECRET = 4_000


class Output:
    """Keeps the head and the tail, about `limit` characters in all. It masks before it cuts."""

    def __init__(self, limit: int, mask: Callable[[str], str] = str) -> None:
        self._limit, self._mask = limit, mask
        self._room = (limit // 2 + _LONGEST_SECRET) * _BYTES_PER_CHARACTER
        self._head, self._tail = b"", bytearray()
        self.size = 0

    def add(self, data: bytes) -> None:
        self.size += len(data)
        free = self._room - len(self._head)
        self._head += data[:free]
        self._tail += data[max(free, len(data) - self._room) :]
        del self._tail[: -self._room]

    def text(self) -> str:
        if self.size == len(self._head) + len(self._tail):
            return clip(self._mask(plain(self._head + self._tail)), self._limit)
        half = self._limit // 2
        # Where bytes were dropped, half a key may be left, which no mask would know.
        head, tail = self._mask(plain(self._head)), self._mask(plain(self._tail))
        head = head[: max(0, len(head) - len(plain(self._head[-_LONGEST_SECRET:])))][:half]
        tail = tail[len(plain(self._tail[:_LONGEST_SECRET])) :][-half:]
        return f"{head}\n[… the middle of {self.size:,} bytes is left out …]\n{tail}"

    def since(self, size: int, most: int) -> bytes:
        """The end of what came after the first `size` bytes."""
        wanted = min(self.size - size, most, self._room)
        return (self._head[-wanted:] + self._tail[-wanted:])[-wanted:] if wanted else b""


def plain(data: bytes | bytearray) -> str:
    """What a terminal would leave on the screen: no escapes, and only the last state of a progress bar."""
    text = _ESCAPES.sub("", data.decode(errors="replace"))
    if "\r" not in text:
        return text
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
