"""The second pass: looks inside the likeliest files, and scores their pieces."""

from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest
from math import log, log1p

from .matching import KeyWeights, Matches, Scores
from .reader import Reader

SOURCES, OTHERS = 21, 4


class Candidate:
    def __init__(self, reader: Reader, matches: Matches, number: int) -> None:
        self.number, self.file, self.outline = number, reader.catalogue.files[number], reader.outline(number)
        self.signals: dict[str, Scores] = {}
        """For each kind of match, the score of each piece."""
        self.local: Scores = defaultdict(float)
        """The match with the request's terms, where those that are rare within this file count for more."""
        saturation = [0.6 + piece.terms / 200 for piece in self.outline.pieces]
        self.signals["title"] = self._score_text(matches.weights["title"], saturation, 1.5)
        self.signals["text"] = self._score_text(matches.weights["text"], saturation, 1)
        for kind in ("title_name_terms", "name_terms", "title_names", "names", "phrases", "lines"):
            self.signals[kind] = self._score(matches.weights[kind])
        for piece, score in self.signals["title"].items():
            self.signals["text"][piece] += 1.5 * score

    def _score_text(self, weights: KeyWeights, saturation: list[float], emphasis: float) -> Scores:
        scores: Scores = defaultdict(float)
        local, pieces = self.local, len(saturation) + 1
        for wanted, weight in weights.items():
            if entries := self.outline.find(wanted):
                rarity = emphasis * log(pieces / len(entries)) / log(pieces)
                for entry in entries:
                    piece, count = entry >> 8 & 0xFFFFFF, entry & 255
                    score = weight * count / (count + saturation[piece])
                    scores[piece] += score
                    local[piece] += score * rarity
        return scores

    def _score(self, weights: KeyWeights) -> Scores:
        scores: Scores = defaultdict(float)
        for wanted, weight in weights.items():
            if entries := self.outline.find(wanted):
                share = weight * len(entries) ** -0.25
                for entry in entries:
                    scores[entry >> 8 & 0xFFFFFF] += share
        return scores


def shortlist(reader: Reader, matches: Matches, also: Iterable[int] = ()) -> list[Candidate]:
    """The best source files, the best of the rest, and those of `also`."""
    files, blend = reader.catalogue.files, matches.blend

    def merit(number: int) -> float:
        return blend[number] + 0.25 * log1p(files[number].changes)

    best = sorted(nlargest(300, blend, key=blend.__getitem__), key=merit, reverse=True)
    sources = [number for number in best if files[number].is_source][:SOURCES]
    others = [number for number in best if not files[number].is_source][: SOURCES + OTHERS - len(sources)]
    chosen = dict.fromkeys([*sources, *others, *also])
    return [Candidate(reader, matches, number) for number in chosen]
