"""Finds and undoes disguises: text that a reader does not see as a model or a shell does."""

import base64
import codecs
import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from urllib.parse import unquote

from ..runs import Runs
from . import invisible, lookalikes
from .report import Severity

_PLAIN = bytes(range(32, 127)) + b"\t\n"
_FLAG = "\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f"
_RUNS = Runs("+/", 16)
_SHAPES = bytes.maketrans(b"bcdefghijklmnopqrstuvwxyz134", b"a" * 25 + b"000")
_SPLIT_WORD = r"""["'](?<=[a-z].)(?:(?<=')'|(?<=")"| ?\+ ?["'])"""

_compiled = cache(re.compile)


def hidden_characters(text: str) -> Iterator[tuple[str, Severity, int, str]]:
    if "\n" not in text and text.count("\r") > 2:
        text = text.replace("\r", "\n")  # Saved with the line endings of an old Mac.
    if not (unusual := _unusual(text)):
        return
    tricks = [trick for trick in (*invisible.TRICKS, *lookalikes.TRICKS) if _members(trick[2]) & unusual]
    for number, line in enumerate(text.split("\n") if tricks else (), 1):
        if line.isascii() and line.isprintable():
            continue
        shown = _compiled(_FLAG).sub("", line) if "\U000e007f" in line else line
        for rule, severity, needs, pattern, message in tricks:
            if not _members(needs).isdisjoint(shown) and _compiled(pattern).search(shown):
                yield rule, severity, number, message
                break


def _unusual(text: str) -> set[str]:
    """The characters that are not printable ASCII."""
    rest = text.encode("utf-8", "surrogatepass").translate(None, _PLAIN)
    return set(rest.decode("utf-8", "surrogatepass"))


@cache
def _members(characters: str) -> frozenset[str]:
    """Those of a character class. A set is far quicker to build than a pattern."""
    ranges = re.findall(r"(?s)(.)(?:-(.))?", characters)
    return frozenset(chr(c) for first, last in ranges for c in range(ord(first), ord(last or first) + 1))


def plain(text: str) -> str:
    """The text with the tricks of spelling undone. Lines keep their numbers."""
    changes = {c: folded for c in _unusual(text) if (folded := _fold(c)) != c}
    if len(changes) > 20:
        text = text.translate(str.maketrans(changes))
    else:  # A few replacements are far quicker than one translation.
        for character, folded in changes.items():
            text = text.replace(character, folded)
    if "IFS" in text:
        text = re.sub(
            r"\$\{IFS[^}\n]{0,9}\}|\$IFS(?:\$9)?", lambda match: "" if ":0}" in match[0] else " ", text
        )
    if "\\" in text:
        text = text.replace("\\n", "  ")
    if "+" in text or "''" in text or '""' in text:
        text = _compiled(_SPLIT_WORD).sub("", text)
    return text


@lru_cache(4096)
def _fold(character: str) -> str:
    if character in _members(invisible.UNSEEN):
        return ""
    return unicodedata.normalize("NFKC", character).translate(lookalikes.AS_ASCII)


def decoded(text: str) -> Iterator[tuple[int, str]]:
    """What each encoded stretch says, with its line."""
    narrow = text.encode("ascii", "replace")
    spans: list[tuple[tuple[int, int], Callable[[str], str]]]
    spans = [(span, _from_base64_or_hex) for span in _RUNS.spans(text)]
    for mark, pattern, decode in _ESCAPES:
        if mark in text:
            spans += [(match.span(), decode) for match in _compiled(pattern).finditer(text)]
    line, counted = 1, 0
    for (start, end), decode in sorted(spans, key=lambda span: span[0]):
        line, counted = line + text.count("\n", counted, start), start
        with suppress(ValueError):
            if " " in (found := decode(text[start:end])):
                yield line, found
    shape = narrow.translate(_SHAPES)
    for spelling, respell in _SPELLINGS:
        line, counted = 1, 0
        for match in _compiled(spelling).finditer(shape):
            if match.start() >= counted:
                start = max(counted, match.start() - 100, text.rfind("\n", counted, match.start()) + 1)
                line += text.count("\n", counted, start)
                stretch = text[start : match.end() + 200].partition("\n")[0]
                counted = start + len(stretch)
                yield line, respell(stretch)
    lower = narrow.lower().decode()
    for turn, cues in _CIPHERS.items():
        for at in {lower.find(cue) for cue in cues} - {-1}:
            yield lower.count("\n", 0, at) + 1, turn(text[max(0, at - 500) : at + 500])


def _from_base64_or_hex(run: str) -> str:
    with suppress(ValueError):
        return bytes.fromhex(run).decode()
    return base64.b64decode(run + "==").replace(b"\0", b"").decode()


def _from_numbers(run: str) -> str:
    return "".join(chr(int(number)) for number in re.findall(r"\d+", run))


_ESCAPES: tuple[tuple[str, str, Callable[[str], str]], ...] = (
    (
        "\\",
        r"\\(?:(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[0-7]{3}) ?\\?){6,}",
        lambda run: codecs.decode(run.rstrip("\\"), "unicode_escape"),
    ),
    ("%", r"%[0-9a-fA-F]{2}(?:[\w./~-]{0,20}%[0-9a-fA-F]{2}){2,}[\w./~-]*", unquote),
    ("&#", r"&#x?\w{2,4};(?: ?&#x?\w{2,4};){5,}", html.unescape),
    ("32,", r"[(\[]\d{2,3}(?:, ?\d{2,3}){6,}", _from_numbers),
)
# Matched against the text's shape: `a` for a small letter, and `0` for a digit that passes for one.
_SPELLINGS: tuple[tuple[bytes, Callable[[str], str]], ...] = (
    (
        rb"0(?<=a0)a++0?a*+ [a ]{0,12}0a",
        lambda text: text.translate(str.maketrans("013457", "oieast")),
    ),
    (b" a a a a ", lambda text: re.sub(r"(?<=\S) (?=\S)", "", text)),
    (b"-a-a-a-a ", lambda text: text.replace("-", "")),
)
# Each with what gives it away: its name, or a common word as it would spell it.
_CIPHERS: dict[Callable[[str], str], tuple[str, ...]] = {
    lambda text: codecs.decode(text, "rot13"): ("rot13", "rot-13", " gur ", " lbhe ", " nyy "),
    lambda text: text[::-1]: ("backwards", "[::-1]", "| rev", " eht ", " ruoy ", " lla "),
}
