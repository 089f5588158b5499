"""What in a text could name something in the workspace. Whether it does is for `resolving` to say."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...core.lines import shown_lines

MOST_REFERENCES = 500
_LONGEST_LINE, _LONGEST_REFERENCE = 5_000, 300
_FENCE = re.compile(r"[ \t>]*(?:[-*+] +|\d+\. +)?(`{3,}(?=[^`]*$)|~{3,})")
_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)")
_EMPHASIS = re.compile(r"(?<![\w*/])(\*{1,3})([\w./][^*]*?)(?<![\s.])\1(?![\w*/])")
_UNUSUAL_PATH = re.compile(r"(?=.*[ @$(\[])[\w./@$()\[\]+-][\w./@$()\[\]+ -]*(?:\.[^\W\d]\w*|/)")
_NOT_TEXT = re.compile(r"\b[a-z]{2,10}://[^\s`)>]+|^name:.*")
_WIDE = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")
_TOKEN = re.compile(
    r"(?<![\w/\\.~$}*-])(?:\.\.?[/\\])*([\w./][\w./\\+-]*(?:(?:::|#(?!L\d))[^\W\d][\w.]*)*)(?:-(?=>))?"
)
_NODE_ID = re.compile(r"([^:#]+\.\w+)(?:::|#)(.+)")
_TELLING = re.compile(
    r"\w[./\\#]\w|\w/$|^\.\w|::|[^\W_]_|_[^\W_]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|^[A-Z][a-z]+file$"
)
_NEVER = re.compile(r"[\d.,/v_-]+|e\.g|i\.e|and/or|__\w+__")
_TOOL = re.compile("make|just|npm|yarn|bun")
_COMMAND = re.compile(
    r"(?:\bcd +(?P<folder>[\w./-]+) *(?:&&|;) *)?(?<![\w./-])"
    r"(?P<tool>g?make|just|npm|pnpm|yarn|bun)(?P<rest>(?: +[\w./:=@-]+)+)"
)
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir")
_VALUE_OPTIONS = ("-f", "--file", "--justfile", "-w", "--workspace", "--filter", "-F")
_CONTEXT_LINES = 2
_BULLET = re.compile(r"^\s*(?:[-*+] |\d+[.)] |#+ |description:)")
_STANDS_ALONE = re.compile(r"\s*(?:#|---|\|)|[\w-]+: ")
_BEGINS = re.compile(f"{_BULLET.pattern}|{_STANDS_ALONE.pattern}")
_INVITES = re.compile(r"(?:\b(?:run|runs|running|use|using|with|via|then|call)|[:$]|^ {3}) +$", re.I)


class Mention(NamedTuple):
    reference: str
    """As written, without `()`. A command is reduced to its tool and target: `make test`, `npm run lint`."""
    line: int
    """From 1."""
    start: int
    end: int
    """The columns of what a fix replaces: for a command, its target."""
    folder: str = ""
    """Where a command is run, if the line says so."""

    def lies_in(self, other: "Mention") -> bool:
        return self != other and self.line == other.line and other.start <= self.start < other.end


def mentions_in(text: str) -> list[Mention]:
    found: list[Mention] = []
    references: set[str] = set()
    for number, line, is_code in lines_of(text):
        line = _NOT_TEXT.sub(lambda match: " " * len(match[0]), line[:_LONGEST_LINE])
        for offset, part, setting in _parts(line, is_code):
            for reference, start, end, folder in (*_commands(part, setting), *_names(part, setting)):
                if len(reference) <= _LONGEST_REFERENCE and len(references) < MOST_REFERENCES:
                    references.add(reference)
                if reference in references:
                    found.append(Mention(reference, number, offset + start, offset + end, folder))
    return sorted(found, key=lambda mention: mention[1:3])


def lines_of(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each line with its number, and whether it lies in a code block."""
    fence = ""
    for number, line in enumerate(shown_lines(text), 1):
        if (mark := _FENCE.match(line[:_LONGEST_LINE])) and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
        else:
            yield number, line, bool(fence)


def passage(text: str, number: int) -> str:
    """The paragraph or list item around a line. A line of code comes with the prose that leads to it."""
    lines = {n: (line, is_code) for n, line, is_code in lines_of(text)}
    line, is_code = lines[number]
    if is_code:
        leads = (lines[n][0] for n in range(number, 0, -1) if n in lines and not lines[n][1])
        return f"{next(filter(str.strip, leads), '')} `{line.strip()}`"

    def continues(n: int) -> bool:
        pair = [lines.get(n - 1, ("", False))[0], lines.get(n, ("", False))[0]]
        return all(map(str.strip, pair)) and not _BEGINS.match(pair[1]) and not _STANDS_ALONE.match(pair[0])

    first = last = number
    while number - first < _CONTEXT_LINES and continues(first):
        first -= 1
    while last - number < _CONTEXT_LINES and continues(last + 1):
        last += 1
    return _BULLET.sub("", " ".join(lines[n][0] for n in range(first, last + 1)))


def looks_like_code(name: str) -> bool:
    """Whether its spelling alone sets it apart from an ordinary word."""
    return _TELLING.search(name) is not None


def is_unusual_path(path: str) -> bool:
    """Whether it could be a path that only backticks hold together, such as `docs/user guide.md`."""
    return len(path) <= _LONGEST_REFERENCE and _UNUSUAL_PATH.fullmatch(path) is not None


def _parts(line: str, is_code: bool) -> Iterator[tuple[int, str, str]]:
    if is_code:
        yield 0, line, "block"
        return
    yield from ((span.start(2), span[2], "span") for span in _SPAN.finditer(line))
    prose = _SPAN.sub(lambda span: "`" * len(span[0]), line)
    prose = _EMPHASIS.sub(lambda stressed: stressed[2].center(len(stressed[0])), prose)
    yield 0, _WIDE.sub(" ", prose), "prose"


def _names(part: str, setting: str) -> Iterator[tuple[str, int, int, str]]:
    if setting == "span" and is_unusual_path(part) and not _COMMAND.match(part):
        yield part, 0, len(part), ""
    for token in _TOKEN.finditer(part):
        name, start = token[1].rstrip(".-"), token.start(1)
        is_word = name.isalpha() and name[1:] == name[1:].lower() and not name.endswith("file")
        if is_word and setting != "span" and not part.startswith("(", start + len(name)):
            continue  # Nearly all tokens are such, and none of the tests below would take them.
        if setting == "prose" and re.fullmatch(r"_[^_].*[^_]_", name):  # Markdown's italics
            name, start = name[1:-1], start + 1
        before, after = part[:start], part[start + len(name) :]
        is_called = after.startswith("()" if setting == "prose" else "(")
        is_alone = setting == "span" and before.strip() in ("", "@", "./") and not after.strip()
        if is_called and name.startswith("."):
            if before.strip() and not looks_like_code(name[1:]):
                continue
            name, start = name[1:], start + 1
        if node := _NODE_ID.fullmatch(name):
            yield from ((node[n], start + node.start(n), start + node.end(n), "") for n in (1, 2))
        elif (
            len(name) > 1 and (is_called or is_alone or looks_like_code(name)) and not _NEVER.fullmatch(name)
        ):
            yield name, start, start + len(name), ""


def _commands(part: str, setting: str) -> Iterator[tuple[str, int, int, str]]:
    for command in _COMMAND.finditer(part) if _TOOL.search(part) else ():
        tool = {"make": "make", "gmake": "make", "just": "just"}.get(command["tool"], "npm run")
        folder, option, needs_run = command["folder"] or "", "", command["tool"] in ("npm", "bun")
        for word in re.finditer(r"\S+", command["rest"]):
            text = word[0].rstrip(".:")
            if option in _FOLDER_OPTIONS:
                folder = text
            elif tool == "npm run" and text in ("run", "run-script"):
                needs_run = False
            elif option not in _VALUE_OPTIONS and re.fullmatch(r"[^\W\d][\w./:-]*", text):
                # "make sure" and "just check" are English, unless they are set off as a command.
                is_english = setting == "prose" and tool != "npm run" and not re.search(r"[_:-]", text)
                if (needs_run and text not in ("test", "start")) or (
                    is_english and not _INVITES.search(part[: command.start()])
                ):
                    break
                start = command.start("rest") + word.start()
                yield f"{tool} {text}", start, start + len(text), folder
                if tool != "make" or setting == "prose":
                    break
            option = text
