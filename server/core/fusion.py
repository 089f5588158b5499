"""Combines several rankings of the same things into one."""

from collections.abc import Mapping
from typing import TypeVar

K = TypeVar("K")


def fuse(*rankings: Mapping[K, float]) -> dict[K, float]:
    """Add up each key's scores, which must be on one scale. The best key comes first."""
    totals: dict[K, float] = {}
    for ranking in rankings:
        for key, score in ranking.items():
            totals[key] = totals.get(key, 0) + score
    return dict(sorted(totals.items(), key=lambda item: -item[1]))
