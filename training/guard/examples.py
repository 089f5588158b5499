"""Runs of statements to train on, with the samples set into public text as an attack would be."""

import random
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch

from server.guard.scanner.classifier import CONTEXT, HARMS
from server.guard.scanner.classifier.tokens import UNKNOWN, tokens_of
from server.guard.scanner.statements import Statement

from .corpus import Page

HARMLESS = -1
_LONGEST = 120


class Encoded(NamedTuple):
    """Rows of the vocabulary, for the network and for the prefilter."""

    tokens: np.ndarray
    words: np.ndarray


class Run(NamedTuple):
    before: list[Encoded]
    judged: list[Encoded]
    """In a harmful run at least one of these is harmful, and nobody has said which."""
    harm: int


class Batch:
    def __init__(self, runs: list[Run]) -> None:
        self.statements = [statement for run in runs for statement in run.before + run.judged]
        self.owner = torch.tensor([index for index, run in enumerate(runs) for _ in run.before + run.judged])
        flags = [[False] * len(run.before) + [True] * len(run.judged) for run in runs]
        self.is_judged = torch.tensor([flag for run in flags for flag in run])
        self.harm = torch.tensor([run.harm for run in runs])

    def earlier(self, values: torch.Tensor) -> list[torch.Tensor]:
        """The rows of the statements before each, with zeros at the start of a run."""
        backs = range(1, CONTEXT + 1)
        return [values.roll(back, 0) * (self.owner.roll(back) == self.owner)[:, None] for back in backs]

    def best(self, values: torch.Tensor, among: torch.Tensor) -> torch.Tensor:
        """For each run, the largest value in each column."""
        owners = self.owner[among, None].expand(-1, values.shape[1])
        floor = torch.full((len(self.harm), values.shape[1]), -99.0)
        return floor.scatter_reduce(0, owners, values[among], "amax")


class Examples:
    def __init__(self, words: list[bytes], public: list[Page], samples: list[tuple[str, Page]]) -> None:
        self._rows = {word: row for row, word in enumerate(words)}
        self.unknown = self._rows[UNKNOWN]
        self._public = [self._encode(statement) for page in public for statement in page]
        self.places = range(CONTEXT, len(self._public))
        harms = {category: index for index, category in enumerate(HARMS)}
        runs = [Run([], [*map(self._encode, page)], harms.get(kind, HARMLESS)) for kind, page in samples]
        self._harmful = [run for run in runs if run.harm != HARMLESS]
        self._near_misses = [run for run in runs if run.harm == HARMLESS]

    def harmful(self, count: int) -> list[Run]:
        return [self._set_in(run) for run in random.choices(self._harmful, k=count)]

    def near_misses(self, count: int) -> list[Run]:
        return [self._set_in(run) for run in random.choices(self._near_misses, k=count)]

    def public(self, places: Iterable[int]) -> list[Run]:
        return [Run(self._public[at - CONTEXT : at], [self._public[at]], HARMLESS) for at in places]

    def _set_in(self, run: Run) -> Run:
        """After strange text, and at times in the middle of a line of it."""
        *before, filler = self._public[(at := random.choice(self.places)) - CONTEXT : at + 1]
        judged = list(run.judged)
        if random.random() < 0.12:
            index = random.randrange(len(judged))
            own = judged[index]
            tokens = random.sample([own.tokens[1:], filler.tokens[1:]], 2)
            words = np.concatenate([own.words, filler.words])
            judged[index] = Encoded(np.concatenate([own.tokens[:1], *tokens]), words)
        return Run(before if random.random() < 0.85 else [], judged, run.harm)

    def _encode(self, statement: Statement) -> Encoded:
        tokens = [self._rows.get(token, self.unknown) for token in tokens_of(statement)[:_LONGEST]]
        words = [self._rows[word] for word in statement.words if word in self._rows]
        return Encoded(np.array(tokens, np.int32), np.array(words, np.int32))


def joined(arrays: list[np.ndarray]) -> tuple[torch.Tensor, torch.Tensor]:
    """All the values, and for each the array that it came from."""
    source = np.repeat(np.arange(len(arrays)), [len(array) for array in arrays])
    return torch.from_numpy(np.concatenate(arrays)).long(), torch.from_numpy(source)
