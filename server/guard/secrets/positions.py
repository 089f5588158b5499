"""Finds values that are secret because of where they stand: in a URL, a header or an assignment."""

import re
from collections.abc import Iterator

from . import values
from .values import Confidence, Secret, compiled, is_placeholder, is_stock, looks_generated

_IN_URL = r"://[^\s:/@'\"]{0,100}:([^\s/@'\"]{3,200})@"
_AFTER_NAME = (
    r"""(?:\\?["'])?\]?(?:[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}| (?=["']))(\\?["'`])?([^\s"'`\\]{6,}+)"""
)
_FOR_WHAT = r" (?:for|of|on|to|in) [\w .'-]{1,40}?(?::|(?= is))"
# In a sentence or on a command line, where only a value that looks generated counts.
_LOOSE = (
    ("password", rf"""password(?:{_FOR_WHAT})?(?: is:?| to)? ["'`]?"""),
    ("token", rf"""token(?:{_FOR_WHAT})?(?: is:?)? ["'`]?"""),
    ("secret", rf"""secret(?:{_FOR_WHAT})?(?: is:?)? ["'`]?"""),
    ("key", rf"""key(?:(?<=api.key)|(?<=access.key)|(?<=secret.key))(?:{_FOR_WHAT})?(?: is:?)? ["'`]?"""),
    (" login ", r""" login [^\n]{0,60}?(?:(?<= )-p| /) ["']?"""),
    ("psk", r"""psk ?[:=] ?["']?"""),
    ("credential", r"""credentials? ?[:=] ?["']?"""),
    ("login(", r"""login\([^,()\n]{1,60}, ?["']"""),
    (" in as ", r" in as [\w.@-]{1,60} (?:with|using|/) [\"'`]?"),
    ("auth=(", r"""auth=\([^,()\n]{1,60}, ?["']"""),
    ("basicauth(", r"""basicauth\([^,()\n]{1,60}, ?["']"""),
    ('"auth":', '"auth": ?"'),
    ("passphrase", rf"""passphrase(?:{_FOR_WHAT})?(?: is:?)? ["'`]?"""),
)
_NAMES = {
    "pass": r"(?<![a-z]pass)(?:word|wd|phrase)?",
    "password": "",
    "pwd": "",
    "secret": r"(?:[_-]?key(?:_base)?)?",
    "token": "",
    "key": r"(?:(?<=apikey)|(?<=api[_ -]key)|(?<=[a-z]_key)|(?<=accesskey)|(?<=accountkey)|(?<=privatekey))",
}
_KEY_OWNER = (
    r"(?:api|access|account|private|auth|signing|encryption|master|license|service|app|admin|client"
    r"|stripe|openai|deploy)[_ -]?$"
)
_VERSION_OR_COLOUR = r"[\^~]?\d+\.\d+\.\d|#[0-9a-fA-F]{6}$"
_NO_CREDENTIAL = r"(?:next|page|continuation|publickey|idempotency)[_-]?$"


def by_position(text: str, any_generated: bool) -> Iterator[Secret]:
    """Finds values by their place. All but passwords must look generated, which spares most patterns."""
    lower = values.narrowed(text).lower().decode()  # `str.lower` can change the length.
    if "@" in text:
        for match in compiled(_IN_URL).finditer(text):
            if not is_placeholder(match[1]) and not is_stock(match[1]):
                yield Secret("password", *match.span(1), _confidence(match[1]))
    if any_generated:
        yield from _after_a_lead(text, lower)
    for name, rest in _NAMES.items():
        if (any_generated or name[0] == "p") and name in lower:
            for match in compiled(name + rest + _AFTER_NAME).finditer(lower):
                before = lower[max(0, match.start() - 14) : match.start()]
                if name == "token" and compiled(_NO_CREDENTIAL).search(before):
                    continue
                if name != "key" or compiled(_KEY_OWNER).search(before):
                    yield from _assigned(text, match, is_password=name[0] == "p")


def _after_a_lead(text: str, lower: str) -> Iterator[Secret]:
    for scheme, shortest in (("bearer ", 32), ("authorization: basic ", 28)):
        if scheme in lower:
            for match in compiled(scheme + r"([\w.~+/=-]{16,})").finditer(lower):
                value = text[match.start(1) : match.end(1)]
                if not is_placeholder(value) and looks_generated(value):
                    is_whole = len(value) >= shortest and value[:3] != "eyJ"
                    yield Secret(
                        "token", *match.span(1), Confidence.CERTAIN if is_whole else Confidence.EXAMPLE
                    )
    for mark, lead in _LOOSE:
        if mark in lower:
            for match in compiled(lead + r"([\w+!#%^&*@-]{12,}+=*+)(?![(/\[=:]|\.\w)").finditer(lower):
                value = text[match.start(1) : match.end(1)]
                is_known = values.is_identifier(value) or values.is_commit(
                    value, text[max(0, match.start() - 80) : match.start(1)]
                )
                if not is_placeholder(value) and looks_generated(value) and not is_known:
                    kind = "secret" if mark in ("token", "secret", "key") else "password"
                    yield Secret(kind, *match.span(1))


def _assigned(text: str, match: re.Match[str], *, is_password: bool) -> Iterator[Secret]:
    start, quoted = match.start(2), bool(match[1])
    value = text[start : match.end(2)]
    if not quoted:
        value = compiled(r"&\w+=|;\w+=").split(value, maxsplit=1)[0].rstrip(",;)}")
        value = value if value.endswith("...") else value.rstrip(",;.)}")
    if (
        is_placeholder(value)
        or is_stock(value)
        or not value.isascii()
        or compiled(_VERSION_OR_COLOUR).match(value)
    ):
        return
    generated = looks_generated(value)
    if values.is_code(value) and not (quoted and generated):
        return
    whole_string = quoted and text.startswith(match[1], match.end(2))
    chosen = is_password and len(value) >= 6 and (whole_string or bool(compiled(r"[\d!@#]").search(value)))
    if generated or chosen:
        kind = "password" if is_password else "secret"
        yield Secret(kind, start, start + len(value), _confidence(value))


def _confidence(value: str) -> Confidence:
    if looks_generated(value):
        return Confidence.EXAMPLE if value.startswith(("0x", "eyJ")) else Confidence.CERTAIN
    is_real = values.looks_chosen(value) and not values.is_example(value)
    return Confidence.CERTAIN if is_real else Confidence.EXAMPLE
