"""Answers one request from the index: the likely files, and excerpts of them as they are now."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest
from types import MappingProxyType
from typing import NamedTuple

from ...core.words import query_terms
from .current import CurrentFiles
from .focus import focus, symbol_parts
from .keys import Field, key
from .landmarks import keyed_entry, landmarks, mentioned, named_after, siblings
from .precedent import PastHunk, files_of_kind, imports, nearest_commits, places
from .ranking import FileRanking
from .reader import Reader
from .selection import Excerpt, ExcerptSelection, Span
from .similar import PastRequest
from .sources import is_source, is_test
from .weights import Weights

MAX_FILES = 20
_LEAST_RELEVANCE = 0.5
_UNSURE, _SURE = 0.25, 0.6
"""Between these confidences, guesses get from none to all of the budget that the anchors leave."""
_EXCERPTED_FILES = 6
_LEAST_FILE_CHANCE = 0.02
_LEAST_CHANCE_PER_TOKEN = 0.01 / 400
_PRECEDENT_SHARE, _ANCHOR_SHARE, _NAME_SHARE, _TEST_SHARE = 0.5, 0.75, 0.12, 0.12
"""The most of the budget that each may take."""
_LANDMARK_SHARE = 0.3
_ANCHOR_TOKENS, _LEAST_ANCHOR_TOKENS = 900, 150
_ANCHOR_BOOST, _OPEN_BOOST = 1.5, 1.0
"""What is added to a file's log odds."""
_MAX_ANCHORS, _MAX_NAMES = 12, 3
_GUIDE_WEIGHT, _NAME_WEIGHT = 0.25, 0.5
"""Of the terms of the guide and of the anchors' symbols, where one of the request's has about 1."""
_GUIDE_CHARACTERS = 4_000
_SHORT = 400
"""A longer request tends to describe a symptom, and not a change of a kind that earlier commits made."""


class Question(NamedTuple):
    request: str
    budget: int
    unsaved: Mapping[str, str] = MappingProxyType({})
    anchors: Sequence[tuple[str, str]] = ()
    guide: str = ""
    open_file: str = ""
    past: Sequence[PastRequest] = ()


class Located(NamedTuple):
    files: tuple[str, ...] = ()
    """Best first, except that the test to extend is no later than sixth."""
    excerpts: tuple[Excerpt, ...] = ()
    texts: Mapping[str, str] = MappingProxyType({})
    """The whole text of each excerpted file, with its own line endings and no BOM."""
    confidence: float = 0
    """From 0 to 1, how sure the ranking is of its first five files."""
    subject: str = ""
    """The existing definition that the request is about, if it opens with one."""


class Lookup:
    """`read` gives the text of a file on disk, and `hunks` what commits added to each file."""

    def __init__(
        self,
        reader: Reader,
        weights: Weights,
        question: Question,
        read: Callable[[str], str],
        hunks: Callable[[tuple[str, ...]], Mapping[str, list[PastHunk]]],
    ) -> None:
        self._reader, self._question, self._hunks = reader, question, hunks
        self._current = CurrentFiles(reader, question.unsaved, read)
        self._anchors = list(dict.fromkeys(self._resolve_anchors()))[: 3 * _MAX_ANCHORS]
        opened = reader.catalogue.ids.get(question.open_file)
        boosts = {opened: _OPEN_BOOST} if opened else {}
        boosts |= {number: _ANCHOR_BOOST for number, _ in self._anchors}
        self._ranking = FileRanking(reader, weights, question.request, question.past, boosts)

    def answer(self) -> Located:
        ranking, budget = self._ranking, self._question.budget
        selection = ExcerptSelection(budget)
        order = self._take_known_places(selection)
        confidence = ranking.relevance * sum(islice(ranking.files.values(), 5))
        if ranking.relevance >= _LEAST_RELEVANCE:
            selection.room = int(selection.room * min(1, max(0, confidence - _UNSURE) / (_SURE - _UNSURE)))
            likely, named, test = self._likely(), list(islice(ranking.named(), _MAX_NAMES)), ranking.test()
            selection.take(likely, selection.room / 2)
            selection.take(self._focus(named, budget * _NAME_SHARE), budget * _NAME_SHARE)
            symbol = named_after(ranking.subject(), self._current[test]) if test else ""
            if test and (symbol or test not in order):
                selection.take(self._focus([(test, symbol)], budget * _TEST_SHARE), count=1)
            selection.take(likely)
            ranked = list(ranking.files)
            order = [*ranked[:5], *([test] if test else []), *order, *(n for n, _ in named), *ranked[5:]]
        order = [number for number in dict.fromkeys(order) if self._current.get(number, True)]
        shown = {file: [*selection.excerpts(file)] for file in filter(None, map(self._current.get, order))}
        return Located(
            tuple(self._reader.catalogue.files[number].path for number in order[:MAX_FILES]),
            tuple(chain.from_iterable(shown.values())),
            {file.path: file.text for file, excerpts in shown.items() if excerpts},
            confidence,
            ranking.subject(),
        )

    def _take_known_places(self, selection: ExcerptSelection) -> list[int]:
        """Selects what the skill and earlier commits point to, and returns those files."""
        request, budget, ranking = self._question.request, self._question.budget, self._ranking
        numbers = sorted({number for number, _ in self._anchors}, key=lambda n: -ranking.files.get(n, 0))
        files = {number: file for number in numbers if (file := self._current[number])}
        precedent, models = self._precedent(), mentioned(request, files)[:_MAX_NAMES]
        earlier = list(chain.from_iterable(precedent.values()))
        selection.take(self._focus(models, budget * _NAME_SHARE))
        selection.take(earlier, budget * _ANCHOR_SHARE)
        tests = [spans[0] for spans in precedent.values() if spans and is_test(spans[0].file.path)]
        selection.take(span for near in tests for span in keyed_entry(request, near))
        symbols = [symbol for _, symbol in (*models, *siblings(files, ranking), *self._anchors) if symbol]
        selection.take(landmarks(request, files.values(), symbols), budget * _LANDMARK_SHARE)
        appended = [span.file for span in earlier if files and span.is_at_end]
        for file in sorted(appended, key=lambda file: not is_source(file.path)):
            selection.take(imports(file))
        leading = list(islice(ranking.files, 1))
        anchors = [one for one in self._anchors if one[0] in leading or not precedent.get(one[0])]
        anchors = anchors[: min(_MAX_ANCHORS, selection.room // _LEAST_ANCHOR_TOKENS)]
        selection.take(self._focus(anchors, selection.room * _ANCHOR_SHARE))
        return [*precedent, *(number for number, _ in anchors)]

    def _precedent(self) -> dict[int, list[Span]]:
        """By file, where the nearest commits of the request's kind made their changes."""
        reader, question, chances = self._reader, self._question, self._ranking.files
        anchored = {number for number, _ in self._anchors}
        is_like_a_commit = self._ranking.relevance >= _LEAST_RELEVANCE and len(question.request) <= _SHORT
        if not question.budget or not (anchored or is_like_a_commit):
            return {}
        kind = files_of_kind(reader, chances, anchored)
        commits = nearest_commits(reader, question.request, chances, kind, 0 if anchored else 2)
        # With no skill to say that the task recurs, the main file is left to the ranking.
        paths = {reader.catalogue.files[number].path: number for number in (kind if anchored else kind[1:])}
        found = self._hunks(commits) if commits and paths else {}
        hunks = {paths[path]: its for path, its in found.items() if path in paths}
        tokens = question.budget * _PRECEDENT_SHARE * (1 if anchored else 0.3)
        share = tokens / max(1, sum(map(len, hunks.values())))
        return {n: [*places(file, its, share)] for n, its in hunks.items() if (file := self._current[n])}

    def _likely(self) -> list[Span]:
        """The pieces that are likely enough to change for what they cost, the best value first."""
        values = {}
        for number, file_chance in islice(self._ranking.files.items(), _EXCERPTED_FILES):
            if file_chance >= _LEAST_FILE_CHANCE and (file := self._current[number]):
                for at, chance in self._ranking.pieces(number).items():
                    piece = file.outline.pieces[at]
                    value = self._ranking.relevance * file_chance * chance / (piece.tokens + 40)
                    values[Span(file, piece.start, piece.end)] = value
        best = sorted(values, key=values.__getitem__, reverse=True)
        return [span for span in best if values[span] >= _LEAST_CHANCE_PER_TOKEN]

    def _focus(self, targets: list[tuple[int, str]], tokens: float) -> list[Span]:
        """Each file or symbol gets an equal share, and its first span comes before the second of any."""
        topic = dict.fromkeys(query_terms(self._question.guide[:_GUIDE_CHARACTERS]), _GUIDE_WEIGHT)
        topic |= dict.fromkeys(query_terms(" ".join(symbol for _, symbol in self._anchors)), _NAME_WEIGHT)
        topic |= self._ranking.topic()
        share = min(_ANCHOR_TOKENS, tokens / max(1, len(targets)))
        spans = [focus(file, symbol, topic, share) for n, symbol in targets if (file := self._current[n])]
        return list(filter(None, chain.from_iterable(zip_longest(*spans))))

    def _resolve_anchors(self) -> Iterator[tuple[int, str]]:
        """An anchor with no path counts if one file alone defines its symbol."""
        for path, symbol in self._question.anchors:
            if number := self._reader.catalogue.ids.get(path):
                yield number, symbol
            elif symbol and not path:
                found = self._reader.file_postings.read([key(Field.NAME, symbol_parts(symbol)[-1])]).values()
                yield from ((postings[0] >> 8, symbol) for postings in found if len(postings) == 1)
