"""Fits the index's weights: each model is a softmax over the candidates of one choice."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from server.workspace.index.candidates import shortlist
from server.workspace.index.features import file_rows, piece_rows, request_row
from server.workspace.index.matching import match
from server.workspace.index.query import parse
from server.workspace.index.reader import reading
from server.workspace.index.weights import Weights

from .tasks import Task

_STEPS = 200


class Choice(NamedTuple):
    rows: np.ndarray
    right: list[bool]
    weight: float


class Examples(NamedTuple):
    request: list[Choice]
    files: list[Choice]
    pieces: list[Choice]


def examples(index: Path, task: Task, weight: float) -> Examples:
    """A task that changed nothing stands for small talk."""
    with reading(index) as reader:
        query = parse(task.request)
        matches = match(reader, query, ())
        found = shortlist(reader, matches)
        rows = np.array(file_rows(reader, query, matches, found), np.float32)
        request = np.array(request_row(reader, query, matches, found), np.float32)
    is_task = bool(task.changed)
    made = Examples([Choice(np.stack([request, 0 * request]), [is_task, not is_task], weight)], [], [])
    made.files.append(Choice(rows, [one.file.path in task.changed for one in found], weight))
    for one in found:
        if lines := task.changed.get(one.file.path):
            pieces = piece_rows(query, matches, one)
            spans = [one.outline.pieces[number] for number in pieces]
            right = [any(span.start <= line <= span.end for line in lines) for span in spans]
            rows = np.array(list(pieces.values()), np.float32)
            made.pieces.append(Choice(rows, right, weight / len(task.changed)))
    return made


def fit(made: list[Examples]) -> Weights:
    return Weights(
        _fit([choice for one in made for choice in one.request], each=True, decay=0.0005),
        _fit([choice for one in made for choice in one.files], each=True, decay=0.1),
        _fit([choice for one in made for choice in one.pieces], each=False, decay=0.03),
    )


def _fit(choices: list[Choice], *, each: bool, decay: float) -> list[float]:
    """By Adam. With `each`, all the right rows should score well, and without it any one of them."""
    choices = [choice for choice in choices if any(choice.right)]
    rows = np.concatenate([choice.rows for choice in choices])
    spread = rows.std(0) + 0.05
    x = (rows - rows.mean(0)) / spread
    sizes = [len(choice.rows) for choice in choices]
    starts, group = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    right = np.concatenate([choice.right for choice in choices]).astype(np.float32)
    weight = np.array([choice.weight for choice in choices], np.float32)
    weight = (weight / weight.sum())[group]
    fitted, momentum, variance = np.zeros((3, x.shape[1]), np.float32)
    for step in range(1, _STEPS + 1):
        odds = np.exp(np.clip(x @ fitted, -30, 30))
        wanted = right if each else right * odds
        error = odds / np.add.reduceat(odds, starts)[group] - wanted / np.add.reduceat(wanted, starts)[group]
        slope = x.T @ (weight * error) + decay * fitted
        momentum += 0.1 * (slope - momentum)
        variance += 0.01 * (slope**2 - variance)
        rate = 0.15 * (1 - step / _STEPS) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        fitted -= rate * momentum / (np.sqrt(variance) + 1e-6)
    return (fitted / spread).astype(float).round(4).tolist()
