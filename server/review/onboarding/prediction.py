"""Tests a skill against later commits of its kind, which its writer never saw."""

import fnmatch
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ...core.errors import NightdeskError
from ...core.symbols import supports
from ...skills.anchors.mentions import lines_of
from ...workspace.history.commits import PastChange
from ...workspace.history.examples import changed_definitions
from ...workspace.history.kinds import ChangeKind, covers, series_of
from ...workspace.index.sources import is_source
from ..claims import SPAN
from ..runs import PLACEHOLDER

MOST_FILES_NAMED, MOST_NAMES = 8, 30
_MOST_HELD_BACK = 15
_FILES_SHARE, _CLOSER_SHARE = 0.5, 0.2


class NamedPlaces(NamedTuple):
    paths: set[str]
    """Source files, and the kind's series if it is named."""
    symbols: set[str]
    others: set[str]
    """Patterns for what goes with the change, such as its test."""


class Prediction(NamedTuple):
    later: int
    by_file: int
    closer: int
    """The kind was mined by its files, so those are easy to predict. This count is of something more."""
    what: Literal["symbols", "other files"]

    @property
    def holds(self) -> bool:
        return self.by_file >= self.later * _FILES_SHARE and self.closer >= self.later * _CLOSER_SHARE

    def __str__(self) -> str:
        found = f"its files predict {self.by_file}, and its {self.what} {self.closer}"
        return f"of {self.later} later commits that were not shown, {found}"


def split(kind: ChangeKind) -> tuple[list[PastChange], list[PastChange]]:
    """The earlier commits, which may be shown, and the newest third, which is held back."""
    held = min(len(kind.changes) // 3, _MOST_HELD_BACK)
    return kind.changes[held:], kind.changes[:held]


def places_named(text: str, kind: ChangeKind, files: set[str]) -> NamedPlaces:
    """What a skill's prose names in backticks. Raises if that is nothing, or too much to be a prediction."""
    named = NamedPlaces(set(), set(), set())
    for span in (s for _, line, is_code in lines_of(text) if not is_code for s in SPAN.findall(line)):
        path, _, rest = PLACEHOLDER.sub("*", span).removeprefix("./").partition(":")
        if path in files or "/" in path:
            if "*" in posixpath.basename(path) and series_of(path) in kind.places:
                named.paths.add(series_of(path))
            elif path in files and is_source(path):
                named.paths.add(path)
            else:
                named.others.add(path.replace("[", "[[]") + "*" * path.endswith("/"))
            span = rest
        if name := re.search(r"(\w+)[?!]?(\(.*\))?$", span):
            named.symbols.add(name[1])
    if not named.paths or not (named.symbols if _has_symbols(kind) else named.others):
        raise NightdeskError(
            "Nothing was saved: name the files and tests by their whole paths, and the symbols, in backticks."
        )
    if len(named.paths) > MOST_FILES_NAMED or len(named.symbols) > MOST_NAMES:
        raise NightdeskError(
            f"Nothing was saved: name at most {MOST_FILES_NAMED} source files and {MOST_NAMES} symbols."
        )
    return named


def predict(root: Path, named: NamedPlaces, kind: ChangeKind, later: Sequence[PastChange]) -> Prediction:
    covered = [change for change in later if covers(named.paths, change)]
    if _has_symbols(kind):
        changed = (changed_definitions(root, change, change.sources & named.paths) for change in covered)
        hits = sum(any(each.name.rstrip("?!") in named.symbols for _, each in found) for found in changed)
        return Prediction(len(later), len(covered), hits, "symbols")
    others = ({*change.paths} - change.sources for change in covered)
    hits = sum(any(fnmatch.filter(paths, pattern) for pattern in named.others) for paths in others)
    return Prediction(len(later), len(covered), hits, "other files")


def _has_symbols(kind: ChangeKind) -> bool:
    return supports(kind.places[0]) and kind.places[0] != series_of(kind.places[0])
