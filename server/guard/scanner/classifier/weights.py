"""The trained numbers, as they are shipped."""

from pathlib import Path

import msgspec

FILE = Path(__file__).with_name("weights.msgpack")


class NetworkWeights(msgspec.Struct):
    """A row is a vector in the form that `PackedIntegers.pack` gives."""

    embeddings: bytes
    """As many signed bytes for each word as a list of `filters` has rows."""
    channels: int
    filters: tuple[list[bytes], list[bytes], list[bytes]]
    """For the word on the left, in the middle and on the right."""
    filter_bias: bytes
    hidden: list[bytes]
    """A row for each channel of a statement, then for each channel of those before it."""
    hidden_bias: bytes
    output: list[list[float]]
    output_bias: list[float]


class ClassifierWeights(msgspec.Struct):
    words: bytes
    """Sorted, with a space between two."""
    prefilter_pairs: bytes
    """Two signed bytes for each word."""
    small_network: NetworkWeights
    ensemble: list[NetworkWeights]
    rules_threshold: float = 0.0
    small_network_threshold: float = 0.0
    ensemble_threshold: float = 0.0


def load() -> ClassifierWeights:
    return msgspec.msgpack.decode(FILE.read_bytes(), type=ClassifierWeights)
