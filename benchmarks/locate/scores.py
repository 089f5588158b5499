"""Scores the product's own look-up against what each task really changed."""

import sqlite3
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import mean

from server.core.tokens import estimate
from server.workspace.index.lookup import Located, Lookup, Question
from server.workspace.index.precedent import hunks_of
from server.workspace.index.reader import Reader, reading
from server.workspace.index.similar import PastRequest
from server.workspace.index.store import SCHEMA, Postings
from server.workspace.index.weights import Weights

from .tasks import Task, text_before

BUDGET = 3_000


def locate(
    index: Path, clone: Path, task: Task, weights: Weights, past: Sequence[PastRequest], history: bool
) -> Located:
    with reading(index) as reader:
        if not history:
            _hide_history(reader)
        question = Question(task.request, BUDGET, past=past)
        read, hunks = partial(text_before, clone, task), partial(hunks_of, clone)
        return Lookup(reader, weights, question, read, hunks).answer()


def score(task: Task, found: Located) -> dict[str, float]:
    shown = [(e.path, range(e.start_line, e.end_line + 1)) for e in found.excerpts]
    scores = {
        "first": bool(found.files) and found.files[0] in task.changed,
        "file_hit": set(task.changed) <= set(found.files[:5]),
        "line_hit": any(line in lines for path, lines in shown for line in task.changed.get(path, ())),
        "tokens": tokens(found),
        "confidence": found.confidence,
        "nothing": not found.excerpts,
    }
    return scores | ({"test_hit": any(path in task.tests for path, _ in shown)} if task.tests else {})


def tokens(found: Located) -> int:
    printed = []
    for excerpt in found.excerpts:
        printed.append(f"{excerpt.path}:{excerpt.start_line}-{excerpt.end_line} {excerpt.symbol}")
        printed += [f"{n}\t{line}" for n, line in enumerate(excerpt.text.split("\n"), excerpt.start_line)]
    return estimate("\n".join(printed))


def summary(scores: list[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for one in scores for name in one)
    return {"tasks": len(scores)} | {n: round(mean(s[n] for s in scores if n in s), 3) for n in names}


def _hide_history(reader: Reader) -> None:
    """As in a folder that is no checkout."""
    empty = sqlite3.connect(":memory:")
    empty.executescript(SCHEMA)
    reader.commit_postings, reader.catalogue.commit_ages = Postings(empty, "commit_postings"), {}
    for file in reader.catalogue.files.values():
        file.changes = file.recent_changes = file.latest_changes = 0
