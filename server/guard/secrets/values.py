"""What a value looks like by itself: generated, a placeholder or a name."""

import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple


class Secret(NamedTuple):
    kind: str
    start: int
    end: int
    certain: bool
    """It has a vendor's format or looks generated, so it is hardly an example."""


_PLACEHOLDER = (
    r"example|sample|placeholder|your|change[_-]?(?:me|this|it)|replace|dummy|fake|redacted|masked|insert"
    r"|[_-]here|xxxx|\*\*\*|\.\.\.|…|0000000|^[$%<{\[(/~]|\$[{(]|\{\{"
)
_STOCK_WORD = (
    r"pass|secret|token|key|test|admin|postgres|mysql|root|guest|user|demo|string|none|null|true|false"
)
_HISTORY = (
    r"(?i)\b(?:fix(?:e[sd])?|regression|bug|(?:good|bad) build|commit|revert(?:ed)?|merged?|introduced|broke"
    r"|bisect|patch(?:ed)?) [^\n.=]*$"
)
_SHAPES = bytes(
    ord(
        " "
        if c in "\"'`" or not "!" <= c <= "~"
        else "0"
        if c.isdigit()
        else "A"
        if c.isupper()
        else "a"
        if c.islower()
        else "-"
    )
    for c in map(chr, range(256))
)
# Hardly any random text lacks all of these, and hardly any word has one.
_SIGNS = (rb"0[aA]", rb"A(?:aA|A(?<=aAA)|A{11}|0{3})")

compiled = cache(lambda pattern: re.compile(pattern, re.ASCII))


def narrowed(text: str) -> bytes:
    """One byte for each character, so that positions carry over."""
    return text.encode("ascii", "replace")


def generated_words(text: str) -> list[tuple[int, int]]:
    """The few stretches between spaces and quotes that can hold a generated value."""
    shape, spans = narrowed(text).translate(_SHAPES) + b" ", set()
    for sign in _SIGNS:
        search, end = compiled(sign).search, 0
        while match := search(shape, end):
            start, end = shape.rfind(b" ", 0, match.start()) + 1, shape.find(b" ", match.start())
            if end - start >= 10:
                spans.add((start, end))
    return sorted(spans)


def is_placeholder(value: str) -> bool:
    return len(set(value)) < 4 or bool(compiled(_PLACEHOLDER).search(value.lower()))


def is_identifier(value: str) -> bool:
    """An address on a chain, the head of a web token, or a name made of words."""
    return bool(compiled(r"0x|eyJ|(?:[A-Z]?[a-z]{2,}+\d{0,3}+[_-]?|[A-Z]{2,}+\d{0,3}+[_-]?)++$").match(value))


def is_commit(value: str, before: str) -> bool:
    """Old tokens also have forty hex digits, but are seldom the subject of a fix or a build."""
    return bool(compiled(r"[0-9a-f]{40}").fullmatch(value) and compiled(_HISTORY).search(before[-120:]))


def is_stock(value: str) -> bool:
    """`postgres`, `my-secret-password`: words that documentation uses, and nothing else."""
    return bool(
        compiled(r"[a-z_-]+").fullmatch(value.lower()) and compiled(_STOCK_WORD).search(value.lower())
    )


def looks_generated(value: str) -> bool:
    """Random text keeps changing between digits, small letters and capitals. Words and names do not."""
    kinds = [(c.isdigit(), c.isupper()) for c in value[:200] if c.isalnum()]
    changes = sum(a != b and (a, b) != ((False, True), (False, False)) for a, b in pairwise(kinds))
    has_digit = any(digit for digit, _ in kinds)
    capitals = sum(upper for _, upper in kinds) / max(1, len(kinds))
    if len(value) >= 16 and value.isalnum() and 0.35 < capitals < 0.75 and changes >= 3:
        return True  # By chance it changes seldom, but no name has so many capitals.
    unlike_a_name = has_digit or len(kinds) >= 32 or capitals > 0.35
    return len(value) >= 12 and changes >= max(4, len(kinds) * 0.17) and unlike_a_name
