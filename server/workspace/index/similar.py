"""Which files were changed for similar requests: by commits, and by earlier sessions."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from math import log
from typing import NamedTuple

from .keys import Field, key
from .query import CodeQuery
from .reader import Reader

_NEIGHBOURS = 150
_POSTINGS = 10_000
_SESSION_WEIGHT = 2


class PastRequest(NamedTuple):
    message: frozenset[int]
    paths: Sequence[str]


class Votes(NamedTuple):
    total: dict[int, float]
    near: dict[int, float]
    best: dict[int, float]
    """By file: the sum over similar changes, the same with the closest counting far more, and the closest."""


def similar_changes(reader: Reader, query: CodeQuery, past: Sequence[PastRequest]) -> Votes:
    ages = reader.catalogue.commit_ages
    title = {key(Field.TEXT, term) for term in query.title}
    sizes = reader.commit_postings.sizes(query.message)
    weights = {}
    for term in query.message:
        holders = sizes.get(term, 0) + sum(term in request.message for request in past)
        weights[term] = log(1 + (len(ages) + len(past) + 20) / (holders + 1)) * (1 if term in title else 0.3)
    whole = sum(weights.values())

    def likeness(shared: float, terms: int) -> float:
        return float(shared / whole * min(1, (len(weights) + 4) / (terms + 1)) ** 0.4)

    shared: defaultdict[int, float] = defaultdict(float)
    room = _POSTINGS
    rare = [
        term
        for term in sorted(sizes, key=weights.__getitem__, reverse=True)
        if (room := room - sizes[term]) > 0
    ]
    for term, postings in reader.commit_postings.read(rare).items():
        weight = weights[term]
        for posting in postings:
            shared[posting >> 8] += weight
    nearest = reader.commits(nlargest(_NEIGHBOURS, shared, key=lambda n: shared[n] - ages[n] * 1e-6))
    changes = [
        (likeness(shared[number], commit.terms), 0.5 + 0.5 ** (ages[number] / 1_000), commit.paths)
        for number, commit in nearest.items()
    ]
    for request in past:
        if common := request.message.intersection(weights):
            alike = likeness(sum(map(weights.__getitem__, common)), len(request.message))
            changes.append((alike, 1.5 * _SESSION_WEIGHT, list(request.paths)))
    votes = Votes(defaultdict(float), defaultdict(float), defaultdict(float))
    for alike, weight, paths in nlargest(_NEIGHBOURS, changes):
        for number in filter(None, map(reader.catalogue.ids.get, paths)):
            votes.total[number] += alike * weight / len(paths)
            votes.near[number] += alike**3 * weight / len(paths) ** 0.5
            votes.best[number] = max(votes.best[number], alike / len(paths) ** 0.25)
    return votes


def companions(reader: Reader, path: str, past: Sequence[PastRequest], latest: int = 30) -> dict[int, float]:
    """For each file, the share of the latest changes to `path` that changed it too."""
    postings = next(iter(reader.commit_postings.read([key(Field.PATH, path)]).values()), ())
    commits = reader.commits(posting >> 8 for posting in postings[-latest:])
    changes = [*(commit.paths for commit in commits.values()), *(r.paths for r in past if path in r.paths)]
    shares: defaultdict[int, float] = defaultdict(float)
    for paths in changes:
        for number in filter(None, map(reader.catalogue.ids.get, paths)):
            shares[number] += 1 / (len(changes) + 1)
    return shares
