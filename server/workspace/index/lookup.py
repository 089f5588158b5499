"""Answers one request from the index: the likely files, and excerpts of them as they are now."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from types import MappingProxyType
from typing import NamedTuple

from .keys import Field, key
from .network import Networks
from .outlines import analyse
from .ranking import Place, Ranking
from .reader import Reader
from .selection import Excerpt, Selection
from .similar import PastRequest
from .sources import indexable
from .store import digest

MAX_FILES = 20
_LEAST_CONFIDENCE = 0.15
_EXCERPTED_FILES = 6
_LEAST_FILE_CHANCE = 0.02
_LEAST_CHANCE_PER_TOKEN = 0.01 / 400
_ANCHOR_SHARE, _NAME_SHARE, _TEST_SHARE = 0.35, 0.15, 0.12
"""The most of the budget that each may take."""
_ANCHOR_BOOST, _OPEN_BOOST = 1.5, 1.0
_MAX_ANCHORS = _MAX_BUFFERS = 8

_analyse = lru_cache(maxsize=_MAX_BUFFERS)(analyse)


class Question(NamedTuple):
    request: str
    budget: int
    unsaved: Mapping[str, str] = MappingProxyType({})
    anchors: Sequence[tuple[str, str]] = ()
    open_file: str = ""
    known: Mapping[str, Sequence[range]] = MappingProxyType({})
    past: Sequence[PastRequest] = ()


class Located(NamedTuple):
    files: tuple[str, ...] = ()
    """Best first, except that the test to extend is no later than sixth."""
    excerpts: tuple[Excerpt, ...] = ()
    texts: Mapping[str, str] = MappingProxyType({})
    """The whole text of each excerpted file, with its own line endings and no BOM."""
    confidence: float = 0
    """The estimated chance that the change is in the first five files."""


class Lookup:
    """`read` gives the text of a file on disk."""

    def __init__(self, reader: Reader, question: Question, read: Callable[[str], str]) -> None:
        self._reader, self._question, self._read = reader, question, read
        self._ids = reader.catalogue.ids
        self._texts: dict[int, str] = {}

    def answer(self, networks: Networks) -> Located:
        question, files = self._question, self._reader.catalogue.files
        for number in islice(filter(None, map(self._ids.get, question.unsaved)), _MAX_BUFFERS):
            self._load(number)
        anchors = list(islice(self._anchors(), _MAX_ANCHORS))
        boosts = {self._ids[question.open_file]: _OPEN_BOOST} if question.open_file in self._ids else {}
        boosts |= {number: _ANCHOR_BOOST for number, _ in anchors}
        ranking = Ranking(self._reader, networks, question.request, question.past, boosts)
        confidence = sum(islice(ranking.files.values(), 5))
        is_sure = confidence >= _LEAST_CONFIDENCE
        selection = Selection(self._reader, self._texts, question.known, question.budget)
        selection.take(self._definitions(anchors), question.budget * _ANCHOR_SHARE)
        ranked = list(ranking.files) if is_sure else []
        likely = self._likely(ranking) if is_sure else []
        named = list(islice(ranking.named(), _MAX_ANCHORS))
        selection.take(likely, selection.room / 2)
        selection.take(self._definitions(named), question.budget * _NAME_SHARE)
        if is_sure and (test := ranking.test()) and self._load(test):
            chances = ranking.pieces(test)
            best = sorted(chances, key=chances.__getitem__, reverse=True)[:3]
            selection.take([(test, number) for number in best], question.budget * _TEST_SHARE, count=1)
            ranked.insert(5, test)
        selection.take(likely, selection.room)
        order = dict.fromkeys([*ranked, *(number for number, _ in (*anchors, *named))])
        excerpts = tuple(
            one for number in order if self._texts.get(number) for one in selection.excerpts(number)
        )
        return Located(
            tuple(files[number].path for number in order if self._texts.get(number, True))[:MAX_FILES],
            excerpts,
            {excerpt.path: self._texts[self._ids[excerpt.path]] for excerpt in excerpts},
            confidence,
        )

    def _likely(self, ranking: Ranking) -> list[Place]:
        """The pieces that are likely enough to change for what they cost, the best value first."""
        values = {}
        for file, file_chance in islice(ranking.files.items(), _EXCERPTED_FILES):
            if file_chance >= _LEAST_FILE_CHANCE and self._load(file):
                pieces = self._reader.outline(file).pieces
                for number, chance in ranking.pieces(file).items():
                    values[file, number] = file_chance * chance / (pieces[number].tokens + 40)
        best = sorted(values, key=values.__getitem__, reverse=True)
        return [place for place in best if values[place] >= _LEAST_CHANCE_PER_TOKEN]

    def _anchors(self) -> Iterator[tuple[int, str]]:
        """An anchor with no path counts if one file alone defines its symbol."""
        for path, symbol in self._question.anchors:
            if path in self._ids:
                yield self._ids[path], symbol
            elif symbol and not path:
                found = self._reader.file_postings.read([key(Field.NAME, _split(symbol)[-1])]).values()
                yield from ((postings[0] >> 8, symbol) for postings in found if len(postings) == 1)

    def _definitions(self, symbols: list[tuple[int, str]]) -> list[Place]:
        """The start of every definition, before the further parts of any."""
        parts = []
        for file, symbol in symbols:
            if symbol and self._load(file):
                *owners, name = _split(symbol)
                outline = self._reader.outline(file)
                holders = outline.holders(key(Field.NAME, name))
                owned = [n for n in holders if set(owners) <= set(outline.pieces[n].symbol.split("."))]
                for first in (owned or holders)[:1]:
                    piece = outline.pieces[first]
                    count = piece.parts - piece.part if piece.name == name else 1
                    parts += [(part, file, first + part) for part in range(count)]
        return [(file, number) for _, file, number in sorted(parts, key=lambda part: part[0])]

    def _load(self, number: int) -> bool:
        """Reads a file, and outlines it anew if the index is behind. False if it has no text to show."""
        if number not in self._texts:
            path, unsaved = self._reader.catalogue.files[number].path, self._question.unsaved
            text = self._texts[number] = (
                indexable(path, unsaved[path]) if path in unsaved else self._read(path)
            )
            if text and digest(text) != self._reader.digest(number):
                self._reader.overlay(number, *_analyse(path, text))
        return bool(self._texts[number])


def _split(symbol: str) -> list[str]:
    return re.split(r"::|[.#:]", symbol.removesuffix("()"))
