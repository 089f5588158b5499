"""Training the sum of word weights that keeps most statements from the network."""

import random
from typing import NamedTuple

import torch
from torch.nn.functional import softplus

from .examples import HARMLESS, Batch, Examples, joined
from .vocabulary import MEANING

FOR_SMALL_NETWORK, _FOR_TRAINING = 0.015, 0.05
"""Shares of public statements."""
_STEPS = 4000


class Prefilter(NamedTuple):
    pairs: torch.Tensor
    threshold: float
    closest: list[int]
    """The places of the public statements that pass it or nearly do, on which the network is trained."""

    def margins(self, batch: Batch) -> torch.Tensor:
        words, source = joined([statement.words for statement in batch.statements])
        return _sums(batch, self.pairs[words], source) - self.threshold


def train(examples: Examples, meanings: torch.Tensor) -> Prefilter:
    by_meaning, own = torch.nn.Linear(MEANING, 2), torch.zeros(len(meanings), 2, requires_grad=True)
    bias = torch.tensor(-2.0, requires_grad=True)
    optimiser = torch.optim.Adam([*by_meaning.parameters(), own, bias])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=_STEPS, pct_start=0.1)

    def pairs(words: torch.Tensor) -> torch.Tensor:
        return 0.3 * by_meaning(meanings[words]) + 3 * own[words]

    for _ in range(_STEPS):
        batch = Batch(examples.harmful(64) + examples.public(random.choices(examples.places, k=192)))
        words, source = joined([statement.words for statement in batch.statements])
        kept = torch.rand(len(words)) > 0.1
        distinct, which = words[kept].unique(return_inverse=True)
        sums = _sums(batch, pairs(distinct)[which], source[kept])
        scores, harmless = batch.best(sums, batch.is_judged)[:, 0] + bias, batch.harm == HARMLESS
        loss = (
            softplus(-scores[~harmless]).mean()
            + softplus(scores[harmless]).mean()
            + 5e-4 * own.square().sum()
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return _set(examples, pairs(torch.arange(len(meanings))).detach())


def _set(examples: Examples, pairs: torch.Tensor) -> Prefilter:
    places, parts = torch.tensor(examples.places), []
    for part in places.split(10_000):
        batch = Batch(examples.public(part.tolist()))
        parts.append(Prefilter(pairs, 0.0, []).margins(batch)[batch.is_judged, 0])
    sums = torch.cat(parts)
    closest = places[sums > sums.quantile(1 - _FOR_TRAINING)]
    return Prefilter(pairs, sums.quantile(1 - FOR_SMALL_NETWORK).item(), closest.tolist())


def _sums(batch: Batch, pairs: torch.Tensor, source: torch.Tensor) -> torch.Tensor:
    totals = torch.zeros(len(batch.statements), 2).index_add(0, source, pairs)
    return totals[:, :1] + sum(batch.earlier(totals[:, 1:].relu()))
