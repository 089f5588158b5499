"""Keeps each anchor's status for as long as the files behind it stay as they are."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...core.stamps import Stamps, unchanged
from ...core.text import one_line
from .mentions import Mention
from .pages import Page
from .records import Anchor
from .resolving import names_to_search
from .status import AnchorStatus, check_in_place, gone, search_for
from .tree import Tree

Claim = tuple[Anchor, str]
"""An anchor, and the file that its line places it in, if any."""


class Finding(NamedTuple):
    page: Page
    mention: Mention
    anchor: Anchor
    file: str
    status: AnchorStatus

    @property
    def message(self) -> str:
        return one_line(f"{self.anchor.reference} {self.status.problem}", 500)


class Checker:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._statuses: dict[Claim, tuple[Stamps, AnchorStatus]] = {}
        self._to_search: set[Claim] = set()
        self._broken: set[Claim] = set()

    @property
    def needs_search(self) -> bool:
        return bool(self._to_search)

    def check(self, pages: Sequence[Page], *, search: bool = True) -> list[Finding]:
        """Give each anchored mention its status. Without `search`, what left its file counts as gone."""
        unique = {(anchor, file) for page in pages for _, anchor, file in page.claims}
        for claim in sorted((c for c in unique if not self._is_current(c)), key=lambda c: c[0].paths):
            stamps, status = self._tree.stamps(claim[0].paths), check_in_place(self._tree, *claim)
            self._keep(claim, stamps, status or gone(*claim))
            (self._to_search.discard if status else self._to_search.add)(claim)
        if search and (to_search := self._to_search & unique):
            self._tree.forget()
            symbols = [anchor.reference for anchor, _ in to_search if anchor.kind == "symbol"]
            self._tree.search(name for reference in symbols for name in names_to_search(reference))
            for claim in to_search:
                stamps, status = self._tree.stamps(claim[0].paths), search_for(self._tree, *claim)
                self._keep(claim, stamps | self._tree.stamps(status.paths), status)
                self._to_search.discard(claim)
        return self.recall(pages)

    def recall(self, pages: Sequence[Page]) -> list[Finding]:
        """Give each anchored mention its last status. An anchor that has none is taken to hold."""
        return [
            Finding(page, mention, anchor, file, known[1] if known else AnchorStatus(anchor.paths))
            for page in pages
            for mention, anchor, file in page.claims
            for known in [self._statuses.get((anchor, file))]
        ]

    def note_changes(self, paths: Iterable[str]) -> None:
        """Mark for another search what is missing and may have turned up in one of these files."""
        for source in self._tree.sources(paths) if self._broken else ():
            for anchor, file in self._broken - self._to_search:
                if anchor.kind == "path":
                    is_lost = not self._statuses[anchor, file][1].paths
                    may_be_it = is_lost and not set(anchor.sketch).isdisjoint(source.sketch())
                else:
                    may_be_it = source.path not in anchor.paths and source.named(anchor.reference) != []
                if may_be_it:
                    self._to_search.add((anchor, file))

    def keep_only(self, findings: Sequence[Finding]) -> None:
        if unused := set(self._statuses).difference((found.anchor, found.file) for found in findings):
            self._statuses = {claim: kept for claim, kept in self._statuses.items() if claim not in unused}
            self._to_search -= unused
            self._broken -= unused

    def recheck_broken(self) -> None:
        self._to_search |= self._broken

    def _is_current(self, claim: Claim) -> bool:
        return claim in self._statuses and unchanged(self._statuses[claim][0])

    def _keep(self, claim: Claim, stamps: Stamps, status: AnchorStatus) -> None:
        self._statuses[claim] = stamps, status
        (self._broken.add if status.problem else self._broken.discard)(claim)
