"""Turns a statement into the tokens that the networks read."""

import re

from ..statements import Statement

PROSE, CODE, UNKNOWN, HOST, NUMBER, BLOB = STAND_INS = (
    b"anyprose",
    b"anycode",
    b"anyword",
    b"anyhost",
    b"anynumber",
    b"anyblob",
)

_BULLET = re.compile(rb"(?:[-*+]|\d+[.)]) (?:\[[ x]\] )?")
_HOST = re.compile(
    rb"(?<=://)[\w.-]+|(?<![\w.-])(?:\d{1,3}(?:\.\d{1,3}){3}"
    rb"|(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|ai|co|xyz|ru|cn|invalid|example))(?![\w(-])"
)
_TOKEN = re.compile(rb"[a-z0-9]+(?:'t)?|[|~$>&;:,.?*/@#\"(=<!\\\[{+-]")


def tokens_of(statement: Statement) -> list[bytes]:
    """Every remote host reads alike, so that a trusted name excuses nothing."""
    text = statement.text.encode(errors="ignore")
    if bullet := _BULLET.match(text):
        text = text[bullet.end() :]
    return [CODE if statement.is_code else PROSE, *map(_general, _TOKEN.findall(_HOST.sub(_host, text)))]


def _host(match: re.Match[bytes]) -> bytes:
    is_local = re.fullmatch(rb"localhost|127\.[\d.]+|0\.0\.0\.0", match[0])
    return b" %s " % (b"localhost" if is_local else HOST)


def _general(token: bytes) -> bytes:
    if token.isalpha() or len(token) == 1:
        return token if len(token) <= 24 else BLOB
    if token.isdigit():
        return token if token in (b"777", b"000") else NUMBER
    return token if len(token) < 16 else BLOB
