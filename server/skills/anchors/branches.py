"""Tells a reference that the code has lost from one that only this branch lacks."""

from .past import ask
from .records import Anchor
from .source import SourceFile
from .tree import Tree

_BRANCHES = 20


class Branches:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._current = self._git("rev-parse", "--symbolic-full-name", "HEAD")
        newest = ("--format=%(refname)", "--sort=-committerdate")
        local = self._git("for-each-ref", *newest, "refs/heads").split()
        upstream = self._git("for-each-ref", "--format=%(symref)", "refs/remotes/origin/HEAD")
        names = (upstream.removeprefix("refs/remotes/origin/"), "main", "master", "trunk")
        self._trunk = next((ref for name in names if (ref := f"refs/heads/{name}") in local), upstream)
        self._others = [ref for ref in local if ref != self._current][:_BRANCHES]
        self._previous = self._git("rev-parse", "--symbolic-full-name", "@{-1}")
        self._arrival = self._git("log", "-g", "-1", "--grep-reflog=^checkout: ", "--format=%H", "HEAD", "--")

    def explain(self, anchor: Anchor, file: str) -> bool:
        """Whether the anchor is broken only because of what is checked out. The store serves every branch."""

        def holds(commit: str) -> bool:
            paths = (file,) if file else anchor.paths
            if anchor.kind == "path":
                return bool(self._git("ls-tree", commit, "--", *paths))
            versions = (SourceFile(p, ask(self._tree, "cat-file", "blob", f"{commit}:{p}")) for p in paths)
            return any(version.named(anchor.reference) for version in versions)

        if self._current == "HEAD":
            return True
        if self._trunk and self._trunk != self._current and holds(self._trunk):
            return True
        for branch in filter(holds, self._others):
            was_added_there = not holds(self._git("merge-base", branch, "HEAD") or "HEAD")
            broke_on_arrival = branch == self._previous and not holds(self._arrival or "HEAD")
            if was_added_there or broke_on_arrival:
                return True
        return False

    def _git(self, command: str, *arguments: str) -> str:
        return ask(self._tree, command, *arguments).decode(errors="replace").strip()
