"""The fitted weights of three linear models, which benchmarks/locate writes."""

from functools import cache
from importlib.resources import files
from math import exp
from operator import mul

import msgspec

from .features import Row


class Weights(msgspec.Struct):
    request: Row
    """Whether a request is about the code at all."""
    files: Row
    """Which file will change."""
    pieces: Row
    """Which piece of that file."""


@cache
def fitted() -> Weights:
    return msgspec.json.decode(files(__package__).joinpath("weights.json").read_bytes(), type=Weights)


def score(weights: Row, row: Row) -> float:
    return float(sum(map(mul, weights, row)))


def chances(scores: list[float]) -> list[float]:
    """The softmax."""
    top = max(scores, default=0)
    odds = [exp(one - top) for one in scores]
    total = sum(odds)
    return [one / total for one in odds]
