"""Indexed files as they are now, in the editor's buffer or on disk."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from ...core.text import encodable
from ...core.tokens import estimate
from .outlines import Outline, analyse
from .reader import Reader
from .sources import indexable
from .store import digest

MAX_BUFFERS = 8

_analyse = lru_cache(maxsize=MAX_BUFFERS)(analyse)


class CurrentFile:
    def __init__(self, path: str, text: str, outline: Outline) -> None:
        self.path, self.text, self.outline = path, text, outline
        self.lines = encodable(text.replace("\r\n", "\n")).split("\n")

    def cut(self, start: int, end: int) -> str:
        """Lines from 1, inclusive."""
        return "\n".join(self.lines[start - 1 : end])

    def tokens(self, numbers: Iterable[int]) -> int:
        """What some lines cost, each with its number."""
        return estimate("".join([f"{number}\t{self.lines[number - 1]}\n" for number in numbers]))


class CurrentFiles(dict[int, CurrentFile | None]):
    """By id, read when first asked for. None for a file that has no text to show any more.

    A file that differs from the index is outlined anew, and laid over it.
    """

    def __init__(self, reader: Reader, unsaved: Mapping[str, str], read: Callable[[str], str]) -> None:
        self._reader, self._unsaved, self._read = reader, unsaved, read
        for number in list(filter(None, map(reader.catalogue.ids.get, unsaved)))[:MAX_BUFFERS]:
            self.__missing__(number)

    def __missing__(self, number: int) -> CurrentFile | None:
        path = self._reader.catalogue.files[number].path
        text = indexable(path, self._unsaved[path]) if path in self._unsaved else self._read(path)
        if text and digest(text) != self._reader.digest(number):
            self._reader.overlay(number, *_analyse(path, text))
        self[number] = CurrentFile(path, text, self._reader.outline(number)) if text.strip() else None
        return self[number]
