"""Cuts a stream of server-sent events into each event's data."""

from collections.abc import Callable

from .failures import AttemptError, Kind, from_response

_MAX_REPLY_BYTES = 128 * 2**20


class EventSplitter:
    """httpx2's own reader hides keep-alive comments, which tell a slow model from a stalled one."""

    def __init__(self, on_data: Callable[[bytes], None]) -> None:
        self._on_data = on_data
        self._unfinished: list[bytes] = []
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
                if line.startswith(b"data:") and (data := line[5:].strip()):
                    self._has_events = True
                    self._on_data(data)

    def end(self) -> None:
        self.feed(b"\n")
        if not self._has_events and self._opening.lstrip().startswith((b"<", b"{")):
            text = self._opening.decode(errors="replace")
            raise from_response(0, {}, text) if '"error"' in text else AttemptError(Kind.NOT_AN_API, text)
