"""Ranks the files for one request, and says which of their pieces are worth showing."""

import os
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import islice

from ...core.words import terms
from .candidates import Candidate, shortlist
from .features import file_rows, piece_rows, request_row
from .keys import Field, key
from .matching import match
from .query import parse
from .reader import Reader
from .similar import PastRequest, companions
from .weights import Weights, chances, score

_RARE_NAME = 3
"""A name that more files define than this is not looked up."""
_LEAST_TEST_MERIT = 0.6


class FileRanking:
    """`boosts` raises the log odds of some files, by id."""

    def __init__(
        self,
        reader: Reader,
        weights: Weights,
        request: str,
        past: Sequence[PastRequest],
        boosts: Mapping[int, float],
    ) -> None:
        self._reader, self._weights, self._past = reader, weights, past
        self._query = parse(request)
        self._matches = match(reader, self._query, past)
        found = shortlist(reader, self._matches, boosts)
        self._candidates = {one.number: one for one in found}
        rows = file_rows(reader, self._query, self._matches, found)
        scores = {
            one.number: score(weights.files, row) + boosts.get(one.number, 0)
            for one, row in zip(found, rows, strict=True)
        }
        best = sorted(scores, key=scores.__getitem__, reverse=True)
        self.files = dict(zip(best, chances([scores[number] for number in best]), strict=True))
        """The chance that each file is the one to change, best first."""
        odds = score(weights.request, request_row(reader, self._query, self._matches, found))
        self.relevance = chances([odds, 0])[0] if self._matches.blend else 0
        """The chance that the request is about the code."""

    def pieces(self, number: int) -> dict[int, float]:
        """The chance of a change in each piece of a file, if the file changes."""
        candidate = self._candidates.get(number)
        if not candidate or candidate.outline is not self._reader.outline(number):
            candidate = Candidate(self._reader, self._matches, number)
        rows = piece_rows(self._query, self._matches, candidate)
        scores = [score(self._weights.pieces, row) for row in rows.values()]
        return dict(zip(rows, chances(scores), strict=True))

    def topic(self) -> dict[str, float]:
        """The request's terms and the best file's name, weighed by how rare they are in the workspace."""
        rarity, files = self._matches.rarity, self._reader.catalogue.files
        topic = {term: rarity[term] / 8 for term in nlargest(30, rarity, key=rarity.__getitem__)}
        for number in islice(self.files, 1):
            topic |= dict.fromkeys(terms(files[number].subject), 0.5)
        return topic | {term: 0.5 + rarity.get(term, 0) / 4 for term in self._query.title}

    def named(self) -> Iterator[tuple[int, str]]:
        """The names in the first line that are written as code, each with the file that defines it."""
        query = self._query
        names = {key(Field.NAME, n): n for n in query.names if n in query.title_names and query.names[n] == 1}
        defined = self._reader.file_postings.read(names)
        for wanted, name in names.items():
            if 0 < len(postings := defined.get(wanted, ())) <= _RARE_NAME:
                yield max((posting >> 8 for posting in postings), key=self._standing), name

    def subject(self) -> str:
        """The first name that the request writes as code, if the workspace defines it."""
        first = next((name for name, weight in self._query.names.items() if weight == 1), "")
        return first if any(name == first for _, name in self.named()) else ""

    def test(self) -> int | None:
        """The test file that goes with the best file, by its name, their shared history and the request."""
        files, blend = self._reader.catalogue.files, self._matches.blend
        best = next(iter(self.files), None)
        if best is None or not files[best].is_source:
            return None
        source = files[best]
        shared = companions(self._reader, source.path, self._past)
        tests = [number for number, file in files.items() if file.is_test]
        matching = nlargest(10, tests, key=lambda number: blend.get(number, 0))
        top = max(blend.values(), default=0) or 1

        def merit(number: int) -> float:
            test = files[number]
            folders = set(source.path.split("/")[:-1])
            nearness = (1 + len(folders.intersection(test.path.split("/")))) / (1 + len(folders))
            is_alike = os.path.splitext(test.path)[1] == os.path.splitext(source.path)[1]
            by_name = (test.subject == source.subject) * nearness
            return 1.5 * shared.get(number, 0) + 0.6 * by_name + blend.get(number, 0) / top + 0.1 * is_alike

        related = [n for n in tests if n in shared or files[n].subject == source.subject]
        chosen = max([*related, *matching], key=merit, default=None)
        return chosen if chosen is not None and merit(chosen) >= _LEAST_TEST_MERIT else None

    def _standing(self, number: int) -> tuple[float, bool]:
        return self.files.get(number, 0), self._reader.catalogue.files[number].is_source
