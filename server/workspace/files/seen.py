"""What each conversation has been shown of each file, so that no edit destroys text it never saw."""

import asyncio
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ...core.diffs import changes, merge
from ...core.errors import NightdeskError
from ...core.lines import count_lines, split_lines
from ...core.stamps import Stamp, stamp, stamp_of
from ..caller import Caller
from .bounds import Bounds
from .documents import Document, load_saved, offload
from .encoding import plain
from .paging import heading, masked, page
from .recall import recall

_FOLLOWED_FILES = 100
_KEPT_CHARACTERS = 12_000_000


class SeenText(NamedTuple):
    text: str
    unread: tuple[range, ...]
    """Lines of that text which were not shown, from 0."""
    stamp: Stamp = None
    """Of the file, when it was last found to hold just that text."""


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

    def show(self, call: Caller, document: Document, spans: Sequence[range]) -> str:
        """Gives masked, numbered excerpts for a message, and records them. Lines count from 0."""
        text, excerpts = document.existing_text(), []
        lines = split_lines(text)
        for span in spans:
            found = page(masked(lines, span, self._bounds.masker.mask), span.start, len(lines), sys.maxsize)
            excerpts.append(f"{heading(document.name, found.lines)}\n{found.text}")
            self.read(call, document.path, text, range(0) if found.cut else found.lines, len(lines))
        is_at_end = not any(map(str.strip, lines[spans[-1].stop :]))
        return "\n".join([*excerpts, "[End of file]"] if is_at_end else excerpts)

    def read(self, call: Caller, path: Path, text: str, shown: range, lines: int) -> None:
        """Records that those lines of `text`, which has `lines` in all, were shown."""
        old = self._get(call, path)
        if old and old.text != text and len(shown) < lines:
            old = _updated(old, text, shown)
            if old.text != text:
                self._put(call, path, old)
                return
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

    @asynccontextmanager
    async def following_command(self, call: Caller) -> AsyncIterator[None]:
        """What a command inside this block changes, such as a formatter, does not make an edit stale."""
        before: dict[Path, tuple[Stamp, str]] = {}
        mine = [
            (path, seen)
            for (owner, path), seen in self._sights.items()
            if owner == call.transcript.session_id
        ]
        for path, seen in mine[-_FOLLOWED_FILES:]:
            if seen.stamp and seen.stamp == stamp(path):
                before[path] = seen.stamp, seen.text
            elif document := await self._on_disk(path):
                before[path] = stamp_of(document.status), document.existing_text()
                if document.text == seen.text and self._get(call, path) is seen:
                    self._put(call, path, seen._replace(stamp=stamp_of(document.status)))
        yield
        for path, (known, text) in before.items():
            if stamp(path) != known and (document := await self._on_disk(path)) and document.text != text:
                await self._changed_by_command(call, document, text)

    async def _changed_by_command(self, call: Caller, now: Document, before: str) -> None:
        if not (old := self._get(call, now.path)):
            return
        after = now.existing_text()
        if (text := await offload(len(after), lambda: merge(before, old.text, after))) is not None:
            self._put(call, now.path, SeenText(text, (range(count_lines(text)),)))

    async def _on_disk(self, path: Path) -> Document | None:
        with suppress(NightdeskError, OSError):
            document = await load_saved(path, path.name)
            return None if document.text is None else document
        return None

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


def _updated(old: SeenText, text: str, shown: range) -> SeenText:
    """A page of a changed file teaches the changes on that page, and no others."""
    known, lines = split_lines(old.text), split_lines(text)
    whole = not old.unread
    for change in reversed(changes(split_lines(plain(old.text)), split_lines(plain(text)))):
        if (
            change.new_start < shown.stop + (change.new_start == change.new_end)
            and change.new_end > shown.start
        ):
            known[change.start : change.end] = lines[change.new_start : change.new_end]
            whole = whole and shown.start <= change.new_start and change.new_end <= shown.stop
    if plain(joined := "".join(known)) == plain(text):
        joined = text
    return SeenText(joined, () if whole else (range(len(known)),))
