"""The workspace's files as they are now. Only `listing` and `search` cost more in a larger workspace."""

import asyncio
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from ...core import ripgrep
from ...core.grammars import BY_SUFFIX
from ...core.places import Places
from ...core.stamps import Stamps, settled_stamp, unchanged
from ...core.symbols import MAX_SOURCE_BYTES
from .similarity import Sketch, sketch
from .source import SourceFile, names_defined_by
from .targets import tool_of

T = TypeVar("T")

_SOURCES_KEPT = 200
_MOST_FILES, _MOST_LINES = 1_000_000, 300_000
_NAMES_PER_SEARCH = 700
_LEFT_OUT = ("--glob=!node_modules", "--glob=!.venv", "--glob=!__pycache__")
_SKILL_FOLDERS = re.compile(r"(^|/)\.(claude|agents)/skills/")
_BEFORE_A_NAME = r"""^(?:[^=("'#]*[^\w=("'#]|func \(.*\) |\s*#\s*define\s+)?"""


class FileListing:
    """Files, and the folders that hold them."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = {file for file in files if file.isprintable()}
        self.folders: set[str] = set()
        for file in self.files:
            while (file := file.rpartition("/")[0]) and file not in self.folders:
                self.folders.add(file)

    def __contains__(self, path: str) -> bool:
        return path in self.files or path in self.folders

    def ending_in(self, tail: str) -> list[str]:
        named = self._by_name.get(tail.rpartition("/")[2], ())
        return sorted(path for path in named if f"/{path}".endswith(f"/{tail}"))

    def beside(self, path: str) -> list[str]:
        return self._by_folder.get(posixpath.dirname(path), [])

    def sketch(self, folder: str) -> Sketch:
        return sketch(posixpath.basename(path).encode() for path in self._by_folder.get(folder, ()))

    @cached_property
    def manifests(self) -> list[str]:
        return sorted(path for name, paths in self._by_name.items() if tool_of(name) for path in paths)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return self._grouped(2)

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        return self._grouped(0)

    def _grouped(self, part: int) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for path in (*self.files, *self.folders):
            groups[path.rpartition("/")[part]].append(path)
        return groups


class Tree:
    def __init__(self, places: Places) -> None:
        self.places, self.base = places, places.checkout or places.root
        self.prefix = places.root.relative_to(self.base).as_posix()
        """The workspace within the checkout; `.` at its top."""
        self._base = os.fsencode(self.base) + b"/"
        self._sources: dict[str, tuple[Stamps, SourceFile | None]] = {}
        self._listing: FileListing | None = None
        self._definers: dict[str, dict[str, bool]] = {}
        self._newest: dict[str, list[str]] = {}
        self.moves: dict[str, str] = {}
        """Where git said that missing files went."""

    def forget(self) -> None:
        """Drop the listing and the searches, which are not checked for changes. Call before each round."""
        self._listing, self._definers, self._newest, self.moves = None, {}, {}, {}

    def stamps(self, paths: Iterable[str]) -> Stamps:
        return {key: settled_stamp(key) for path in paths for key in [self._base + os.fsencode(path)]}

    def exists(self, path: str) -> bool:
        return os.path.exists(self._base + os.fsencode(path))

    def source(self, path: str) -> SourceFile | None:
        known = self._sources.pop(path, None)
        if not (known and unchanged(known[0])):
            stamps, data = self.stamps([path]), read_small(self.base / path, MAX_SOURCE_BYTES)
            same = known and known[1] and known[1].data == data
            known = stamps, known[1] if known and same else None if data is None else SourceFile(path, data)
        if len(self._sources) >= _SOURCES_KEPT:
            del self._sources[next(iter(self._sources))]
        self._sources[path] = known
        return known[1]

    def sources(self, paths: Iterable[str]) -> list[SourceFile]:
        return [source for path in paths if (source := self.source(path))]

    @property
    def listing(self) -> FileListing:
        """The workspace's files, without the ignored ones, which another clone would not have."""
        if self._listing is None:
            options = ("--files", *ripgrep.ignore_options(self.places), *_LEFT_OUT)
            files = _wait_for(lambda: ripgrep.paths(self.base, options, limit=_MOST_FILES))
            self._listing = FileListing(file for file in files if not _SKILL_FOLDERS.search(file))
        return self._listing

    def newest(self, suffix: str) -> list[str]:
        """The files of this type, by when they were last written or moved."""

        def age(path: str) -> int:
            try:
                return -os.stat(self._base + os.fsencode(path)).st_ctime_ns
            except OSError:
                return 0

        if suffix and suffix not in self._newest:
            self._newest[suffix] = sorted((p for p in self.listing.files if p.endswith(suffix)), key=age)
        return self._newest.get(suffix, [])

    def search(self, names: Iterable[str]) -> None:
        """Look for many names in one pass, ahead of `may_define`."""
        missing = sorted(set(names).difference(self._definers))
        for start in range(0, len(missing), _NAMES_PER_SEARCH):
            self._definers |= self._search(missing[start : start + _NAMES_PER_SEARCH])

    def may_define(self, name: str) -> list[str]:
        """The files in which a line looks like its definition, the likeliest first."""
        self.search([name])
        found = self._definers[name]
        return sorted(found, key=lambda path: (not found[path], name.lower() not in path.lower(), path))

    def _search(self, names: list[str]) -> dict[str, dict[str, bool]]:
        options = (
            *ripgrep.ignore_options(self.places),
            *_LEFT_OUT,
            *(f"--type-add=code:*{suffix}" for suffix in BY_SUFFIX),
            "--type=code",
            "--no-unicode",
            f"--max-filesize={MAX_SOURCE_BYTES}",
            rf"--regexp={_BEFORE_A_NAME}(?:{'|'.join(names)})(?:\W|$)",
        )
        found: dict[str, dict[str, bool]] = {name: {} for name in names}
        for path, _, line in _wait_for(lambda: ripgrep.hits(self.base, options, limit=_MOST_LINES)):
            for name, is_declared in names_defined_by(line).items():
                if name in found and path.isprintable() and not _SKILL_FOLDERS.search(path):
                    found[name][path] = is_declared or found[name].get(path, False)
        return found


def read_small(file: Path, limit: int) -> bytes | None:
    """Read a plain file of at most `limit` bytes. None for anything else."""
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= limit:
            return file.read_bytes()
    return None


def _wait_for(work: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """In a thread of its own, since the caller's may be running an event loop."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: asyncio.run(work())).result()
