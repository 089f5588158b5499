"""What each conversation has been shown of each file, so that no edit destroys text it never saw."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from ...core.diffs import merge
from ...core.lines import count_lines
from ..caller import Caller
from .bounds import Bounds
from .documents import Document
from .recall import recall

_KEPT_CHARACTERS = 12_000_000


class SeenText(NamedTuple):
    text: str
    unread: tuple[range, ...]
    """Lines of that text which were not shown, from 0."""


class Seen:
    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self._sights: dict[tuple[str, Path], SeenText] = {}
        self._characters = 0

    async def of(self, call: Caller, document: Document) -> SeenText | None:
        if not self._get(call, document.path) and (
            text := await asyncio.to_thread(recall, call.transcript.messages, document, self._bounds)
        ):
            self._put(call, document.path, SeenText(text, ()))
        return self._get(call, document.path)

    def read(self, call: Caller, path: Path, text: str, shown: range, lines: int) -> None:
        old = self._get(call, path)
        unread = old.unread if old and old.text == text else (range(lines),)
        pieces = (
            piece
            for gap in unread
            for piece in (
                range(gap.start, min(gap.stop, shown.start)),
                range(max(gap.start, shown.stop), gap.stop),
            )
        )
        self._put(call, path, SeenText(text, tuple(filter(None, pieces))))

    def edited(self, call: Caller, read: Document, after: str) -> None:
        """The agent knows its own change, but learns nothing of what others changed elsewhere in the file."""
        old = self._get(call, read.path)
        if not read.text:
            self._put(call, read.path, SeenText(after, ()))
        elif not old:
            self._put(call, read.path, SeenText(after, (range(count_lines(after)),)))
        elif (text := merge(read.text, old.text, after)) is not None:
            self._put(call, read.path, SeenText(text, (range(count_lines(text)),) if old.unread else ()))

    def _get(self, call: Caller, path: Path) -> SeenText | None:
        return self._sights.get((call.transcript.session_id, path))

    def _put(self, call: Caller, path: Path, sight: SeenText) -> None:
        key = (call.transcript.session_id, path)
        if old := self._sights.pop(key, None):
            self._characters -= len(old.text)
        self._sights[key] = sight
        self._characters += len(sight.text)
        while self._characters > _KEPT_CHARACTERS and len(self._sights) > 1:
            self._characters -= len(self._sights.pop(next(iter(self._sights))).text)
