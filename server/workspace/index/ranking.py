"""Ranks the files for one request, and says which of their pieces are worth showing."""

import os
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest

from .candidates import Candidate, shortlist
from .features import file_rows, piece_rows
from .keys import Field, key
from .matching import match
from .network import Networks
from .query import parse
from .reader import Reader
from .similar import PastRequest, companions

Place = tuple[int, int]
"""A file's id, and the number of a piece in it."""

_RARE_NAME = 3
"""A name that more files define than this is not looked up."""
_LEAST_TEST_MERIT = 0.6


class Ranking:
    """`boosts` raises the log odds of some files, by id."""

    def __init__(
        self,
        reader: Reader,
        networks: Networks,
        request: str,
        past: Sequence[PastRequest],
        boosts: Mapping[int, float],
    ) -> None:
        self._reader, self._networks, self._past = reader, networks, past
        self._query = parse(request)
        self._matches = match(reader, self._query, past)
        found = shortlist(reader, self._matches, boosts)
        self._candidates = {one.number: one for one in found}
        rows = file_rows(reader.catalogue, self._query, self._matches, found)
        chances = networks.files.chances(rows, [boosts.get(one.number, 0) for one in found])
        self.files = dict(sorted(zip(self._candidates, chances, strict=True), key=lambda pair: -pair[1]))
        """The chance that each file will change, best first."""

    def pieces(self, number: int) -> dict[int, float]:
        """The chance of a change in each piece of a file, if the file changes."""
        candidate = self._candidates.get(number)
        if not candidate or candidate.outline is not self._reader.outline(number):
            candidate = Candidate(self._reader, self._matches, number)
        rows = piece_rows(self._query, self._matches, candidate)
        return dict(zip(rows, self._networks.pieces.chances(list(rows.values())), strict=True))

    def named(self) -> Iterator[tuple[int, str]]:
        """The names in the first line that are written as code, each with the file that defines it."""
        query = self._query
        names = {key(Field.NAME, n): n for n in query.names if n in query.title_names and query.names[n] == 1}
        defined = self._reader.file_postings.read(names)
        for wanted, name in names.items():
            if 0 < len(postings := defined.get(wanted, ())) <= _RARE_NAME:
                yield max((posting >> 8 for posting in postings), key=self._standing), name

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
