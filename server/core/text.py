"""Clipping text, and making it safe to print or store."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SURROGATES = re.compile(r"[\ud800-\udfff]")


def clip(text: str, limit: int) -> str:
    """Keep the head and the tail, about `limit` characters in all."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[len(text) - half :]}"


def one_line(text: str, limit: int = 100) -> str:
    line = printable(" ".join(text[: limit * 20].split()))
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def printable(text: str) -> str:
    """Show the characters that would otherwise steer a terminal or reorder a line."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def encodable(text: str) -> str:
    """Replace lone surrogates (undecodable bytes, half an emoji), which neither JSON nor SQLite takes."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def newline_of(text: str) -> str:
    """The line ending that most of the text has."""
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def fenced(text: str) -> str:
    """A Markdown code block that nothing in `text` can close."""
    fence = "`" * (max(map(len, re.findall("```+", text)), default=2) + 1)
    return f"{fence}\n{text}\n{fence}"
