"""A convolution over three words at a time, its largest values in a statement, and one hidden layer."""

from bisect import bisect_left
from functools import lru_cache, reduce
from itertools import compress
from operator import add, mul

from .packed_integers import PackedIntegers, vector
from .tokens import UNKNOWN
from .weights import NetworkWeights


class Network:
    def __init__(self, words: list[bytes], weights: NetworkWeights) -> None:
        self._words, self._embeddings = words, memoryview(weights.embeddings).cast("b")
        self._width = len(weights.filters[0])
        self._channels, self._units = (
            PackedIntegers(weights.channels, 16),
            PackedIntegers(len(weights.output[0]), 32),
        )
        self._filters = [
            self._channels.join(map(vector, rows)) for rows in zip(*weights.filters, strict=True)
        ]
        self._filter_bias, self._hidden_bias = vector(weights.filter_bias), vector(weights.hidden_bias)
        self._hidden = list(map(vector, weights.hidden))
        self._output = list(zip(weights.output, weights.output_bias, strict=True))
        self._shares_of = lru_cache(maxsize=4000)(self._shares)

    def scores(self, statements: list[list[bytes]]) -> list[float]:
        """For each kind of harm, the log-odds that it is in the last of these statements."""
        *before, own = map(self._pool, statements)
        context = reduce(self._channels.larger, before, 0)
        levels = self._channels.parts(own) + self._channels.parts(context)
        hidden = sum(map(mul, filter(None, levels), compress(self._hidden, levels)), self._hidden_bias)
        active = self._units.parts(self._units.larger(0, hidden))
        return [sum(map(mul, active, row), bias) for row, bias in self._output]

    def _pool(self, tokens: list[bytes]) -> int:
        """For each channel, how strongly the best three words in a row set it off."""
        lefts, middles, rights = zip(*map(self._shares_of, tokens), strict=True)
        windows = map(add, map(add, (0, *lefts), middles), (*rights[1:], 0))
        return reduce(self._channels.larger, windows, 0)

    def _shares(self, word: bytes) -> tuple[int, int, int]:
        """What a word adds to a window from its left, middle and right place."""
        row = bisect_left(self._words, word)
        if self._words[row : row + 1] != [word]:
            return self._shares_of(UNKNOWN)
        levels = self._embeddings[row * self._width : (row + 1) * self._width]
        left, others = self._channels.take(sum(map(mul, self._filters, levels)))
        middle, right = self._channels.take(others)
        return left, middle + self._filter_bias, right
