"""Sketches: the few smallest hashes of a thing's parts, which tell how much two things share."""

import re
from collections.abc import Iterable
from heapq import nsmallest
from itertools import pairwise
from zlib import crc32

Sketch = tuple[int, ...]

SKETCH_SIZE = 16
_TOKEN = re.compile(rb"\w+|[^\w\s]")


def sketch(parts: Iterable[bytes]) -> Sketch:
    # A CRC is linear, so like parts would get like hashes without the multiplication.
    return tuple(nsmallest(SKETCH_SIZE, {crc32(part) * 2_654_435_761 % 2**32 >> 8 for part in parts}))


def sketch_of_code(code: bytes, name: str) -> Sketch:
    """Sketch a definition, whatever it is called and however it is laid out."""
    word = rb"(?<!\w)%s(?!\w)" % re.escape(name.encode())
    nameless = re.sub(word + rb"(?=\()", b"_", re.sub(word, b"_", code[:20_000], count=1))
    tokens = _TOKEN.findall(nameless)
    return sketch(map(b" ".join, pairwise(tokens)))


def similarity(one: Sketch, other: Sketch) -> float:
    """Estimate how much two sketched things share, from 0 to 1."""
    smallest = sorted({*one, *other})[:SKETCH_SIZE]
    return len(set(one).intersection(other, smallest)) / len(smallest) if smallest else 0
