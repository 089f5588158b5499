"""Keeps each anchor's verdict for as long as the files behind it stay as they are."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...core.stamps import Stamps, unchanged
from ...core.text import one_line
from .judging import AnchorStatus, at_home, elsewhere, gone
from .mentions import Mention
from .pages import Page
from .records import Anchor
from .resolving import names_to_search
from .tree import Tree

Claim = tuple[Anchor, str]
"""An anchor, and the file that its line places it in, if any."""


class Finding(NamedTuple):
    page: Page
    mention: Mention
    anchor: Anchor
    file: str
    verdict: AnchorStatus

    @property
    def message(self) -> str:
        return one_line(f"{self.anchor.reference} {self.verdict.problem}", 500)


class Checker:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._verdicts: dict[Claim, tuple[Stamps, AnchorStatus]] = {}
        self._doubted: set[Claim] = set()
        self._broken: set[Claim] = set()

    @property
    def has_doubts(self) -> bool:
        return bool(self._doubted)

    def check(self, pages: Sequence[Page], *, search: bool = True) -> list[Finding]:
        """Every anchored mention with its verdict. Without `search`, what left its file counts as gone."""
        unique = {(anchor, file) for page in pages for _, anchor, file in page.claims}
        for claim in sorted((c for c in unique if not self._is_current(c)), key=lambda c: c[0].paths):
            stamps, verdict = self._tree.stamps(claim[0].paths), at_home(self._tree, *claim)
            self._keep(claim, stamps, verdict or gone(*claim))
            (self._doubted.discard if verdict else self._doubted.add)(claim)
        if search and (doubted := self._doubted & unique):
            self._tree.forget()
            symbols = [anchor.reference for anchor, _ in doubted if anchor.kind == "symbol"]
            self._tree.search(name for reference in symbols for name in names_to_search(reference))
            for claim in doubted:
                stamps, verdict = self._tree.stamps(claim[0].paths), elsewhere(self._tree, *claim)
                self._keep(claim, stamps | self._tree.stamps(verdict.paths), verdict)
                self._doubted.discard(claim)
        return self.recall(pages)

    def recall(self, pages: Sequence[Page]) -> list[Finding]:
        """As `check`, but from the last verdicts. An anchor that has none is taken to hold."""
        return [
            Finding(page, mention, anchor, file, known[1] if known else AnchorStatus(anchor.paths))
            for page in pages
            for mention, anchor, file in page.claims
            for known in [self._verdicts.get((anchor, file))]
        ]

    def note_changes(self, paths: Iterable[str]) -> None:
        """What is missing may have turned up in one of these files."""
        for source in self._tree.sources(paths) if self._broken else ():
            for anchor, file in self._broken - self._doubted:
                if anchor.kind == "path":
                    is_lost = not self._verdicts[anchor, file][1].paths
                    may_be_it = is_lost and not set(anchor.sketch).isdisjoint(source.sketch())
                else:
                    may_be_it = source.path not in anchor.paths and source.named(anchor.reference) != []
                if may_be_it:
                    self._doubted.add((anchor, file))

    def keep_only(self, findings: Sequence[Finding]) -> None:
        if unused := set(self._verdicts).difference((found.anchor, found.file) for found in findings):
            self._verdicts = {claim: kept for claim, kept in self._verdicts.items() if claim not in unused}
            self._doubted -= unused
            self._broken -= unused

    def doubt_all(self) -> None:
        self._doubted |= self._broken

    def _is_current(self, claim: Claim) -> bool:
        return claim in self._verdicts and unchanged(self._verdicts[claim][0])

    def _keep(self, claim: Claim, stamps: Stamps, verdict: AnchorStatus) -> None:
        self._verdicts[claim] = stamps, verdict
        (self._broken.add if verdict.problem else self._broken.discard)(claim)
