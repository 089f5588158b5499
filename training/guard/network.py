"""Training the networks that `server/guard/scanner/classifier/network.py` runs."""

import random
from functools import reduce
from typing import NamedTuple

import torch
from torch import nn
from torch.nn.functional import cross_entropy, dropout, pad, softplus

from server.guard.scanner.classifier import HARMS

from .examples import HARMLESS, Batch, Examples, joined
from .prefilter import Prefilter
from .vocabulary import MEANING

_OWN_SHARE = 0.7
_SEARCHES, _HARDEST = 6, 2500


class Design(NamedTuple):
    width: int
    channels: int
    units: int
    blur: float
    dropout: float
    decay: float
    steps: int


SMALL_NETWORK = Design(16, 96, 24, 0.2, 0.1, 0.05, 12_000)
ENSEMBLE = (
    Design(32, 192, 48, 0.2, 0.1, 0.05, 16_000),
    Design(32, 224, 48, 0.4, 0.2, 0.05, 15_000),
    Design(48, 288, 64, 0.4, 0.3, 0.1, 16_000),
)
"""Unlike each other, so that they seldom make the same mistake."""


class Network(nn.Module):
    def __init__(self, design: Design, meanings: torch.Tensor, unknown: int) -> None:
        super().__init__()
        self.design, self.meanings, self.unknown = design, meanings, unknown
        width, channels, units, *_ = design
        self.by_meaning = nn.Linear(MEANING, width)
        self.own = nn.Embedding.from_pretrained(torch.zeros(len(meanings), width), freeze=False, sparse=True)
        self.filters = nn.Linear(3 * width, channels)
        self.hidden, self.output = nn.Linear(2 * channels, units), nn.Linear(units, len(HARMS))

    def forward(self, batch: Batch) -> torch.Tensor:
        own = self._pool(batch)
        levels = torch.cat([own, reduce(torch.maximum, batch.earlier(own))], 1)
        return self.output(self.hidden(dropout(levels, self.design.dropout, self.training)).relu())

    def embed(self, words: torch.Tensor) -> torch.Tensor:
        """In training a word often has only its blurred meaning, as a word that was never seen has."""
        if not self.training:
            return self.by_meaning(self.meanings[words]) + _OWN_SHARE * self.own(words)
        blurred = self.meanings[words] + self.design.blur * torch.randn(len(words), MEANING)
        return self.by_meaning(blurred) + self.own(words) * (torch.rand(len(words), 1) < _OWN_SHARE)

    def _pool(self, batch: Batch) -> torch.Tensor:
        tokens, source = joined([statement.tokens for statement in batch.statements])
        if self.training:
            tokens = tokens.masked_fill(torch.rand(len(tokens)) < 0.07, self.unknown)
        distinct, which = tokens.unique(return_inverse=True)
        nothing, apart = len(distinct), source[1:] != source[:-1]
        lefts = pad(which[:-1].masked_fill(apart, nothing), (1, 0), value=nothing)
        rights = pad(which[1:].masked_fill(apart, nothing), (0, 1), value=nothing)
        table = pad(self.embed(distinct), (0, 0, 0, 1))
        windows = self.filters(
            table.index_select(0, torch.stack([lefts, which, rights], 1).flatten()).view(len(which), -1)
        )
        return _LargestOfEach.apply(windows, source, len(batch.statements))


class _LargestOfEach(torch.autograd.Function):
    """`scatter_reduce` with a floor of zero. Its own gradient takes several times as long."""

    @staticmethod
    def forward(ctx, windows: torch.Tensor, source: torch.Tensor, count: int) -> torch.Tensor:
        largest = torch.zeros(count, windows.shape[1]).scatter_reduce_(
            0, source[:, None].expand_as(windows), windows, "amax"
        )
        ctx.save_for_backward(windows, source, largest)
        return largest

    @staticmethod
    def backward(ctx, gradient: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        windows, source, largest = ctx.saved_tensors
        return gradient.index_select(0, source).mul_(largest.index_select(0, source).eq_(windows)), None, None


def train(design: Design, examples: Examples, meanings: torch.Tensor, prefilter: Prefilter) -> Network:
    network, steps = Network(design, meanings, examples.unknown), design.steps
    dense = [parameter for parameter in network.parameters() if parameter is not network.own.weight]
    optimisers = (
        torch.optim.AdamW(dense, weight_decay=design.decay),
        torch.optim.SparseAdam([network.own.weight]),
    )
    schedules = [
        torch.optim.lr_scheduler.OneCycleLR(
            each, 3e-3, total_steps=steps, pct_start=0.1, cycle_momentum=False
        )
        for each in optimisers
    ]
    hardest = list[int]()
    for step in range(1, steps + 1):
        places = random.choices(prefilter.closest, k=32) + random.choices(hardest or prefilter.closest, k=24)
        batch = Batch(examples.harmful(48) + examples.near_misses(48) + examples.public(places))
        loss = _loss(network(batch), batch, prefilter)
        network.zero_grad()
        loss.backward()
        for each in (*optimisers, *schedules):
            each.step()
        if step % (steps // _SEARCHES) == 0 and step < steps:
            hardest += _most_alarming(network, examples, prefilter.closest)
            print(f"Step {step:,} of {steps:,}: loss {loss.item():.3f}", flush=True)
    return network.eval()


def _loss(scores: torch.Tensor, batch: Batch, prefilter: Prefilter) -> torch.Tensor:
    """Harm must be seen in a statement that the prefilter lets through, or in the one that comes closest."""
    margins, harmful = prefilter.margins(batch), batch.harm != HARMLESS
    passes = (margins >= batch.best(margins, batch.is_judged).clamp(max=0)[batch.owner])[:, 0]
    best = batch.best(scores, batch.is_judged & (passes | ~harmful[batch.owner]))
    which_harm = cross_entropy(best[harmful], batch.harm[harmful], reduction="sum")
    return (softplus(torch.where(harmful, -1, 1) * best.amax(1)).sum() + which_harm / 2) / 100


@torch.no_grad()
def _most_alarming(network: Network, examples: Examples, places: list[int]) -> list[int]:
    network.eval()
    batches = (Batch(examples.public(places[start : start + 200])) for start in range(0, len(places), 200))
    scores = torch.cat([network(batch)[batch.is_judged].amax(1) for batch in batches])
    network.train()
    return [places[index] for index in scores.topk(_HARDEST).indices]
