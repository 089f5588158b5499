"""A change while it is being made. It reads through to the store, and writes only to itself."""

import os
from dataclasses import replace
from pathlib import Path

from ...core.errors import NightdeskError
from ..layout import inside, is_litter
from .history import Provenance
from .repository import File, StoreChange
from .worktree import MAX_FILE_BYTES, Worktree


class Draft:
    def __init__(self, worktree: Worktree, provenance: Provenance, head: str = "") -> None:
        self._worktree = worktree
        self.provenance = provenance
        self.head = head
        """The commit that this one follows; empty in a new store."""
        self.changes: dict[str, StoreChange] = {}
        self.subject = ""
        """Set it where the names changed and the reason would not say it best."""
        self.reverts = ""
        self.merges = ""
        """A second parent, whose objects the store already has."""

    def note_checked(self, *lines: str) -> None:
        """Record what code verified about this change."""
        checked = dict.fromkeys((*self.provenance.checked, *lines))
        self.provenance = replace(self.provenance, checked=tuple(checked))

    def propose_because(self, *doubts: str) -> None:
        """Make this change a proposal, if there is any doubt."""
        self.provenance = replace(
            self.provenance, doubts=tuple(dict.fromkeys((*self.provenance.doubts, *doubts)))
        )

    def file(self, path: str) -> File | None:
        return self.changes[path].after if path in self.changes else self._worktree.read(path)

    def text(self, path: str) -> str | None:
        return file.text if (file := self.file(path)) else None

    def paths(self, folder: str) -> list[str]:
        """Every file under `folder`, as this draft leaves it."""
        found = {path for path in self.changes if path.startswith(f"{folder}/")}
        for parent, folders, names in os.walk(inside(self._worktree.root, folder)):
            folders[:] = [name for name in folders if not is_litter(name)]
            prefix = Path(parent).relative_to(self._worktree.root).as_posix()
            found |= {f"{prefix}/{name}" for name in names if not is_litter(name)}
        return sorted(path for path in found if path not in self.changes or self.changes[path].after)

    def put(self, path: str, file: File | None) -> None:
        """Set a file's content. None removes the file."""
        before = self.changes.pop(path).before if path in self.changes else self._worktree.read(path)
        if file and not before:
            self._check_new(path)
        if file and len(file.data) > MAX_FILE_BYTES:
            raise NightdeskError(f"{path} is over the store's limit of 20 MB a file.")
        if file != before:
            self.changes[path] = StoreChange(before, file)

    def write(self, path: str, text: str) -> None:
        self.put(path, (self.file(path) or File(b"")).with_text(text))

    def move(self, source: str, target: str) -> None:
        """Move a folder, replacing what `target` held."""
        for path in self.paths(target):
            self.put(path, None)
        for path in self.paths(source):
            self.put(target + path.removeprefix(source), self.file(path))
            self.put(path, None)

    def _check_new(self, path: str) -> None:
        parts = path.split("/")
        if any(map(is_litter, parts)):
            raise NightdeskError(f"{path} is named like a temporary file, which a store does not keep.")
        if self.paths(path) or any(self.file("/".join(parts[:n])) for n in range(1, len(parts))):
            raise NightdeskError(f"{path} would make one name both a file and a folder.")
