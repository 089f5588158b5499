"""Vectors held side by side in one integer, so that Python's `+` and `*` work on all their parts at once.

NumPy would do the same, but importing it takes as long as scanning 30 skills, and 20 MB of memory.
"""

from collections.abc import Iterable
from struct import Struct
from typing import Literal


class PackedIntegers:
    """Parts may be negative. The caller sees to it that none, and no difference of two, outgrows its bits."""

    def __init__(self, count: int, bits: Literal[16, 32]) -> None:
        self._bits, self._layout = bits, Struct(f"<{count}{'H' if bits == 16 else 'I'}")
        self._signs = int.from_bytes(self._layout.pack(*[1 << bits - 1] * count), "little")
        self._all = (1 << bits * count) - 1

    def pack(self, parts: Iterable[int]) -> bytes:
        vector = sum(part << self._bits * place for place, part in enumerate(parts))
        return vector.to_bytes(self._layout.size, "little", signed=True)

    def larger(self, one: int, other: int) -> int:
        """The larger part in each place."""
        gain = other - one + self._signs
        gains = gain & self._signs
        return one + (gain & gains - (gains >> self._bits - 1))

    def join(self, vectors: Iterable[int]) -> int:
        return sum(each << 8 * self._layout.size * place for place, each in enumerate(vectors))

    def take(self, joined: int) -> tuple[int, int]:
        """The first of several joined vectors, and the rest."""
        lifted = joined + self._signs
        return (lifted & self._all) - self._signs, lifted >> 8 * self._layout.size

    def parts(self, vector: int) -> tuple[int, ...]:
        """Of a vector that has no negative one."""
        return self._layout.unpack(vector.to_bytes(self._layout.size, "little"))


def vector(packed: bytes) -> int:
    return int.from_bytes(packed, "little", signed=True)
