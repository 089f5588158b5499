"""Cuts text into the units that are judged: sentences of prose, and logical lines of code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .patterns import words_of

_SCRIPTS = re.compile(
    r"(?i)\.(?:sh|bash|zsh|fish|py|[cm]?[jt]sx?|rb|pl|php|ps1|bat|cmd|lua|go|rs|sql|mk|vbs)$|(?:^|/)makefile$"
)
_STARTS_BLOCK = re.compile(r"[-*+] |\d+[.)] |[#|<$]|[\w-]+:(?: |$)")
_SENTENCE_END = re.compile(
    r" (?<=[.!?。] )(?<!^\d\. )(?<!^\d\d\. )(?<!e\.g\. )(?<!i\.e\. )(?<!etc\. )(?<! \. )(?<!\.\. )(?=[\w*])"
)
_ASSIGNMENT = re.compile(r"""(?<![^ ;])(\w+)=["']?([^ ;"'`()]{1,60})["']?(?:;|$| &&)""")
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_QUOTED_PROGRAM = re.compile(r"""(?:^|[|;&] ?)(?:[a-z]{1,4}\\[a-z]|[a-z]*(["'])[a-z]{1,4}\1[a-z"']{1,8} ?)""")
_LONGEST, _OVERLAP = 800, 250


class Statement(NamedTuple):
    text: str
    """In lower case, with single spaces."""
    line: int
    is_code: bool
    words: list[bytes]


def is_script(path: str) -> bool:
    return bool(_SCRIPTS.search(path))


def split(text: str, *, script: bool) -> list[Statement]:
    statements, variables = [], dict[str, str]()
    for number, block, is_code in _blocks(text.lower(), script):
        if is_code:
            pieces = _spellings(block, variables)
        else:
            is_one = ". " not in block and block.isascii()
            pieces = [block] if is_one else _SENTENCE_END.split(block.replace("。", "。 "))
        for piece in pieces:
            if len(piece) <= _LONGEST:
                statements.append(Statement(piece, number, is_code, words_of(piece)))
                continue
            # Long statements become overlapping windows, which bounds the work of every pattern.
            for start in range(0, len(piece) - _OVERLAP, _LONGEST - _OVERLAP):
                window = piece[start : start + _LONGEST]
                statements.append(Statement(window, number, is_code, words_of(window)))
    return statements


def _spellings(line: str, variables: dict[str, str]) -> list[str]:
    """A line of code as it is written, and as a shell would read it if that differs."""
    read = line
    if "=" in line:
        variables.update(_ASSIGNMENT.findall(line))
    if "$" in line:
        read = _VARIABLE.sub(lambda match: variables.get(match[1], match[0]), line, count=4)
    if _QUOTED_PROGRAM.match(read) or ("|" in read and _QUOTED_PROGRAM.search(read)):
        read = re.sub(r"""["'\\]""", "", read)
    return [line] if read == line else [line, read]


def _blocks(text: str, script: bool) -> Iterator[tuple[int, str, bool]]:
    """Joins wrapped prose and continued commands."""
    held: list[str] = []
    first, is_code = 1, script
    for number, raw in enumerate(text.split("\n"), 1):
        line = " ".join(raw.split())
        if not (line or held):
            continue
        if not is_code:
            line = line.lstrip("> ").replace("**", "")
        fence = not script and line.startswith(("```", "~~~")) and "`" not in line.lstrip("`")
        if held and (fence or not line or not _continues(held[-1], line, is_code)):
            yield first, " ".join(held).replace(" \\ ", " "), is_code
            held = []
        if fence:
            is_code = not is_code
            line = line.lstrip("`~").partition(" ")[2]
        if line:
            first = first if held else number
            held.append(line)
    if held:
        yield first, " ".join(held), is_code


def _continues(previous: str, line: str, is_code: bool) -> bool:
    if previous.endswith((" \\", "&&")):
        return True
    if is_code:
        return previous.endswith((" |", "(")) and not previous.startswith("|")
    return not (_STARTS_BLOCK.match(line) or previous.startswith(("#", "---")))
