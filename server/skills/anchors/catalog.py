"""Where each lesson applies, for look-ups that read no file."""

import os
from collections.abc import KeysView, Sequence
from pathlib import Path

from .checking import Finding
from .pages import Page
from .source import name_in


class Catalog:
    def __init__(self, base: Path, pages: Sequence[Page], findings: Sequence[Finding]) -> None:
        self.pages = {page.path: page for page in pages}
        self.broken = [found for found in findings if found.status.problem]
        self._start = os.path.join(base, "")
        self._by_file: dict[str, list[Finding]] = {}
        self._by_name: dict[str, list[Finding]] = {}
        self.named_files: dict[str, set[str]] = {}
        """By the page's name."""
        for found in findings:
            self.named_files.setdefault(found.page.name, set()).update(found.status.paths)
            for path in found.status.paths:
                self._by_file.setdefault(path, []).append(found)
            if found.anchor.kind != "path" and not found.status.problem:
                self._by_name.setdefault(name_in(found.anchor.reference), []).append(found)

    @property
    def files(self) -> KeysView[str]:
        return self._by_file.keys()

    def revise(self, pages: set[Page], findings: Sequence[Finding]) -> None:
        """Take over what is broken in these pages."""
        others = [found for found in self.broken if found.page not in pages]
        self.broken = others + [found for found in findings if found.status.problem]

    def about_file(self, file: str) -> list[Finding]:
        """The mentions of the file at this absolute path, and of what it defines."""
        return self._by_file.get(self.relative(file), [])

    def about_name(self, name: str) -> list[Finding]:
        return self._by_name.get(name, [])

    def relative(self, file: str) -> str:
        return file.removeprefix(self._start).replace(os.sep, "/")
