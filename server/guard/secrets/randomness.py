"""Whether a value in no known format or place can be a credential. Stricter than `looks_generated`."""

import base64
from contextlib import suppress
from functools import lru_cache

from .values import compiled, is_placeholder

VALUE = r"[A-Za-z0-9](?:[\w+/!#%^*~$-]|&(?!\w+[=;])|@(?![0-9a-f]{7}|v?\d+\b|[\w-]+[.:/]\w)){9,}+=*+"
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_PUBLIC_FORM = (
    r"pk[_.-]|phc_|age1|sha\d+-|AAAA|MI[IG]|iVBOR|6L[\w-]{38}$|e?yJ|01[0-9A-Z]{24}$|0x[0-9a-fA-F]{40}$"
    r"|2[aby]\$|[a-z-]{3,}/[a-z][a-z0-9@-]+$"
    r"|\d{8}-[0-9a-f]{8}$|[a-z][a-z0-9-]*-[0-9a-f]{8,10}-[a-z0-9]{5}$"  # A session of ours, and a pod.
)
_MADE_UP = r"abcde|12345|a1b2c3|abc123|xyz\d|deadbeef|hello|yyyy|^.{0,4}(?:%[2-7][0-9a-f].{0,4}){2,}$"
_HEX = rf"(?:0x)?(?:[0-9a-f]{{12,}}|[0-9A-F]{{12,}})|[0-9a-f]{{5}}-[0-9a-f]{{5}}|{UUID}"
_CAPITALS = r"[A-Z0-9]{16,}=*|(?:[A-Z0-9]{4,6}-){3,}[A-Z0-9]{4,6}"
_NUMBERED_NAME = r"(?:[a-z]{3,}+\d{1,4}+_?){2,4}"
_WORD = (
    r"[A-Z]?[a-z]{4,}|(?<![0-9])[A-Z]?[a-z]{2,3}(?<=[A-Za-z]{3})(?![0-9])"
    r"|(?<![A-Za-z0-9])[A-Z]{3,}(?![A-Za-z])"
)
_SHORT_WORD = r"(?i)by|id|to|of|is|in|on|as|at|or|up|no|if|ip|db|my"
_UNSPEAKABLE = (
    r"^[^aeiouy]*$|[^aeiouy]{5}|q[^u]|[jvz][^aeiouy]|[^aeiounbd][jqxz]|^x|[jq]$|uu|ii|yy|aa|[iuy][hwy]"
)


@lru_cache(256)
def is_random(value: str) -> bool:
    if not 10 <= len(value) <= 4000 or is_placeholder(value):
        return False
    if compiled(_PUBLIC_FORM).match(value) or compiled(_MADE_UP).search(value.lower()):
        return False
    if compiled(_HEX).fullmatch(value):
        return not value.isdigit()
    if compiled(_CAPITALS).fullmatch(value):
        letters, vowels = sum(map(str.isalpha, value)), sum(map(value.count, "AEIOUY"))
        return letters > len(value) / 2 and (
            vowels < letters / 4 or not compiled(r"[A-Z]+\d*[A-Z]*").fullmatch(value)
        )
    with suppress(ValueError):
        said = base64.b64decode(value, validate=True).decode("ascii")
        if said.isprintable():
            return any(map(is_random, compiled(VALUE).findall(said)))
    small, capitals = sum(map(str.islower, value)), sum(map(str.isupper, value))
    if (
        _is_name(value)
        or not small
        or (capitals < 2 and len(value) < 16)
        or compiled(_NUMBERED_NAME).fullmatch(value)
    ):
        return False
    return _is_jumble(value)


def _is_jumble(value: str) -> bool:
    """A long piece of it mixes cases or digits throughout, and words make up little of the whole."""
    pieces = compiled(r"[A-Za-z0-9!#%^*~$+&@]{6,}").findall(value)
    changes = sum(
        len(compiled(r"[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z]|[A-Z]{2}[a-z]").findall(piece))
        for piece in pieces
    )
    in_words = sum(len(word) for word in compiled(_WORD).findall(value) if _is_word(word))
    most_in_words = 0.65 if changes > len(value) / 4 else 0.5
    return changes >= max(2, len(value) / 12) and in_words < len(value) * most_in_words


def _is_name(value: str) -> bool:
    """`getUserById`, `parseURLToIPv6`: words, and at most two abbreviations or numbers."""
    parts = compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(value.replace("IPv", "Ip"))
    others = [
        part
        for part in parts
        if not compiled(_SHORT_WORD).fullmatch(part)
        and not (len(part) > 2 and part[1:].islower() and _is_word(part))
    ]
    return len(others) <= min(2, len(parts) / 2) and sum(map(len, others)) < len(value) * 0.4


def _is_word(letters: str) -> bool:
    return not compiled(_UNSPEAKABLE).search(letters.lower())
