"""Lessons in the user's code: a hover on an anchored name, and one lens on an anchored file."""

import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from ...core.lines import editor_lines
from ...core.symbols import supports
from ...core.text import counted, one_line
from ...skills.anchors import Catalog, Finding
from ...skills.anchors.mentions import looks_like_code, passage
from ...skills.anchors.source import parts_of
from . import markup
from .buffers import OpenDocument, path_of
from .connection import Connection
from .protocol import OPEN

_MOST_SHOWN, _MOST_CHOICES = 3, 10
_REACH = 200
_WORDS = (re.compile(r"[\w:./-]*\w"), re.compile(r"\w+"))


class CodeLessons:
    def __init__(self, connection: Connection, encoding: str) -> None:
        self._connection, self._encoding = connection, encoding

    def hover(self, document: OpenDocument, position: types.Position, catalog: Catalog) -> types.Hover | None:
        line = _line(document.text, position.line)
        column, file = markup.column_of(line, position, self._encoding), catalog.relative(str(document.path))
        nearby = (
            word
            for words in _WORDS
            for word in words.finditer(line, max(0, column - _REACH), column + _REACH)
        )
        names = dict.fromkeys(word[0] for word in nearby if word.start() <= column <= word.end())
        lessons = _first_of_each_page(
            [f for name in names for f in catalog.about_name(name) if _applies(f, name, file, document.text)]
        )
        paragraphs = [
            f"**Nightdesk lesson** {markup.link(found.page.name, found.page.path, found.mention.line)}\n\n"
            + markup.plain(passage(found.page.text, found.mention.line))
            for found in lessons[:_MOST_SHOWN]
        ]
        more = f"And {len(lessons) - _MOST_SHOWN} more." if len(lessons) > _MOST_SHOWN else ""
        return markup.hover([*paragraphs, more]) if lessons else None

    def lenses(self, document: OpenDocument, catalog: Catalog) -> list[types.CodeLens]:
        if not (lessons := _first_of_each_page(catalog.about_file(str(document.path)))):
            return []
        title = one_line(lessons[0].page.name) if len(lessons) == 1 else counted(len(lessons), "lesson")
        top = types.Position(0, 0)
        command = types.Command(title=f"Nightdesk: {title}", command=OPEN, arguments=[{"uri": document.uri}])
        return [types.CodeLens(types.Range(top, top), command)]

    async def open(self, arguments: Any, catalog: Catalog) -> None:
        """Shows the skill about a file; where there are several, the one that the user picks."""
        uri = arguments[0].get("uri") if arguments and isinstance(arguments[0], dict) else None
        if not (isinstance(uri, str) and (path := path_of(uri))):
            raise JsonRpcInvalidParams(f"{OPEN} takes the `uri` of a file.")
        lessons = _first_of_each_page(catalog.about_file(str(path.resolve())))[:_MOST_CHOICES]
        with suppress(JsonRpcException):
            if len(lessons) > 1:
                choices = [types.MessageActionItem(title=one_line(found.page.name)) for found in lessons]
                question = types.ShowMessageRequestParams(
                    types.MessageType.Info, "Open which lesson?", choices
                )
                answer = await self._connection.ask(types.WINDOW_SHOW_MESSAGE_REQUEST, question)
                lessons = [found for found in lessons if answer and answer.title == one_line(found.page.name)]
            for found in lessons[:1]:
                start = types.Position(found.mention.line - 1, 0)
                params = types.ShowDocumentParams(
                    found.page.path.as_uri(), take_focus=True, selection=types.Range(start, start)
                )
                await self._connection.ask(types.WINDOW_SHOW_DOCUMENT, params)


def _applies(found: Finding, name: str, file: str, text: str) -> bool:
    """Away from its definition, a common word such as `add` needs its class or module to be named too."""
    if file in found.status.paths:
        return True
    if found.anchor.kind == "command" or not supports(file):
        return False
    owners = parts_of(found.anchor.reference)[:-1] or [PurePosixPath(p).stem for p in found.status.paths]
    return looks_like_code(name) or name[0].isupper() or any(owner in text for owner in owners)


def _first_of_each_page(findings: list[Finding]) -> list[Finding]:
    """A line of instructions tells more than the description in the front matter."""
    pages: dict[str, Finding] = {}
    for found in sorted(findings, key=lambda f: f.page.line(f.mention.line).startswith("description:")):
        pages.setdefault(found.page.name, found)
    return list(pages.values())


def _line(text: str, index: int) -> str:
    lines = editor_lines(text) if text.count("\r") > text.count("\r\n") else text.split("\n", index + 1)
    return lines[index] if index < len(lines) else ""
