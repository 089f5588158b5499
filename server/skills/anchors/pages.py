"""The texts that have anchors: the workspace's own skills, and its memory."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import NightdeskError
from ...core.files import write_atomically
from ...core.lines import shown_lines
from ...core.stamps import Stamps, settled_stamp, unchanged
from ...core.symbols import supports
from ...core.text import encodable
from ..format import MAX_FILE_BYTES, Skill, text_of
from ..layout import MEMORY_FILES, inside
from . import records
from .mentions import Mention, is_unusual_path, mentions_in
from .past import Past
from .records import Anchor
from .resolving import names_to_search, resolve
from .tree import Tree, read_small

MEMORY = MEMORY_FILES["workspace"]


@dataclass(eq=False)
class Page:
    name: str
    path: Path
    text: str
    mentions: list[Mention]
    anchors: dict[str, Anchor] = field(default_factory=dict)
    """By reference, with those that named nothing."""
    recorded: frozenset[str] = frozenset()
    """The references that the store's record speaks for."""

    @classmethod
    def of(cls, name: str, path: Path, text: str, own_files: Iterable[str] = ()) -> "Page":
        """Build a page. A mention such as `scripts/run.sh` is left out if the skill has that file."""
        own = {
            part for file in own_files for part in (file, file.rpartition("/")[2], file.split("/")[0] + "/")
        }
        return cls(name, path, text, [m for m in mentions_in(text) if m.reference not in own])

    def anchored(self) -> list[tuple[Mention, Anchor]]:
        pairs = ((mention, self.anchors.get(mention.reference)) for mention in self.mentions)
        found = [(mention, anchor) for mention, anchor in pairs if anchor and anchor.kind]
        # The pieces of a path such as `app/[id]/page.tsx` are no mentions of their own.
        wholes = [
            mention
            for mention, anchor in found
            if anchor.kind == "path" and is_unusual_path(mention.reference)
        ]
        return [pair for pair in found if not any(pair[0].lies_in(whole) for whole in wholes)]

    @property
    def claims(self) -> list[tuple[Mention, Anchor, str]]:
        """Each anchored mention, and for a symbol, the file that its line places it in, if any."""
        anchored = self.anchored()
        files = {(m.line, path) for m, anchor in anchored if anchor.kind == "path" for path in anchor.paths}
        return [
            (mention, anchor, next((p for p in anchor.paths if (mention.line, p) in files), ""))
            if anchor.kind == "symbol"
            else (mention, anchor, "")
            for mention, anchor in anchored
        ]

    def misplaced(self) -> list[tuple[Mention, set[str]]]:
        """Each symbol whose line names only source files that do not define it, with those files."""
        claims, files = self.claims, defaultdict[int, set[str]](set)
        for mention, anchor, _ in claims:
            files[mention.line].update(filter(supports, anchor.paths if anchor.kind == "path" else ()))
        unplaced = (mention for mention, anchor, file in claims if anchor.kind == "symbol" and not file)
        return [(mention, files[mention.line]) for mention in unplaced if files[mention.line]]

    def missing(self) -> set[str]:
        return {mention.reference for mention in self.mentions}.difference(self.anchors)

    def line(self, number: int) -> str:
        return shown_lines(self.text)[number - 1]


class Pages:
    """Reads each page when it changes. What no record covers is worked out, and remembered in private."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self._places = tree, tree.places
        self._read: dict[Path, tuple[Stamps, Page]] = {}
        self._remembered: records.Record | None = None
        self._unsaved = False

    def covers(self, skill: Skill) -> bool:
        """Whether a skill is about this code. One that is installed, or shared by all workspaces, is not."""
        if skill.scope == "found":
            tops = {self._tree.base, self._places.root} - {Path.home()}
            return any(
                skill.path.is_relative_to(top / tool) for top in tops for tool in (".claude", ".agents")
            )
        return skill.scope == "workspace" and skill.owner != "hub"

    def load(self, skills: Iterable[Skill], *, memory: bool = False) -> list[Page]:
        wanted = [(skill.name, skill.path, skill.files) for skill in skills if self.covers(skill)]
        with suppress(NightdeskError):
            wanted += [(MEMORY, inside(self._places.store, MEMORY), ())] if memory else []
        pages, fresh = [], []
        for name, path, files in wanted:
            known = self._read.get(path)
            if not (known and known[1].name == name and unchanged(known[0])):
                known = self._load(name, path, files)
                fresh.append(known)
            pages.append(known[1])
        self.complete([page for _, page in fresh])
        self._read |= {page.path: (stamps, page) for stamps, page in fresh}
        return pages

    def complete(self, pages: Sequence[Page]) -> None:
        """Give an entry to every mention that has none: from memory, the workspace, or git's history."""
        for page in pages:
            if missing := page.missing():
                remembered = self._memory().get(self._key(page), {})
                page.anchors |= {ref: remembered[ref] for ref in missing if ref in remembered}
        if not (pages := [page for page in pages if page.missing()]):
            return

        new = {page: page.missing() for page in pages}
        asked = self._resolve(new)
        misplaced = {
            page: [pair for pair in page.misplaced() if pair[0].reference in new[page]] for page in pages
        }
        misplaced_names = {mention.reference for pairs in misplaced.values() for mention, _ in pairs}
        past = Past(self._tree, misplaced_names.union(*asked.values()))
        for page, references in asked.items():
            for mention in page.mentions:
                if mention.reference in references and not page.anchors[mention.reference].kind:
                    page.anchors[mention.reference] = past.anchor(mention, page.path)
            for mention, files in misplaced[page]:
                if (was := past.anchor(mention, page.path, within=files)).kind:
                    page.anchors[mention.reference] = was
            self._remember(page)

    def retry(self, pages: Sequence[Page]) -> None:
        """Resolve again what named nothing, since a skill written by hand may be ahead of its code."""
        unresolved = {
            page: {r for r, a in page.anchors.items() if not a.kind} - page.recorded for page in pages
        }
        for page in self._resolve({page: found for page, found in unresolved.items() if found}):
            self._remember(page)

    def save(self, *, create: bool = False) -> None:
        if self._unsaved and (create or self._places.private.is_dir()):
            with suppress(OSError, NightdeskError):
                write_atomically(
                    self._places.create_private() / "anchors.jsonl", records.encode(self._memory())
                )
                self._unsaved = False

    def _resolve(self, wanted: dict[Page, set[str]]) -> dict[Page, set[str]]:
        """Gives what still names nothing."""
        for page, resolved in resolve_all(self._tree, wanted).items():
            page.anchors = page.anchors | resolved
        return {page: {ref for ref in refs if not page.anchors[ref].kind} for page, refs in wanted.items()}

    def _load(self, name: str, path: Path, files: Sequence[str]) -> tuple[Stamps, Page]:
        store = self._places.store
        file = path.relative_to(store).as_posix() if path.is_relative_to(store) else ""
        watched = [path, store / records.record_path(file)] if file else [path]
        stamps = {key: settled_stamp(key) for key in map(os.fsencode, watched)}
        page = Page.of(name, path, encodable(text_of(read_small(path, MAX_FILE_BYTES) or b"")), files)
        if file:
            record = records.record_path(file)
            data = read_small(inside(store, record), records.MAX_BYTES) or b""
            page.anchors = records.decode(data, record).get(records.page_key(file), {})
            page.recorded = frozenset(page.anchors)
        return stamps, page

    def _remember(self, page: Page) -> None:
        own = {ref: anchor for ref, anchor in page.anchors.items() if ref not in page.recorded}
        self._unsaved |= self._memory().get(self._key(page)) != own
        self._memory()[self._key(page)] = own

    def _memory(self) -> records.Record:
        if self._remembered is None:
            file = self._places.private / "anchors.jsonl"
            self._remembered = records.decode(read_small(file, 20 * records.MAX_BYTES) or b"", str(file))
        return self._remembered

    def _key(self, page: Page) -> str:
        return re.sub(r"[\ud800-\udfff]", "?", os.path.relpath(page.path, self._places.top))


def resolve_all(tree: Tree, wanted: dict[Page, set[str]]) -> dict[Page, dict[str, Anchor]]:
    """Resolve the wanted references of all the pages, with one fresh search of the workspace."""
    tree.forget()
    tree.search(name for refs in wanted.values() for ref in refs for name in names_to_search(ref))
    return {page: resolve(tree, page.mentions, references) for page, references in wanted.items()}
