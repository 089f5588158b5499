"""Fits the networks, with a softmax over each task's candidates and one more choice for "none of them"."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from server.workspace.index.candidates import shortlist
from server.workspace.index.features import file_rows, piece_rows
from server.workspace.index.matching import match
from server.workspace.index.network import Network, Networks
from server.workspace.index.query import parse
from server.workspace.index.reader import reading

from .tasks import Task

SMALL_TALK = Path(__file__).with_name("small_talk.txt").read_text().splitlines()
"""Written by a model. The even lines are for fitting, and the odd ones for checking."""


class Choice(NamedTuple):
    rows: np.ndarray
    right: list[bool]
    weight: float


class Examples(NamedTuple):
    files: list[Choice]
    pieces: list[Choice]


def examples(index: Path, task: Task, weight: float) -> Examples:
    with reading(index) as reader:
        query = parse(task.request)
        matches = match(reader, query, ())
        found = shortlist(reader, matches)
    made = Examples([], [])
    if found:
        rows = np.array(file_rows(reader.catalogue, query, matches, found), np.float32)
        made.files.append(Choice(rows, [one.file.path in task.changed for one in found], weight))
    for one in found:
        if lines := task.changed.get(one.file.path):
            pieces = piece_rows(query, matches, one)
            spans = [one.outline.pieces[number] for number in pieces]
            right = [any(span.start <= line <= span.end for line in lines) for span in spans]
            rows = np.array(list(pieces.values()), np.float32)
            made.pieces.append(Choice(rows, right, weight / len(task.changed)))
    return made


def fit(made: list[Examples]) -> Networks:
    files = _fit([choice for one in made for choice in one.files], each=True)
    return Networks(files, _fit([choice for one in made for choice in one.pieces], each=False))


def _fit(choices: list[Choice], each: bool, units: int = 8, decay: float = 0.01, steps: int = 250) -> Network:
    """With `each`, all the right rows should score well, and without it any one of them."""
    rows = np.concatenate([choice.rows for choice in choices])
    mean, spread = rows.mean(0), rows.std(0) + 0.05
    x = np.hstack([(rows - mean) / spread, np.ones((len(rows), 1), np.float32)])
    sizes = [len(choice.rows) for choice in choices]
    starts, group = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    right = np.concatenate([choice.right for choice in choices]).astype(np.float32)
    weight = np.array([choice.weight for choice in choices], np.float32)
    weight = (weight / weight.sum())[group]
    random = np.random.default_rng(0)
    first = random.normal(0, 0.05, (x.shape[1], units + 1)).astype(np.float32)
    output = np.resize(np.array([0.3, -0.3], np.float32), units)
    moments = [(np.zeros_like(p), np.zeros_like(p)) for p in (first, output)]
    for step in range(1, steps + 1):
        sums = x @ first
        active = np.maximum(sums[:, 1:], 0)
        odds = np.exp(np.clip(sums[:, 0] + active @ output, -30, 30))
        wanted = right if each else right * odds
        error = odds / (np.add.reduceat(odds, starts) + 1)[group]
        error = weight * (error - wanted / (np.add.reduceat(wanted, starts) + 1e-20)[group])
        back = np.hstack([error[:, None], np.outer(error, output) * (active > 0)])
        shrink = decay * first
        shrink[-1] = 0
        slopes = x.T @ back + shrink, active.T @ error + decay * output
        for value, slope, (m, v) in zip((first, output), slopes, moments, strict=True):  # Adam
            m += 0.1 * (slope - m)
            v += 0.01 * (slope**2 - v)
            rate = 0.04 * (1 - step / steps) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            value -= rate * m / (np.sqrt(v) + 1e-6)
    scaled = first[:-1] / spread[:, None]
    linear, *hidden = np.vstack([scaled, first[-1] - mean @ scaled]).T.astype(float).round(4).tolist()
    return Network(linear, hidden, output.astype(float).round(4).tolist())
