"""Splits a command's arguments into options and operands, and gives up on an option that is not listed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...core.shell_syntax import Word


class Syntax(NamedTuple):
    flags: str = "(?!)"
    """Matches each harmless option that is complete in one word."""
    valued: str = "(?!)"
    """Matches each harmless option that takes a value, which never names a file to read."""


class Arguments(NamedTuple):
    options: list[str]
    """Each as one word, with its value joined on."""
    operands: list[Word]

    def has(self, pattern: str) -> bool:
        """Whether an option starts so."""
        return any(re.match(pattern, option) for option in self.options)


def split(words: Sequence[Word], syntax: Syntax) -> Arguments | None:
    """None if an option is not known, or if a pattern of file names could turn into one or shift a value."""
    found, rest = Arguments([], []), iter(words)
    for word in rest:
        text = word.text
        if text == "--":
            found.operands.extend(rest)
        elif not text.startswith("-") or text == "-":
            found.operands.append(word)
        elif re.fullmatch(syntax.flags, text):
            found.options.append(text)
        elif re.fullmatch(syntax.valued, text):
            # These two as values would hide where the options end, and further ones are added there.
            if not (value := next(rest, None)) or value.globs or value.text in ("", "--", "-e"):
                return None
            found.options.append(f"{text}{'=' if text.startswith('--') else ''}{value.text}")
        elif re.fullmatch(rf"(?=--)(?:{syntax.valued})=.*|(?!--)(?:{syntax.valued}).+", text, re.S):
            found.options.append(text)
        else:
            return None
    return found
