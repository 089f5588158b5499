"""Cuts a stream of server-sent events into each event's data."""

import json
from collections.abc import Callable

from .failures import AttemptError, Kind, from_response

_MAX_REPLY_BYTES = 128 * 2**20


class EventSplitter:
    """httpx2's own reader hides keep-alive comments, which tell a slow model from a stalled one."""

    def __init__(self, on_data: Callable[[bytes], None]) -> None:
        self._on_data = on_data
        self._unfinished: list[bytes] = []
        self._data: list[bytes] = []
        self._size = 0
        self._opening = b""
        self._has_events = False

    def feed(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if self._size > _MAX_REPLY_BYTES:
            raise AttemptError(Kind.ENDLESS)
        self._opening = self._opening or chunk[:2000]
        self._unfinished.append(chunk)
        if b"\n" in chunk:
            *lines, rest = b"".join(self._unfinished).split(b"\n")
            self._unfinished = [rest]
            for line in lines:
                self._read_line(line.strip())

    def _read_line(self, line: bytes) -> None:
        """An event's data may span lines up to a blank one. Some servers leave out the blank one."""
        if line.startswith(b"data:"):
            if len(self._data) == 1 and _is_whole(self._data[0]):
                self._hand_over()
            self._data.append(line[5:].strip())
        elif not line:
            self._hand_over()

    def _hand_over(self) -> None:
        data, self._data = b"\n".join(self._data).strip(), []
        if data:
            self._has_events = True
            self._on_data(data)

    def end(self) -> None:
        self.feed(b"\n\n")
        if not self._has_events and self._opening.lstrip().startswith((b"<", b"{")):
            text = self._opening.decode(errors="replace")
            raise from_response(0, {}, text) if '"error"' in text else AttemptError(Kind.NOT_AN_API, text)


def _is_whole(data: bytes) -> bool:
    try:
        json.loads(data)
    except (ValueError, RecursionError):
        return False
    return True
