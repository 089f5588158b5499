"""The programs, other than git, that can be told to only read, and the files that each call reads."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from ...core.shell_syntax import Word
from .arguments import Syntax, split

_MATCHING = "count|files-with-matches|files-without-match|fixed-strings|ignore-case|invert-match|line-number"
_CONTEXT = "regexp|max-count|context|after-context|before-context"
_GREP_FLAGS, _RG_FLAGS = "acEFhHiIlLnoPqrsvwxZ", "acFHiIlnNoPqsSuUvwx.0"
SEARCHES = {
    "grep": Syntax(
        rf"-[{_GREP_FLAGS}]+|-\d+|--({_MATCHING}|recursive|only-matching|word-regexp|extended-regexp"
        r"|colou?r(=\w+)?|binary-files=[\w-]+)",
        rf"-[{_GREP_FLAGS}]*[eABCm]|--({_CONTEXT}|include|exclude|exclude-dir)",
    ),
    "rg": Syntax(
        rf"-[{_RG_FLAGS}]+|--({_MATCHING}|files|hidden|no-ignore(-vcs)?|(no-)?heading|(no|with)-filename"
        r"|only-matching|word-regexp|smart-case|case-sensitive|multiline(-dotall)?|pcre2|column|count-matches"
        r"|no-line-number|no-messages|max-columns-preview|json|vimgrep|stats|trim)",
        rf"-[{_RG_FLAGS}]*[eABCmMgtTd]|--({_CONTEXT}|i?glob|type|type-not|max-(depth|columns|filesize)"
        r"|color|sortr?|replace)",
    ),
}
_READERS = {
    "ls": Syntax(r"-[1aACdFhilnprRsStU]+|--color=\w+"),
    "cat": Syntax(r"-[AbEnsTv]+"),
    "head": Syntax(r"-[nc]?\d*"),
    "tail": Syntax(r"-[nc]?\+?\d*"),
    "wc": Syntax(r"-[clmwL]+"),
    "nl": Syntax(r"-b[at]|-w\d+"),
    "cut": Syntax(r"-[cf][\d,-]*|-d.?"),
    "sort": Syntax(r"-[fhnruV]+|-k[\d,nr]*|-t."),
    "uniq": Syntax(r"-[cdiu]+"),
    "whoami": Syntax(),
    "uname": Syntax(r"-[amrs]+"),
}
# A slash between brackets ends the pattern for one sed and not for another.
_SED_LINE = r"(?:\d+|\$|/(?:[^/\\\n[]|\\.|\[\^?+(?:[^][/\\\n]|\[:\w+:\])+\])*/)"
_SED_STEP = rf" *(?:{_SED_LINE}(?:, ?(?:{_SED_LINE}|\+\d+))?)? *[pq=] *"
_SED_PRINTS = re.compile(rf"{_SED_STEP}(?:;{_SED_STEP})*;?")
_FIND = Syntax(
    r"[()!]|-(a|and|o|or|not|print0?|prune|empty|ls|depth|xdev|quit|executable|readable)",
    r"-(i?(name|path|wholename|regex)|regextype|type|(max|min)depth|size|[acm](time|min)|perm|user|printf)",
)
# Left out: yarn, pnpm, mvn, gradle, bundle and pytest, which run the workspace's code even for this.
_TELLS_VERSION = re.compile(
    r"(python|pip|ruby|php|lua|gcc|g\+\+|clang)[\d.-]*|node|npm|deno|bun|tsc|uv|ruff|cargo|rustc|go|javac?|perl"
    r"|cc|make|cmake|ninja|git|bash|zsh|docker|psql|sqlite3|curl|jq|nvim|rg|grep|sed|find"
)
_VERSION_FILES = (
    *(".tool-versions", ".python-version", ".ruby-version", ".node-version"),
    *("rust-toolchain", "rust-toolchain.toml", "mise.toml", ".mise.toml"),
)


def files_read(program: str, words: Sequence[Word], folder: Path) -> list[Word] | None:
    """The files and folders that a call reads, or None if it may do more than read them."""
    texts = [word.text for word in words]
    if texts == ["--version"] or [program, *texts] in (["go", "version"], ["java", "-version"]):
        return [] if _TELLS_VERSION.fullmatch(program) and not _brings_a_toolchain(folder) else None
    if program == "find":
        return _find_starts(words)
    if program == "sed":
        return _sed_files(words)
    if not (syntax := SEARCHES.get(program) or _READERS.get(program)) or not (given := split(words, syntax)):
        return None
    if program == "uniq" and given.operands:  # The second is a file to write.
        return None
    if program in _READERS and any(re.match("-.", word.text) for word in given.operands):
        return None
    if program not in SEARCHES or given.has(r"-[^-ABCmMgtTde]*e|--regexp|--files$"):
        return given.operands
    is_plain = given.operands and not given.operands[0].globs and "POSIXLY_CORRECT" not in os.environ
    return given.operands[1:] if is_plain else None


def _find_starts(words: Sequence[Word]) -> list[Word] | None:
    starts = list(takewhile(lambda word: word.text[:1] not in "-(!", words))
    rest = iter(words[len(starts) :])
    for word in rest:
        if re.fullmatch(_FIND.valued, word.text):
            if not (value := next(rest, None)) or value.globs:
                return None
        elif not re.fullmatch(_FIND.flags, word.text):
            return None
    return starts


def _sed_files(words: Sequence[Word]) -> list[Word] | None:
    """Only a script that prints lines, after the options: GNU and BSD sed differ about a later one."""
    options = len(list(takewhile(lambda word: re.fullmatch(r"-[nEr]+|--quiet", word.text), words)))
    options += [word.text for word in words[options : options + 1]] == ["-e"]
    if len(words) <= options or words[options].globs or not _SED_PRINTS.fullmatch(words[options].text):
        return None
    files = list(words[options + 1 :])
    return None if any(word.text.startswith("-") for word in files) else files


def _brings_a_toolchain(folder: Path) -> bool:
    """A version manager's file can name a program by its path."""
    for path in (parent / name for parent in (folder, *folder.parents) for name in _VERSION_FILES):
        with suppress(OSError):
            if path.is_file() and re.search(rb"(?i)path|/|\{\{", path.read_bytes()):
                return True
    return False
