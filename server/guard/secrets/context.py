"""Finds generated values in no known format or place, by what the words around them call them."""

from collections.abc import Iterator
from itertools import islice, takewhile

from . import cues
from .randomness import UUID, VALUE, is_random
from .values import Secret, compiled, is_commit

_REACH = 200
# A text with more is a table of data. Formats and positions are still looked for in all of it.
_MOST_VALUES = 2000
_FIRST_PART = r"\b\w{1,40}\.$"
_HOOK = r"(?:://[^?]*?hooks?[./]|rtmps?://)[\w./-]*/([\w-]{20,})$"
_PHRASE = (
    r"(?i:(?:seed|recovery).phrase|mnemonic)[^\n]{0,20}?(?:is|[:=(])[ \"'`\n]{1,9}"
    r"((?:[a-z]{3,8} ){11,23}[a-z]{3,8})"
)
_NO_SEED = {"the", "and", "that", "for", "with", "are", "your", "from", "not", "word", "test", "abandon"}
_HASH = r"(?:0x)?(?:[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{128})"
_ID = rf"{UUID}|[0-9a-f]{{7,12}}|[a-z]{{1,8}}[_-][A-Za-z0-9]+"
# A variable, field, parameter or option. The name decides, whatever else the line speaks of.
_LABEL = (
    r"""(?:(?:^|[{,(])\s*["']?([\w.-]+)["']?:\s*|(?<![\w.-])([\w.-]+) ?= ?| --?([a-z][\w-]{2,}) )b?["'`]?$"""
)
_SAYS_NOTHING = (
    r"(?i)\w\w?|value|val|data|body|default|dsn|str|string|from-literal|prod\w*|staging|live"
    r"|dev|current|new|old|primary|secondary"
)
_IS = r""" (?:is|was)(?: now| still)?:? ?[`"']?$"""
_STARTS_CODE = r"(?:\s+|\s*// )[a-z]{3,}[A-Z][A-Za-z\d]{1,15}"
_NEW_CLAUSE = r"[.;:] | (?:and|but|so) |, (?:the|our|my|its) "
_SAYS_WHAT = r"""["'`);]*\s+(?:is |as |to auth|#|//|>|\|)"""


def by_context(text: str, words: list[tuple[int, int]]) -> Iterator[Secret]:
    runs = ((word, run) for word, end in words for run in compiled(VALUE).finditer(text, word, end))
    for word, run in islice(runs, _MOST_VALUES):
        start, end = run.start(), run.start() + len(run[0].rstrip("*!"))
        if text.endswith(" -U ", 0, start):  # Samba joins name and password with a percent sign.
            start += run[0].find("%") + 1
        elif text.startswith(" -p", max(0, start - 2)):
            start += 1
        lead, value = text[max(word, start - _REACH) : start], text[start:end]
        if "://" in lead and (hook := compiled(_HOOK).search(lead + value[:_REACH])) and is_random(hook[1]):
            yield Secret("webhook", start, end)
        elif is_random(value) and not _is_in_path(lead, text[end : end + 9]):
            *above, before = text[max(0, start - 8 * _REACH) : start].split("\n")
            before = compiled(_FIRST_PART).sub("", before[-_REACH:])
            if _is_called_secret(value, above, before, text[end : end + _REACH].partition("\n")[0]):
                yield Secret("secret", start, end)


def seed_phrases(text: str) -> Iterator[Secret]:
    if any(mark in text for mark in ("hrase", "HRASE", "nemonic", "NEMONIC")):
        for match in compiled(_PHRASE).finditer(text):
            if _NO_SEED.isdisjoint(match[1].split()):
                yield Secret("seed phrase", *match.span(1))


def _is_in_path(lead: str, trail: str) -> bool:
    """Part of a file's name, an address or a call."""
    if lead.endswith("://"):
        return not trail.startswith("@")
    return bool(
        compiled(r"\.[a-z]{2,7}\b|\(|\.\.\.|…|:[0-9a-f]{8}").match(trail)
        or lead.endswith(("@", "/", "$", "\\"))
        or compiled(r"(?:/[^=]*|\b[A-Za-z]{2,})\.$|badge|\.svg\?|</?\w+:$").search(lead)
    )


def _is_called_secret(value: str, above: list[str], before: str, after: str) -> bool:
    """The more a value looks like a hash or an id, the more plainly it must be called a credential."""
    if is_commit(value, before) or compiled(_STARTS_CODE).fullmatch(before + value):
        return False
    label = compiled(_LABEL).search(before[-80:])
    name = label[label.lastindex or 0] if label else ""
    if compiled(_ID).fullmatch(value):
        last = cues.read(before)[-1:]
        return len(value) >= 20 and any(cue.names_a_key and not cue.words_after for cue in last)
    if compiled(cues.OPTION).search(before[-100:]):
        return True
    if compiled(cues.PLAIN_KEY).search(before[-80:]):
        return False
    is_hex = bool(compiled(r"(?:0x)?[0-9a-f]+").fullmatch(value))
    if name and (
        cues.read(name)
        or before.endswith((f"?{name}=", f"&{name}="))
        or not compiled(_SAYS_NOTHING).fullmatch(name)
    ):
        named = [cue for cue in cues.read(name)[-1:] if cue.words_after <= (cue.kind == "credential")]
        return any(cue.kind != "public" for cue in named)
    if compiled(_HASH).fullmatch(value) and compiled(cues.BEFORE_A_HASH).search(before[-20:]):
        return False
    cue = next(_deciding_cues(above, before, after, is_hex), None)
    could_be_a_name = len(value) < 20 and value.isalpha() and sum(map(str.isupper, value)) < len(value) * 0.35
    return cue is not None and cue.kind != "public" and (cue.kind == "credential" or not could_be_a_name)


def _deciding_cues(above: list[str], before: str, after: str, is_hex: bool) -> Iterator[cues.Cue]:
    """Best first: the column's header, the words before, the words after, the lines above."""
    for border in "|,":
        columns = (before + after).count(border)
        if columns and (border == "|" or " " not in before) and (rows := _rows(above, border, columns)):
            yield from _leading(rows[-1].split(border)[before.count(border)][-_REACH:], is_hex)
    yield from _leading(before, is_hex)
    for cue in cues.read(after)[:1]:
        if cue.kind == "public" or not is_hex or (cue.is_head and compiled(_SAYS_WHAT).match(after)):
            yield cue
    if len(cues.words(before).split()) <= 1 or " " not in before:
        lines = (line[-_REACH:] for line in reversed(above[-8:]))
        for line in islice(filter(cues.words, lines), 2):
            yield from _leading(line, is_hex)


def _leading(stretch: str, is_hex: bool) -> list[cues.Cue]:
    """The cues that can name a value which follows, best first."""
    found = [cue for cue in cues.read(stretch) if cue.words_after <= 14]
    # In "the token for the last build is", the first noun is the subject.
    if compiled(_IS).search(stretch[-20:]):
        clause = compiled(_NEW_CLAUSE).split(stretch)[-1]
        found = [cue for cue in cues.read(clause) if cue.is_head][:1] or found
    is_prose = not compiled(r"\w\(").search(stretch)
    if is_hex:
        found = [
            cue
            for cue in found
            if cue.kind == "public" or (cue.kind != "account" and (cue.is_head or not is_prose))
        ]
    return [cue for cue in reversed(found) if cue.kind in ("credential", "public") or cue.words_after <= 7]


def _rows(above: list[str], border: str, columns: int) -> list[str]:
    return list(takewhile(lambda line: line.count(border) == columns, reversed(above)))
