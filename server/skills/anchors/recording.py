"""Puts a page's anchors into the commit that changes it."""

import logging
from typing import TYPE_CHECKING

from ...core.errors import NightdeskError
from ..format import SKILL_FILE
from ..layout import ARCHIVE, SKILLS, marker, name_of
from ..store import File
from . import records
from .checking import Checker
from .pages import MEMORY, Page, Pages
from .resolving import resolve
from .tree import Tree

if TYPE_CHECKING:
    from ..store import Draft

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
    text = (draft.file(file) or File(b"")).data.decode(errors="replace")
    page = Page.of(name_of(file), tree.places.store / file, text, own)
    path = records.record_path(file)
    # A revert or a merge brings a record of its own, and each side knows some of the lines.
    for version in draft.changes.get(path) or [draft.file(path)]:
        page.anchors |= records.decode(version.data if version else b"", path).get(records.page_key(file), {})
    page.recorded = frozenset(page.anchors)
    return page


def _update(draft: "Draft", written: dict[str, Page], tree: Tree, pages: Pages, checker: Checker) -> None:
    """A broken anchor is kept for as long as the text mentions it. The others are brought up to date."""
    by_hand = draft.provenance.origin == "user" and not draft.reverts
    inherited = []
    for file, page in written.items():
        # What was written earlier without a record may have broken since. A person's new lines may have too.
        before = draft.changes[file].before
        earlier = page if by_hand else Page.of(page.name, page.path, before.text if before else "")
        earlier.anchors = page.anchors
        inherited.append(earlier)
    pages.complete(inherited)
    for page, earlier in zip(written.values(), inherited, strict=True):
        page.anchors = earlier.anchors
    findings = checker.check(list(written.values()))
    broken = {(found.page, found.anchor.reference) for found in findings if found.verdict.problem}
    moved = {
        (found.page, found.anchor.reference)
        for found in findings
        if not set(found.verdict.paths) <= set(found.anchor.paths)
    }
    if not by_hand:
        tree.forget()
    for page in written.values():
        anchored = {anchor.reference for _, anchor in page.anchored()}
        settled = {ref for ref in anchored if (page, ref) in broken or (page, ref) not in moved}
        settled |= set(page.anchors) - page.recorded - anchored if by_hand else set()
        found = resolve(tree, page.mentions, {mention.reference for mention in page.mentions} - settled)
        page.anchors |= {ref: anchor for ref, anchor in found.items() if anchor.kind or ref not in anchored}


def _store(draft: "Draft", file: str, page: Page | None) -> None:
    if not page and draft.file(ARCHIVE + file.removeprefix(SKILLS)):
        return  # It may come back, and must then be judged by what it knew.
    path = records.record_path(file)
    current = draft.file(path)
    entries = records.decode(current.data if current else b"", path)
    mentioned = {mention.reference for mention in page.mentions} if page else set()
    anchors = page.anchors if page else {}
    entries[records.page_key(file)] = {ref: anchor for ref, anchor in anchors.items() if ref in mentioned}
    data = records.encode(entries)
    draft.put(path, File(data) if data else None)
