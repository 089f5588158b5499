"""Ties what is learned to the code that it speaks of, and notices when that code moves on.

Anchors are stored. Whether they hold is always worked out from the files, so a branch switch writes nothing.
"""

import logging
import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import NightdeskError
from ...core.places import Places
from ...core.text import one_line
from ..format import Skill
from .branches import Branches
from .catalog import Catalog
from .checking import Checker, Finding
from .fixing import Edit, edit_for
from .pages import MEMORY, Page, Pages
from .recording import record
from .tree import Tree

if TYPE_CHECKING:
    from ..store import Draft

__all__ = ["MEMORY", "Anchors", "Catalog", "Finding", "Page"]

log = logging.getLogger(__name__)

_NAMED_IN_A_WARNING = 5
_PAGES_AT_A_TIME, _TURN_SECONDS = 10, 0.02


class Anchors:
    """Safe to call from any thread. Every call may read files, so none belongs on the event loop."""

    def __init__(self, places: Places) -> None:
        self._tree = Tree(places)
        self._pages, self._checker = Pages(self._tree), Checker(self._tree)
        self._lock = threading.RLock()
        self.base = self._tree.base
        """What the paths of anchors are relative to."""

    def pages(self, skills: Iterable[Skill], *, memory: bool = False) -> list[Page]:
        with self._lock:
            pages = self._pages.load(skills, memory=memory)
            self._pages.save()
            return pages

    def check(self, pages: Sequence[Page], *, search: bool = True) -> list[Finding]:
        """Check every anchored mention, and give all, broken or not. Only what changed is read again."""
        with self._lock:
            return self._checker.check(pages, search=search)

    def catalog(self, pages: Sequence[Page], *, check: bool) -> Catalog:
        """Build the catalog of `pages`, which must be all that there are."""
        for start in range(0, len(pages) if check else 0, _PAGES_AT_A_TIME):
            began = time.monotonic()
            self.check(pages[start : start + _PAGES_AT_A_TIME], search=False)
            if time.monotonic() - began > _TURN_SECONDS:
                time.sleep(0.001)  # A lock is not fair, and a request may be waiting for it.
        with self._lock:
            is_due = check and self._checker.needs_search
            findings = self._checker.check(pages) if is_due else self._checker.recall(pages)
            self._checker.keep_only(findings)
        return Catalog(self.base, pages, findings)

    def broken(self, skills: Iterable[Skill], *, memory: bool = False) -> list[Finding]:
        """Find the broken mentions. If the check cannot be made, there are none, and work goes on."""
        try:
            return [found for found in self.check(self.pages(skills, memory=memory)) if found.status.problem]
        except (NightdeskError, OSError) as error:
            log.warning("The anchors are not checked: %s", error)
            return []

    def warnings(self, skills: Iterable[Skill], *, memory: bool = False) -> dict[str, str]:
        """What the model is told beside each stale page, by its name."""
        causes: dict[str, dict[str, None]] = {}
        for found in self.broken(skills, memory=memory):
            causes.setdefault(found.page.name, {})[found.message] = None
        return {name: _warning(name, list(messages)) for name, messages in causes.items()}

    def audit(self, skills: Iterable[Skill]) -> list[Finding]:
        """Find the broken mentions by a fresh search, and remember what unrecorded skills name today."""
        with self._lock:
            pages = self._pages.load(skills, memory=True)
            self._pages.retry(pages)
            self._pages.save(create=True)
            self._checker.recheck_broken()
            return [found for found in self._checker.check(pages) if found.status.problem]

    def note_changes(self, files: Iterable[Path] | None) -> None:
        """Take note of changed files. None means that anything may have changed."""
        with self._lock:
            if files is None:
                self._checker.recheck_broken()
            else:
                inside = (file for file in map(Path.resolve, files) if file.is_relative_to(self.base))
                self._checker.note_changes(file.relative_to(self.base).as_posix() for file in inside)

    def lasting(self, broken: Sequence[Finding]) -> list[Finding]:
        """Keep the findings that are not merely due to the branch that is checked out."""
        branches = Branches(self._tree) if broken else None
        return [found for found in broken if branches and not branches.explain(found.anchor, found.file)]

    def edit_for(self, finding: Finding) -> Edit | None:
        with self._lock:
            return edit_for(self._tree, finding)

    def locate(self, finding: Finding) -> list[tuple[Path, int]]:
        """The files and lines that a mention stands for, or that it went to."""
        reference, status = finding.anchor.reference, finding.status
        if status.replacement and not status.replaces_file:
            reference = f"{reference.rpartition(' ')[0]} {status.replacement}".strip()
        with self._lock:
            sources = [] if finding.anchor.kind == "path" else self._tree.sources(status.paths)
            found = [(source.path, d.line) for source in sources for d in source.named(reference)]
        return [(self.base / path, line) for path, line in found or [(path, 1) for path in status.paths]]

    def record(self, draft: "Draft") -> None:
        with self._lock:
            record(draft, self._tree, self._pages, self._checker)


def _warning(name: str, causes: list[str]) -> str:
    more = f"; and {len(causes) - _NAMED_IN_A_WARNING} more" if len(causes) > _NAMED_IN_A_WARNING else ""
    listed = "; ".join(one_line(cause, 200) for cause in causes[:_NAMED_IN_A_WARNING])
    return f"[Warning: {name} is stale: {listed}{more}. Check the code before relying on it.]"
