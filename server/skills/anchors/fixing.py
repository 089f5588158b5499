"""The edits that follow a move or a rename."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...core.errors import NightdeskError
from ...core.lines import editor_lines
from ...core.text import encodable
from ..format import check_patched
from . import records
from .checking import Finding
from .mentions import is_unusual_path
from .pages import MEMORY
from .status import respell_path
from .tree import Tree

if TYPE_CHECKING:
    from ..store import Draft

_PLAIN = re.compile(r"[\w./+:#-]+")


class Edit(NamedTuple):
    line: int
    start: int
    end: int
    text: str


def edit_for(tree: Tree, finding: Finding) -> Edit | None:
    page, mention, _, file, status = finding
    text = status.replacement
    if status.replaces_file:
        on_line = [pair for pair in page.anchored() if pair[0].line == mention.line]
        sharing = {
            anchor.reference for _, anchor in on_line if file in anchor.paths and anchor.kind == "symbol"
        }
        source = tree.source(file)
        if source and any(map(source.named, sharing)):
            return None  # The line names something else that is still in that file.
        mention = next(m for m, anchor in on_line if anchor.kind == "path" and file in anchor.paths)
        text = respell_path(tree, mention.reference, file, text)
    elif finding.anchor.kind == "command" and re.search(
        r"\bnpm +$", page.line(mention.line)[: mention.start]
    ):
        text = text and f"run {text}"  # Only `test` and `start` go without it.
    is_plain = _PLAIN.fullmatch(text.removeprefix("run ")) or (
        is_unusual_path(text) and is_unusual_path(mention.reference)
    )
    return Edit(mention.line, mention.start, mention.end, text) if is_plain else None


def apply(draft: "Draft", file: str, seen: str, edits: Sequence[Edit]) -> None:
    """Make the edits in a draft. `seen` is the text that they were worked out for."""
    current = draft.file(file)
    if not current or encodable(current.text) != seen:
        raise NightdeskError(f"{file} has changed meanwhile. Check it again.")
    lines = editor_lines(current.text)
    for (line, start, end), text in sorted({edit[:3]: edit.text for edit in edits}.items(), reverse=True):
        old = lines[line - 1]
        lines[line - 1] = old[:start] + text + old[end:]
    fixed = "".join(lines)
    if file != MEMORY:
        check_patched(current.text, fixed)
    draft.write(file, fixed)


def release(draft: "Draft", file: str, references: Sequence[str]) -> None:
    """Record that these mentions are meant as they stand, such as a name that the text says is gone."""
    path = records.record_path(file)
    current = draft.file(path)
    entries = records.decode(current.data if current else b"", path)
    entries.setdefault(records.page_key(file), {}).update({ref: records.Anchor(ref) for ref in references})
    draft.write(path, records.encode(entries).decode())
