"""Reads a request for clues: its terms, the names and paths that it mentions, and the code that it quotes."""

import re
from collections import Counter
from math import log
from typing import NamedTuple

from ...core.words import is_stop_word, query_terms, terms
from .history import message_keys
from .keys import Field, key, line_keys, phrase_keys

_HEAD, _TAIL = 5_000, 2_000
"""Characters that are read of a longer request. A traceback has its cause at the end."""
_TITLE_CHARACTERS = 250
_HIDDEN = re.compile(r"<!--.{0,1000}?-->", re.DOTALL)
_TITLE = re.compile(r"^(?:.{25}.*?[a-z)`][.:;?!](?= .{30})|.*)")
"""The first line, or its first sentence if a fair amount follows."""
_WORD = re.compile(r"\b\d*[^\W\d]\w*|(?<![\d.,])(?<![\d,] )\b\d{3,4}\b(?![.,]? ?\d)")
"""A bare number counts only if it may be a code, such as 404, and is not one of a list."""
_NAME = re.compile(r"(?<!\w)([`.:]?)([^\W\d]\w+)([(`]?)")
_CODE_SHAPE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]")
_PATH = re.compile(r"""(?<![\w-])([\w-]+(?:(?:[./\\]|::)[\w-]+)+)(?:(?:["'], line |:|#L|\()(\d{1,7})\b)?""")
_SUFFIX = re.compile(
    r"\.(py[iw]?|[cm]?[jt]sx?|go|rs|java|[ch](pp)?|cc|cs|rb|php|lua|md|rst|toml|ya?ml|json)$"
)
_LINE_MARKS = re.compile(r"^(?:[-+>E]|>>>|\.\.\.|-*>? *\d+) ", re.MULTILINE)
_CODE_LINE = re.compile(r"```.*?(?:```|$)|(?:^|\n)(?: {4}|\t|>>>|In \[)[^\n]*", re.DOTALL)
_PERSONAL = re.compile(r"\b(i|me|my|you|your|we|thanks?|hi|hello|hey|yes|ok|okay|sorry)\b", re.IGNORECASE)


class PathMention(NamedTuple):
    endings: list[int]
    """The keys of the modules that it may mean, longest first."""
    is_file: bool
    line: int


class CodeQuery(NamedTuple):
    title: list[str]
    """The terms of the first line."""
    weights: dict[str, float]
    """Every term, with more weight for one that is repeated."""
    prose: set[str]
    """The terms outside code blocks."""
    names: dict[str, float]
    """Words that may name a definition: 1 if written as code, and less if plain."""
    title_names: set[str]
    paths: list[PathMention]
    phrases: set[int]
    lines: set[int]
    message: list[int]
    """What to compare with the messages of commits."""
    is_personal: bool
    """Whether the first line has the words of a chat."""


def readable(request: str) -> str:
    """Without the middle of a very long request, and the hidden comments of an issue template."""
    if len(request) > _HEAD + _TAIL:
        request = f"{request[:_HEAD]}\n{request[-_TAIL:]}"
    return _HIDDEN.sub("", request.replace("\r\n", "\n")).strip()


def parse(request: str) -> CodeQuery:
    text = readable(request)
    title = _TITLE.findall(text)[0][:_TITLE_CHARACTERS]
    counts = Counter(terms(" ".join(word for word in _WORD.findall(text) if not is_stop_word(word))))
    title_terms = [term for term in query_terms(title) if term in counts]
    return CodeQuery(
        title=title_terms,
        weights={term: 1 + log(count) for term, count in counts.items()},
        prose=set(terms(_CODE_LINE.sub(" ", text))),
        names=_names(text),
        title_names=set(_names(title)),
        paths=[_path_mention(*found) for found in _PATH.findall(text)[-60:]],
        phrases=phrase_keys(text),
        lines=line_keys(f"{text}\n{_LINE_MARKS.sub('', text)}".split("\n")),
        message=message_keys(" ".join(_WORD.findall(text))),
        is_personal=_PERSONAL.search(title) is not None,
    )


def _names(text: str) -> dict[str, float]:
    names: dict[str, float] = {}
    for before, name, after in _NAME.findall(text):
        if before or after or _CODE_SHAPE.search(name):
            names[name] = 1
        elif not is_stop_word(name):
            names.setdefault(name, 0.6 if name[0].isupper() else 0.3)
    return names


def _path_mention(written: str, line: str) -> PathMention:
    """A file is named by the end of its path. In a dotted name, members may follow the module."""
    bare, is_file = _SUFFIX.subn("", written.lower())
    parts = re.split(r"[/\\]" if is_file else r"[./\\]|::", bare)[-8:]
    ends = range(len(parts), len(parts) - 1 if is_file else max(0, len(parts) - 3), -1)
    spans = [parts[end - size : end] for size in (4, 3, 2, 1) for end in ends if size <= end]
    return PathMention([key(Field.MODULE, "/".join(span)) for span in spans], bool(is_file), int(line or 0))
