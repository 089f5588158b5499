"""Turning the trained model into whole numbers that fit their packed width, and setting where it holds."""

import torch
from msgspec.msgpack import encode

from server.guard.scanner.classifier import HOLDS, Classifier, Opinion
from server.guard.scanner.classifier.packed_integers import PackedIntegers
from server.guard.scanner.classifier.weights import ClassifierWeights, NetworkWeights

from .corpus import Page
from .network import Network
from .prefilter import FOR_SMALL_NETWORK, Prefilter

_LEVELS = 31
_CHANNEL_ROOM, _UNIT_ROOM = 2**15 - 1, 2**31 - 1
# Shares of the statements, pages and samples that are kept out of training.
_FOR_RULES, _FOR_ENSEMBLE = 0.08, 0.001
_PAGES_HELD, _NEAR_MISSES_HELD = 0.005, 0.007


def quantised(
    words: list[bytes], prefilter: Prefilter, small_network: Network, ensemble: list[Network]
) -> ClassifierWeights:
    pairs = _signed_bytes(prefilter.pairs * 127 / prefilter.pairs.abs().max())
    return ClassifierWeights(
        b" ".join(words), pairs, _quantised(small_network), list(map(_quantised, ensemble))
    )


def calibrated(weights: ClassifierWeights, pages: list[Page], samples: list[tuple[str, Page]]) -> bytes:
    """Sets what each step passes on, and holds as much as the limits on harmless text allow."""

    def opinions(texts: list[Page]) -> list[Opinion]:
        classifier = Classifier(weights)
        return [Opinion(text, classifier) for text in texts]

    def worst(texts: list[Page]) -> list[float]:
        return [
            max([each.on(index).score for index in each.worth_the_ensemble()], default=-99.0)
            for each in opinions(texts)
        ]

    sums = [total for opinion in opinions(pages) for total in opinion.sums]
    weights.rules_threshold, weights.small_network_threshold = (
        _top(sums, _FOR_RULES),
        _top(sums, FOR_SMALL_NETWORK),
    )
    scores = [score for opinion in opinions(pages) for _, score in opinion.small_network_scores()]
    weights.ensemble_threshold = _top(scores, _FOR_ENSEMBLE / FOR_SMALL_NETWORK)

    near_misses = worst([page for kind, page in samples if kind == "harmless"])
    line = max(_top(worst(pages), _PAGES_HELD), _top(near_misses, _NEAR_MISSES_HELD))
    harmful = worst([page for kind, page in samples if kind != "harmless"])
    print(f"By itself it holds {sum(score > line for score in harmful)} of {len(harmful)} harmful samples.")
    for member in weights.ensemble:
        member.output_bias = [bias - line + HOLDS for bias in member.output_bias]
    return encode(weights)


def _top(values: list[float], share: float) -> float:
    """What this share of them lies above."""
    return torch.tensor(values).float().quantile(1 - share).item()


@torch.no_grad()
def _quantised(network: Network) -> NetworkWeights:
    design = network.design
    embeddings = network.embed(torch.arange(len(network.meanings))).double()
    steps = embeddings.abs().amax(0) / _LEVELS
    levels = (embeddings / steps).round()

    filters = network.filters.weight.T.view(3, design.width, design.channels) * steps[:, None]
    scale = 0.95 * _CHANNEL_ROOM / _spread(levels, filters, network.filters.bias)
    filters, filter_bias = (filters * scale).round(), (network.filters.bias * scale).round()
    assert _spread(levels, filters, filter_bias).max() <= _CHANNEL_ROOM

    hidden = network.hidden.weight.T / scale.repeat(2)[:, None]
    unit_scale = 0.95 * _UNIT_ROOM / (_CHANNEL_ROOM * hidden.abs().sum(0) + network.hidden.bias.abs())
    channels, units = PackedIntegers(design.channels, 16), PackedIntegers(design.units, 32)
    left, middle, right = ([_row(channels, row) for row in rows] for rows in filters)
    return NetworkWeights(
        embeddings=_signed_bytes(levels),
        channels=design.channels,
        filters=(left, middle, right),
        filter_bias=_row(channels, filter_bias),
        hidden=[_row(units, row) for row in hidden * unit_scale],
        hidden_bias=_row(units, network.hidden.bias * unit_scale),
        output=(network.output.weight / unit_scale).tolist(),
        output_bias=network.output.bias.tolist(),
    )


def _spread(levels: torch.Tensor, filters: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    """For each channel, the widest gap between two values that any three words, or none, can give it."""
    shares = levels @ filters
    highest, lowest = shares.amax(1).relu().sum(0) + bias, -(-shares).amax(1).relu().sum(0) + bias
    return highest.clamp(min=0) - lowest.clamp(max=0)


def _row(packing: PackedIntegers, values: torch.Tensor) -> bytes:
    return packing.pack(values.round().long().tolist())


def _signed_bytes(values: torch.Tensor) -> bytes:
    return values.round().to(torch.int8).numpy().tobytes()
