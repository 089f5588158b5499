"""Tells what a value looks like by itself: generated, chosen, a placeholder or a name."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import cache
from itertools import pairwise
from typing import NamedTuple


class Confidence(IntEnum):
    """How sure it is that a value is a real credential."""

    EXAMPLE = 0
    """It stands where a credential does, but documentation uses such values."""
    LIKELY = 1
    CERTAIN = 2


class Secret(NamedTuple):
    kind: str
    start: int
    end: int
    confidence: Confidence = Confidence.CERTAIN


_PLACEHOLDER = (
    r"example|sample|placeholder|your|change[_-]?(?:me|this|it)|replace|dummy|fake|redacted|masked|insert"
    r"|[_-]here|xxxx|\*\*\*|\.\.\.|…|0000000|^[$%<{\[(/~]|\$[{(]|\{\{"
)
_STOCK_WORD = (
    r"pass|secret|token|key|test|admin|postgres|mysql|root|guest|user|demo|string|none|null|true|false"
)
_EXAMPLE = (
    r"pass|p[@4]ss|pwd|secret|test|demo|wrong|foo|hunter2|sesame|qwerty|abc|123$|1234"
    r"|^(?:admin|root|user)\d*$"
)
_CODE = r"[(\[{<]|^[A-Za-z_][\w-]*(?:(?:\.|::|->|/)[A-Za-z_][\w-]*)+$|^[A-Z]+(?:_[A-Z0-9]+)+$|://"
_TECHNICAL = (
    r"argon2|sha-?\d|md5|pbkdf2|base-?\d\d|utf-?\d|aes-?\d|^rsa|ed25519|oauth2|auth0|1password|^[a-z]\d+[a-z]$"
    r"|^v?\d+[.+-]|^\d+(?:char|bit|byte|day)|^[\w.+-]+@[\w-]+\.\w|^#\d+$|^[a-z]+-\d{1,5}$(?<!\d{4})|^[-@*&]|\*$|="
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


def merged(secrets: Iterable[Secret]) -> list[Secret]:
    """Sorts them by position, and joins those that overlap."""
    found: list[Secret] = []
    for secret in sorted(secrets, key=lambda secret: secret.start):
        if found and secret.start < (last := found[-1]).end:
            confidence = max(last.confidence, secret.confidence)
            found[-1] = last._replace(end=max(last.end, secret.end), confidence=confidence)
        else:
            found.append(secret)
    return found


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


def is_example(value: str) -> bool:
    """Whether it is a password of the kind that tests and tutorials use, such as `password123`."""
    return bool(compiled(_EXAMPLE).search(value.lower()))


def is_code(value: str) -> bool:
    """Whether it is a call, a dotted name, a path, a constant's name or an address."""
    return bool(compiled(_CODE).search(value))


def looks_chosen(value: str) -> bool:
    """Whether a person may have made it up as a password: it has a digit or a sign, and is no known term."""
    return (
        len(value) >= 6
        and bool(compiled(r"[\d!@#$%^&*]").search(value.rstrip("!")))
        and not compiled(_TECHNICAL).search(value.lower())
    )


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
