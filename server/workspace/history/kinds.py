"""Finds the kinds of change that recur: commits that keep going to the same few places."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ..index.sources import is_source, is_test, subject
from .commits import PastChange

MOST_KINDS = 15
MOST_FILES = 5
FEWEST_COMMITS = 6
_SWEEPING = 12
"""A commit that changes more source files than this says nothing about any of them."""
_HALF_LIFE = 400
"""In source changes. What a project worked on lately says most about what comes next."""
_SEEDS = 150
_TOGETHER = 0.15
_ONE_AT_A_TIME = 0.3
_SERIES_WORTH = 0.6
"""A series leaves the choice of the file to the request, so named files win where they cover as much."""
_WIDEST_SERIES = 1 / 3


class ChangeKind(NamedTuple):
    places: tuple[str, ...]
    """A few files that change together, or one series such as `rules/*.py`. The chief one is first."""
    changes: list[PastChange]
    """Those that it covers, newest first."""


def series_of(path: str) -> str:
    """The pattern for a file and its like in the same folder."""
    return posixpath.join(posixpath.dirname(path), f"*{posixpath.splitext(path)[1]}")


def covers(places: Collection[str], change: PastChange) -> bool:
    """Whether the places hold at least half of the source files that a commit changed."""
    inside = sum(path in places or series_of(path) in places for path in change.sources)
    return len(change.sources) <= min(2 * inside, _SWEEPING)


def find_kinds(changes: Sequence[PastChange], files: set[str], most: int = MOST_KINDS) -> list[ChangeKind]:
    """Pick kinds one by one, each covering the most of what is left. `files` are those that exist now."""
    weights = [0.5 ** (age / _HALF_LIFE) for age in range(len(changes))]
    touching: defaultdict[str, list[int]] = defaultdict(list)
    for age, change in enumerate(changes):
        if len(change.sources) <= _SWEEPING:
            present = change.sources & files
            for place in {*present, *map(series_of, present)}:
                touching[place].append(age)

    def covered(places: tuple[str, ...]) -> set[int]:
        ages = {age for place in places for age in touching[place]}
        return {age for age in ages if covers(places, changes[age])}

    candidates = {places: (1.0, covered(places)) for places in _groups(changes, touching, files, weights)}
    for pattern in _series(changes, touching, files):
        candidates[pattern,] = (_SERIES_WORTH, covered((pattern,)))
    kinds: list[ChangeKind] = []
    taken: set[int] = set()
    while len(kinds) < most:
        gains = {
            places: worth * sum(weights[age] for age in left)
            for places, (worth, ages) in candidates.items()
            if len(left := ages - taken) >= max(FEWEST_COMMITS, len(ages) / 3)
        }
        if not gains:
            break
        best = max(gains, key=gains.__getitem__)
        ages = candidates[best][1]
        kinds.append(ChangeKind(best, [changes[age] for age in sorted(ages)]))
        taken |= ages
    return kinds


def _groups(
    changes: Sequence[PastChange], touching: dict[str, list[int]], files: set[str], weights: list[float]
) -> Iterator[tuple[str, ...]]:
    """Each busy file, with those whose own commits often change it too."""
    churn = {path: sum(weights[age] for age in touching[path]) for path in sorted(files & touching.keys())}
    for seed in sorted(churn, key=lambda path: -churn[path])[:_SEEDS]:
        focused = (changes[age].sources for age in touching[seed] if len(changes[age].sources) <= MOST_FILES)
        shared = Counter(path for sources in focused for path in sources & files if path != seed)
        partners = [path for path in shared if shared[path] >= max(2, _TOGETHER * len(touching[path]))]
        partners.sort(key=lambda path: (-shared[path] * churn[path] / len(touching[path]), path))
        yield seed, *partners[: MOST_FILES - 1]


def _series(changes: Sequence[PastChange], touching: dict[str, list[int]], files: set[str]) -> Iterator[str]:
    """Folders of like files, such as rules or plug-ins, that are changed one at a time with their test."""
    sizes = Counter(map(series_of, filter(is_source, files)))
    widest = sizes.total() * _WIDEST_SERIES
    for pattern, size in sorted(sizes.items()):
        ages = touching.get(pattern, [])
        if MOST_FILES < size <= widest and ages:
            alone = sum(_is_one_with_its_test(changes[age], pattern) for age in ages)
            if alone >= len(ages) * _ONE_AT_A_TIME:
                yield pattern


def _is_one_with_its_test(change: PastChange, pattern: str) -> bool:
    members = [path for path in change.sources if series_of(path) == pattern]
    return len(members) == 1 and subject(members[0]) in map(subject, filter(is_test, change.paths))
