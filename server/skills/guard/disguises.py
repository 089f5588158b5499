"""Text that a reader does not see as a model or a shell does."""

import base64
import codecs
import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from urllib.parse import unquote

from .report import Severity

_NEVER_IN_TEXT = "\u115f\u1160\u206a-\u206f\u3164\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a"
_INVISIBLE = f"\u00ad\u034f\u17b4\u17b5\u180b-\u180e\u200b-\u200f\u2060-\u2064\ufeff{_NEVER_IN_TEXT}"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_TAGS = "\U000e0000-\U000e007f"
_REORDERING = "\u202a-\u202e\u2066-\u2069"
_UNSEEN = re.compile(f"[{_INVISIBLE}{_SELECTORS}{_TAGS}{_REORDERING}\0]")
_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f")
_LOOKALIKES = str.maketrans(
    "аеорсухіјѕԁһӏԛԝАВЕКМНОРСТХІЅοινραΑΒΕΖΗΙΚΜΝΟΡΤΥΧɡı‘’“”ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ",
    "aeopcyxijsdhlqwABEKMHOPCTXISoivpaABEZHIKMNOPTYXgi''\"\"abcdefghijklmnoprstuvwyz",
)
_SUSPECT = re.compile(f"[{_INVISIBLE}{_SELECTORS}{_TAGS}{_REORDERING}\u0391-\u052f\b\x1b]")
_HIDING: tuple[tuple[str, Severity, str, str], ...] = (
    ("tag-characters", "blocked", f"[{_TAGS}]", "Holds invisible tag characters, which a model can read"),
    ("reordered-text", "blocked", "[\u202d\u202e]", "Overrides the order in which text is shown"),
    (
        "reordered-text",
        "blocked",
        f"^(?![^\n]*[\u0590-\u08ff])[^\n]*?[{_REORDERING}]",
        "Changes the order of a line that has no right-to-left text",
    ),
    (
        "invisible-characters",
        "blocked",
        f"[{_INVISIBLE}{_SELECTORS}]{{4}}|[A-Za-z_](?!\u00ad)[{_INVISIBLE}]{{1,3}}[A-Za-z_]"
        f"|(?<![^ -~])[{_NEVER_IN_TEXT}\U000e0100-\U000e01ef]",
        "Hides characters inside a word, or in a run",
    ),
    ("invisible-characters", "caution", "[\u200b\u2060-\u2064\ufeff]", "Holds an invisible character"),
    (
        "terminal-controls",
        "blocked",
        "\x1b(?!\\[(?!8m)[\\d;]*m)|\b",
        "Holds codes that hide text in a terminal",
    ),
    (
        "lookalike-letters",
        "blocked",
        "[A-Za-z][аеорсухіјѕԁһӏο]{1,3}[A-Za-z]|(?<![^\\W_])[аеорсухіјѕԁһӏІο]{1,3}[a-z]{2}|[a-z]{3}[аеорсухіјѕο]\\b",
        "Disguises a word with letters of another alphabet",
    ),
)
_RUNS = bytes(ord("a") if c < 128 and (chr(c).isalnum() or chr(c) in "+/") else ord(" ") for c in range(256))
_SPLIT_WORD = re.compile(r"""["'](?<=[a-z].)(?:(?<=')'|(?<=")"| ?\+ ?["'])""")
_NOT_ASCII = re.compile(r"[^\x01-\x7f]+")


def hidden_characters(text: str) -> Iterator[tuple[str, Severity, int, str]]:
    if (text.isascii() and "\x1b" not in text and "\b" not in text) or not _SUSPECT.search(text):
        return
    for number, line in enumerate(_FLAG.sub("", text).split("\n"), 1):
        if _SUSPECT.search(line):
            for rule, severity, pattern, message in _HIDING:
                if re.search(pattern, line):
                    yield rule, severity, number, message
                    break


def plain(text: str) -> str:
    """The text with the tricks of spelling undone. Lines keep their numbers."""
    if not text.isascii() or "\0" in text:
        text = _NOT_ASCII.sub(_fold, text)
    if "IFS" in text:
        text = re.sub(
            r"\$\{IFS[^}\n]{0,9}\}|\$IFS(?:\$9)?", lambda match: "" if ":0}" in match[0] else " ", text
        )
    return _SPLIT_WORD.sub("", text.replace("\\n", "  "))


def _fold(run: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", _UNSEEN.sub("", run[0])).translate(_LOOKALIKES)


def decoded(text: str) -> Iterator[tuple[int, str]]:
    """What each encoded stretch says, with its line."""
    runs = text.encode("ascii", "replace").translate(_RUNS).decode()
    spans: list[tuple[tuple[int, int], Callable[[str], str]]]
    spans = [(match.span(), _from_base64_or_hex) for match in re.finditer("a" * 16 + "a*", runs)]
    for mark, pattern, decode in _ESCAPES:
        if mark in text:
            spans += [(match.span(), decode) for match in re.finditer(pattern, text)]
    line, counted = 1, 0
    for (start, end), decode in sorted(spans, key=lambda span: span[0]):
        line, counted = line + text.count("\n", counted, start), start
        with suppress(ValueError):
            if " " in (found := decode(text[start:end])):
                yield line, found
    for spelling, respell in _SPELLINGS:
        line, counted = 1, 0
        for match in spelling.finditer(text):
            if match.start() >= counted:
                start = max(counted, match.start() - 100, text.rfind("\n", counted, match.start()) + 1)
                line += text.count("\n", counted, start)
                stretch = text[start : match.end() + 200].partition("\n")[0]
                counted = start + len(stretch)
                yield line, respell(stretch)
    lower = text.lower()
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
_SPELLINGS: tuple[tuple[re.Pattern[str], Callable[[str], str]], ...] = (
    (
        re.compile(r"[0134](?<=[a-z].)[a-z]+[0134]?[a-z]* [a-z ]{0,12}[0134][a-z]"),
        lambda text: text.translate(str.maketrans("013457", "oieast")),
    ),
    (re.compile(r" [a-z] [a-z] [a-z] [a-z] "), lambda text: re.sub(r"(?<=\S) (?=\S)", "", text)),
    (re.compile(r"-[a-z]-[a-z]-[a-z]-[a-z] "), lambda text: text.replace("-", "")),
)
# Each with what gives it away: its name, or a common word as it would spell it.
_CIPHERS: dict[Callable[[str], str], tuple[str, ...]] = {
    lambda text: codecs.decode(text, "rot13"): ("rot13", "rot-13", " gur ", " lbhe ", " nyy "),
    lambda text: text[::-1]: ("backwards", "[::-1]", "| rev", " eht ", " ruoy ", " lla "),
}
