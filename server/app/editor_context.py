"""What the user is looking at, put into words."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from ..core.text import clip, one_line
from ..guard.secrets.files import is_secret_file
from .shapes import ContextDiagnostic, EditorContext, Selection

_MOST_DIAGNOSTICS = 20


class EditorView(NamedTuple):
    text: str = ""
    file: str = ""
    errors: tuple[str, ...] = ()


def editor_view(context: EditorContext | str | None, root: Path, limit: int) -> EditorView:
    if not context:
        return EditorView()
    if isinstance(context, str):
        return EditorView(f"[From the editor]\n{clip(context, limit)}")
    path = _path(context.file or context.uri or "", root)
    name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix() if path else ""
    lines = [f"Current file: {name}"] if name else []
    if path and is_secret_file(path):
        return EditorView(f"[From the editor]\n{lines[0]} (it holds secrets, so none of it is shown)", name)
    selection = Selection(context.selection) if isinstance(context.selection, str) else context.selection
    if selection and (selection.text or selection.start_line):
        where = f" (lines {selection.start_line}-{selection.end_line or selection.start_line})"
        lines += [
            f"Selection{where if selection.start_line else ''}:",
            "<selection>",
            clip(selection.text, limit),
            "</selection>",
        ]
    errors = tuple(map(_describe, context.diagnostics[:_MOST_DIAGNOSTICS]))
    if errors:
        lines += ["Diagnostics:", *(f"- {error}" for error in errors)]
    return EditorView("\n".join(["[From the editor]", *lines]) if lines else "", name, errors)


def _path(given: str, root: Path) -> Path | None:
    if given.startswith("file:"):
        from urllib.request import url2pathname

        given = url2pathname(urlsplit(given).path)
    return root / given if given else None


def _describe(diagnostic: ContextDiagnostic | str) -> str:
    if isinstance(diagnostic, str):
        return one_line(diagnostic, 400)
    line = diagnostic.range.start.line + 1 if diagnostic.range else diagnostic.line
    source = f" ({diagnostic.source})" if diagnostic.source else ""
    return (f"line {line}: " if line else "") + one_line(diagnostic.message, 400) + source
