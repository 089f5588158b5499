"""The two small fitted networks: one says which file will change, and one which piece of a file."""

from functools import cache
from importlib.resources import files
from math import exp
from operator import mul

import msgspec

from .features import Row


class Network(msgspec.Struct):
    """A linear score plus one hidden layer. Each list of weights ends in its bias."""

    linear: list[float]
    hidden: list[list[float]]
    output: list[float]

    def chances(self, rows: list[Row], boosts: list[float] | None = None) -> list[float]:
        """That each row is the one. What they lack of 1 is the chance that none is."""
        scores = [self._score([*row, 1]) for row in rows]
        if boosts:
            scores = [score + boost for score, boost in zip(scores, boosts, strict=True)]
        top = max([0, *scores])
        odds = [exp(score - top) for score in scores]
        total = sum(odds) + exp(-top)
        return [value / total for value in odds]

    def _score(self, row: Row) -> float:
        active = [max(0, sum(map(mul, unit, row))) for unit in self.hidden]
        return float(sum(map(mul, self.linear, row)) + sum(map(mul, self.output, active)))


class Networks(msgspec.Struct):
    files: Network
    pieces: Network


@cache
def fitted() -> Networks:
    return msgspec.json.decode(files(__package__).joinpath("weights.json").read_bytes(), type=Networks)
