"""A command's output, in bounded memory and as plain text."""

import re

from ...core.text import clip

_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
)
_BYTES_PER_CHARACTER = 4


class Output:
    """Keeps the head and the tail, about `limit` characters in all."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._room = limit // 2 * _BYTES_PER_CHARACTER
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
            return clip(plain(self._head + self._tail), self._limit)
        half = self._limit // 2
        head, tail = plain(self._head)[:half], plain(self._tail)[-half:]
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
