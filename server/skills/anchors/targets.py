"""Make targets, package scripts and just recipes, as definitions."""

import re
from collections.abc import Iterator

from ...core.symbols import Definition

_FILES = {
    "make": re.compile(r"(gnu)?makefile|.+\.mk"),
    "just": re.compile(r"\.?justfile|.+\.just"),
    "npm run": re.compile(r"package\.json"),
}
_STRING = r'"(?:[^"\\]|\\.)*+"'
_RULE = re.compile(r"([^\s:=#][^:=#]*)::?(?![:=])")
_RECIPE = re.compile(r"@?(?:alias +([\w-]+) *:=|([\w-]+)(?: [^:]*)?:(?!=))")


def tool_of(path: str) -> str:
    """The command that runs what this file defines, if any."""
    name = path.rpartition("/")[2].lower()
    return next((tool for tool, files in _FILES.items() if files.fullmatch(name)), "")


def targets(path: str, data: bytes) -> list[Definition]:
    tool, text = tool_of(path), data.decode("utf-8-sig", errors="replace")
    return list(_scripts(text) if tool == "npm run" else _rules(text.split("\n"), tool))


def _scripts(text: str) -> Iterator[Definition]:
    """Read by pattern, so that a stray comma while the file is being edited does not undefine them all."""
    for block in re.finditer(rf'"scripts"\s*:\s*\{{((?:{_STRING}|[^"}}])*+)', text):
        line, position = 1, 0
        for entry in re.finditer(rf"({_STRING})\s*:\s*({_STRING})", block[1]):
            start = block.start(1) + entry.start()
            line, position = line + text.count("\n", position, start), start
            yield Definition(entry[1][1:-1], "script", line, line, "", f"{entry[1]}: {entry[2]}")


def _rules(lines: list[str], tool: str) -> Iterator[Definition]:
    for number, line in enumerate(lines, 1):
        if rule := (_RULE if tool == "make" else _RECIPE).match(line):
            last = number
            while last < len(lines) and lines[last].startswith(("\t", " ")):
                last += 1
            for name in (rule[1] or rule[2]).split():
                yield Definition(name, "target", number, last, "", "")
