"""Puts a page's anchors into the commit that changes it."""

import logging
from typing import TYPE_CHECKING

from ...core.errors import NightdeskError
from ...core.lines import shown_lines
from ...core.text import encodable
from ..format import SKILL_FILE
from ..layout import ARCHIVE, SKILLS, marker, name_of
from . import records
from .checking import Checker
from .pages import MEMORY, Page, Pages, resolve_all
from .tree import Tree

if TYPE_CHECKING:
    from ..store import Draft, File

log = logging.getLogger(__name__)


def record(draft: "Draft", tree: Tree, pages: Pages, checker: Checker) -> None:
    files = [file for file in draft.changes if _is_page(file)]
    files = [file for file in files if not draft.file(marker(name_of(file), "hub"))]
    try:
        written = {file: _page(draft, tree, file) for file in files if draft.file(file)}
        if not draft.merges:
            _update(draft, written, tree, pages, checker)
        for file in files:
            _store(draft, file, written.get(file))
    except (NightdeskError, OSError, UnicodeError) as error:  # They can be worked out later.
        log.warning("The anchors are not recorded: %s", error)


def _is_page(file: str) -> bool:
    parts = file.split("/")
    return file == MEMORY or (
        parts[0] == SKILLS and len(parts) > 2 and parts[-1].lower() == SKILL_FILE.lower()
    )


def _page(draft: "Draft", tree: Tree, file: str) -> Page:
    folder = file.rpartition("/")[0]
    own = [path.removeprefix(f"{folder}/") for path in draft.paths(folder)] if folder else []
    page = Page.of(name_of(file), tree.places.store / file, _text(draft.file(file)), own)
    path = records.record_path(file)
    # A revert or a merge brings a record of its own, and each side knows some of the lines.
    for version in draft.changes.get(path) or [draft.file(path)]:
        page.anchors |= records.decode(version.data if version else b"", path).get(records.page_key(file), {})
    page.recorded = frozenset(page.anchors)
    return page


def _update(draft: "Draft", written: dict[str, Page], tree: Tree, pages: Pages, checker: Checker) -> None:
    """A broken anchor stays for as long as the text mentions it. New lines, and what moved, are resolved."""
    by_hand = draft.provenance.origin == "user"
    # What has no record may have broken since it was written: a person's edit, or the text before a patch.
    earlier = {
        page: Page(page.name, page.path, page.text, page.mentions)
        if by_hand
        else Page.of(page.name, page.path, _text(draft.changes[file].before))
        for file, page in written.items()
    }
    for page, old in earlier.items():
        old.anchors, old.recorded = page.anchors, page.recorded
    pages.complete(list(earlier.values()))
    for page, old in earlier.items():
        page.anchors = old.anchors
    checker.check(list(earlier))
    wanted, moved = {}, {}
    for page, old in earlier.items():
        own = checker.recall([page])
        moved[page] = {f.anchor.reference for f in own if not set(f.status.paths) <= set(f.anchor.paths)}
        moved[page] -= {found.anchor.reference for found in own if found.status.problem}
        old_lines, lines = set(shown_lines(old.text)), shown_lines(page.text)
        new = {mention.reference for mention in page.mentions if lines[mention.line - 1] not in old_lines}
        wanted[page] = new.difference(f.anchor.reference for f in own) | moved[page] | page.missing()
    for page, resolved in resolve_all(tree, wanted).items():
        page.anchors |= {
            ref: found for ref, found in resolved.items() if found.kind or ref not in moved[page]
        }


def _store(draft: "Draft", file: str, page: Page | None) -> None:
    if not page and draft.file(ARCHIVE + file.removeprefix(SKILLS)):
        return  # It may come back, and must then be judged by what it knew.
    path = records.record_path(file)
    current = draft.file(path)
    entries = records.decode(current.data if current else b"", path)
    mentioned = {mention.reference for mention in page.mentions} if page else set()
    anchors = page.anchors if page else {}
    entries[records.page_key(file)] = {ref: anchor for ref, anchor in anchors.items() if ref in mentioned}
    if data := records.encode(entries):
        draft.write(path, data.decode())
    else:
        draft.put(path, None)


def _text(file: "File | None") -> str:
    return encodable(file.text) if file else ""
