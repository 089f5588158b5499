"""Turns text, Markdown and diffs into terminal output. The only escapes in it are our own styles."""

import io
from collections.abc import Iterator
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import CodeBlock, Markdown, MarkdownElement, TableElement
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from ....core.text import printable
from ..terminal import DIFF_COLOURS
from .screen import Renderer

# rich leaves out HTML and link definitions, so `List<String>` would vanish if they were parsed.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable("reference")
_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["reference", "inline"])
_THEME = Theme({"markdown.code": "cyan", "markdown.code_block": "none"})  # no black on a light terminal


def plain(text: str, style: str = "") -> Renderer:
    return _renderer(Text(printable(text), style))


def diff(text: str) -> Renderer:
    """Long lines are left for the terminal to wrap, so that no space in them is lost."""
    lines = printable(text).removesuffix("\n").split("\n")
    coloured = Text("\n").join(Text(line, DIFF_COLOURS.get(line[:1], "")) for line in lines)
    return _renderer(coloured, wrap=False)


def markdown(text: str) -> Renderer:
    document = _Document("", code_theme="ansi_dark", hyperlinks=False)
    document.parsed = _PARSER.parse(printable(text))
    return lambda width: _renderer(document)(width).strip("\n") + "\n"


def split_finished(text: str) -> tuple[str, str]:
    """Split Markdown that is still being written into its finished blocks and the rest."""
    lines = text.split("\n")
    tokens = _BLOCKS.parse("\n".join(lines[:-1]).replace("\r", " "))
    last = max((token.map[0] for token in tokens if token.level == 0 and token.map), default=0)
    return "\n".join(lines[:last]), "\n".join(lines[last:])


def _renderer(content: RenderableType, *, wrap: bool = True) -> Renderer:
    def render(width: int) -> str:
        console = Console(
            file=io.StringIO(), width=width, force_terminal=True, color_system="standard", theme=_THEME
        )
        with console.capture() as captured:
            console.print(Text("\n").join(_lines(console, content)) if wrap else content, soft_wrap=True)
        return captured.get()

    return render


def _lines(console: Console, content: RenderableType) -> Iterator[Text]:
    """Without padding. Controls are shown again here, since Markdown can spell one as `&#13;`."""
    for segments in console.render_lines(content, pad=False):
        line = Text.assemble(*((printable(segment.text), segment.style or "") for segment in segments))
        line.rstrip()
        yield line


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Without a margin, so that it can be copied."""
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme=self.theme, word_wrap=True)


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """A narrow window folds the cells, where rich would cut them short."""
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class _Document(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }
