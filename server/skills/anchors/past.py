"""What the user's git history tells: what a mention once named, and where a file went. It only reads."""

import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...core.git import GitError, git
from ...core.symbols import supports
from .mentions import Mention
from .records import Anchor
from .resolving import anchor_at, find_paths, names_to_search, places_in
from .source import SourceFile, name_in, names_defined_by
from .targets import tool_of
from .tree import FileListing, Tree

_COMMITS, _SECONDS = 500, 30
_VERSIONS_TRIED = 4
_MOST_MOVES = 5
_PATCH = ("-p", "-U0", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv", "--diff-filter=DM")
_LINE = re.compile(
    rb"^(?:([0-9a-f]{40,64})$|diff --git a/(.*) b/\2$|(deleted file)|index (\w+)\.\.|-(?!-- a/)(.{1,300}))",
    re.M,
)


class Removal(NamedTuple):
    commit: str
    """Empty for a change that is not committed."""
    path: str
    blob: str
    """The file just before."""


class Past:
    """What recent commits, and the changes not yet committed, took away."""

    def __init__(self, tree: Tree, references: set[str]) -> None:
        self._tree = tree
        self._names = {name_in(ref) for ref in references if " " in ref}
        self._names.update(name for ref in references for name in names_to_search(ref))
        self._definers: dict[str, list[Removal]] = {}
        self._deleted: dict[str, Removal] = {}
        self._sources: dict[Removal, SourceFile] = {}
        if tree.places.checkout and references:
            self._read(ask(tree, "diff-index", *_PATCH, "--ignore-submodules", "HEAD", "--"))
            chain = ask(tree, "rev-list", "--first-parent", "--parents", f"-{_COMMITS}", "HEAD", "--")
            pairs = b"".join(b" ".join(line.split()[:2]) + b"\n" for line in chain.splitlines())
            self._read(ask(tree, "diff-tree", "--stdin", "-r", *_PATCH, stdin=pairs))
        self._listing = FileListing(self._deleted)

    def anchor(self, mention: Mention, page: Path, within: Container[str] = ()) -> Anchor:
        """Find what a mention once named. If git tracks the page, it must have gone after the line came."""
        for anchor, removal in self._candidates(mention.reference):
            if within and removal.path not in within:
                continue
            if not removal.commit or self._came_after(removal.commit, page, mention.line):
                return anchor
        return Anchor(mention.reference)

    def _candidates(self, reference: str) -> Iterator[tuple[Anchor, Removal]]:
        for path in find_paths(self._tree, self._listing, reference):
            if removal := self._deleted.get(path):
                yield Anchor(reference, "path", (path,), self._source(removal).sketch()), removal
            elif "/" in reference and not self._tree.exists(path):
                removal = next(r for file, r in self._deleted.items() if file.startswith(f"{path}/"))
                yield Anchor(reference, "path", (path,), self._listing.sketch(path)), removal
        removals = self._definers.get(name_in(reference), [])
        for owner in names_to_search(reference)[:-1]:  # Many files may have lost a method of this name.
            homes, word = set(self._definers.get(owner, ())), owner.lower()
            removals = sorted(removals, key=lambda r: (r not in homes, word not in r.path.lower()))
        for removal in removals[:_VERSIONS_TRIED]:
            if places := places_in([self._source(removal)], reference):
                yield anchor_at(reference, places), removal

    def _came_after(self, commit: str, page: Path, line: int) -> bool:
        options = ("--porcelain", "--no-textconv", "-w", f"-L{line},{line}")
        written = ask(self._tree, "blame", *options, "--", str(page)).partition(b" ")[0].decode()
        if not written.strip("0"):
            return not written
        return commit.encode() in ask(self._tree, "rev-list", "--first-parent", f"{written}..HEAD", "--")

    def _source(self, removal: Removal) -> SourceFile:
        if removal not in self._sources:
            self._sources[removal] = SourceFile(
                removal.path, ask(self._tree, "cat-file", "blob", removal.blob)
            )
        return self._sources[removal]

    def _read(self, patches: bytes) -> None:
        removal, is_deleted, is_code, is_manifest = Removal("", "", ""), False, False, False
        for commit, path, deleted, blob, line in (found.groups() for found in _LINE.finditer(patches)):
            if commit:
                removal = removal._replace(commit=commit.decode())
            elif path:
                removal, is_deleted = removal._replace(path=os.fsdecode(path)), False
                is_code, is_manifest = supports(removal.path), bool(tool_of(removal.path))
            elif deleted:
                is_deleted = True
            elif blob:
                removal = removal._replace(blob=blob.decode())
                if is_deleted:
                    self._deleted.setdefault(removal.path, removal)
            elif is_code or is_manifest:
                self._note(removal, line.decode(errors="replace"), is_manifest)

    def _note(self, removal: Removal, line: str, is_manifest: bool) -> None:
        words = re.findall(r"[\w./-]+(?::[\w-]+)*" if is_manifest else r"\w+", line)
        if self._names.isdisjoint(words):
            return
        for name, is_declared in (
            dict.fromkeys(words, False) if is_manifest else names_defined_by(line)
        ).items():
            if name in self._names and removal not in (known := self._definers.setdefault(name, [])):
                # A keyword puts it ahead of mere calls, but not of a later version that had one too.
                known.insert(min(len(known), _VERSIONS_TRIED - 1) if is_declared else len(known), removal)


def ask(tree: Tree, command: str, *arguments: str, stdin: bytes = b"") -> bytes:
    """Run git in the user's checkout. Gives nothing if there is none, or if git cannot tell."""
    with suppress(GitError):
        if tree.places.checkout:
            return git(tree.base, command, *arguments, stdin=stdin, check=False, timeout=_SECONDS)
    return b""


def coexisting(tree: Tree, path: str, others: list[str]) -> set[str]:
    """Those of `others` that were there while the missing `path` still was: it did not become them."""
    if not others:
        return set()
    last = "HEAD"
    if not ask(tree, "ls-tree", last, "--", path):
        last = ask(tree, "rev-list", "-1", "HEAD", "--", path).decode().strip() + "^"
    return set(os.fsdecode(ask(tree, "ls-tree", "-z", "--name-only", last, "--", *others)).split("\0"))


def last_move(tree: Tree, path: str) -> str:
    """Where git says that a missing file went, through several moves if need be."""
    if path not in tree.moves:
        tree.moves[path] = _follow(tree, path)
    return tree.moves[path]


def _follow(tree: Tree, path: str) -> str:
    for _ in range(_MOST_MOVES):
        commit = ask(tree, "rev-list", "-1", "HEAD", "--", path).decode().strip()
        renames = ("-M", "-z", "--name-status", "--diff-filter=R")
        moves = ask(tree, "diff-index", "--cached", *renames, "HEAD", "--")
        moves += ask(tree, "diff-tree", "-r", "--no-commit-id", *renames, commit) if commit else b""
        fields = os.fsdecode(moves).split("\0")
        path = dict(zip(fields[1::3], fields[2::3], strict=False)).get(path, "")
        if not path or tree.exists(path):
            return path
    return ""
