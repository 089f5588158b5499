"""Finds what changed in a folder since the last scan, and stores the new bytes.

A scan costs one `lstat` for each known path. Only a folder whose stamp changed is listed, only a file whose
stamp changed is read, and git is asked only about new folders.
"""

import os
import stat
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path

from ...core.errors import NightdeskError
from ...core.places import STORE_NAME
from .entries import ABSENT, MAX_FILE_BYTES, Entry, Step, capture, parent_of, uncopied
from .ignoring import IgnoreRules, is_cache
from .objects import Objects

MAX_PATHS = 300_000
MAX_SCAN_BYTES = 500_000_000
MAX_IGNORED_BYTES = 20_000_000
_SETTLE_NS, _SETTLE_COARSE_NS = 30_000_000, 2 * 10**9
_UNSETTLED = 0
_STAMPED = attrgetter("st_ctime_ns", "st_mtime_ns", "st_ino", "st_size", "st_mode")
_Found = dict[str, os.stat_result]


class Scanner:
    def __init__(self, root: Path, objects: Objects, excluded: Path, stop: threading.Event) -> None:
        self.root, self._objects, self._excluded, self._stop = root, objects, str(excluded), stop
        self._rules = IgnoreRules(root, objects.folder)
        self.stamps: dict[str, int] = {}
        self.entries: dict[str, Entry] = {}
        self.dirty: dict[str, Entry] = {}
        """The paths whose stamp or entry has yet to be saved, each with the entry that it had."""
        self.uncopied_folders: set[str] = set()
        """Those that are ignored, and git's own. One that is gone may still be listed."""
        self.rules_changed = True
        self._children: defaultdict[str, set[str]] = defaultdict(set)
        self._began = 0

    def load(self, rows: Iterable[tuple[str, int, Entry]]) -> None:
        """Start from a saved scan."""
        self.stamps, self.entries, self.dirty, self._children = {}, {}, {}, defaultdict(set)
        for path, stamp, entry in rows:
            self.stamps[path], self.entries[path] = stamp, entry
            self._children[parent_of(path)].add(path)
        self.uncopied_folders = {path for path, entry in self.entries.items() if entry.kind == "ignored"}

    def scan(self) -> list[Step]:
        """The changes since the last scan. A known folder stays kept or ignored, whatever the rules say."""
        self._began = time.time_ns()
        self._visit(self._restamped() | self._list(""))
        steps = [Step(path, old, self.entries.get(path, ABSENT)) for path, old in self.dirty.items()]
        steps = [step for step in steps if _matters(step)]
        self.rules_changed |= any(step.path.endswith(".gitignore") for step in steps)
        return steps

    def apply_rules(self) -> None:
        """Follow changed ignore rules. Apart from `scan`, where files coming into view would seem new."""
        folders = [path for path, entry in self.entries.items() if entry.kind in ("folder", "ignored")]
        ignored = self._rules.ignored(folders) | {path for path in folders if _is_git(path)}
        for path in folders:
            if path in self.entries and (path in ignored) != (self.entries[path].kind == "ignored"):
                self._drop(path)
                self._visit(self._statuses([path]))
        self.rules_changed = False

    def _restamped(self) -> _Found:
        """The known paths whose stamp differs. This loop is nearly all that a checkpoint costs."""
        relative = os.stat in os.supports_dir_fd
        handle, prefix = (os.open(self.root, os.O_RDONLY), "") if relative else (None, f"{self.root}/")
        lstat, found, gone = os.lstat, {}, []
        try:
            for path, stamp in self.stamps.items():
                try:
                    s = lstat(prefix + path, dir_fd=handle)
                except PermissionError:
                    continue
                except OSError:
                    gone.append(path)
                    continue
                if hash(_STAMPED(s)) != stamp:
                    found[path] = s
        finally:
            if handle is not None:
                os.close(handle)
        for path in gone:
            self._drop(path)
        return found

    def _visit(self, found: _Found) -> None:
        """Bring these paths up to date, and then what is new in the folders among them, level by level."""
        files: _Found = {}
        while found:
            new: _Found = {}
            listed: _Found = {}
            for path, status in sorted(found.items()):
                old = self.entries.get(path, ABSENT)
                if (parent := parent_of(path)) and self.entries.get(parent, ABSENT).kind != "folder":
                    continue  # It was reached through a link that has taken its folder's place.
                if not stat.S_ISDIR(status.st_mode):
                    for child in list(self._children.get(path, ())):
                        self._drop(child)
                    if old.kind == "folder":
                        self._drop(path)
                    files[path] = status
                elif old.kind == "folder":
                    self._set(path, status, Entry("folder", stat.S_IMODE(status.st_mode)))
                    listed |= self._list(path)
                elif old.kind == "cache" or is_cache(f"{self.root}/{path}"):
                    self._set(path, status, Entry("cache"))
                elif old.kind == "ignored" or _is_git(path):
                    self._set(path, status, uncopied(status))
                else:
                    new[path] = status
            ignored = self._rules.ignored(new)
            moved = {old for path, old in self.dirty.items() if old.uncopied and path not in self.entries}
            for path, status in new.items():
                full = len(self.entries) + len(files) + len(listed) > MAX_PATHS
                closed = not os.access(f"{self.root}/{path}", os.R_OK | os.X_OK)
                if full or closed or path in ignored or uncopied(status) in moved:
                    self._set(path, status, uncopied(status))
                else:
                    self._set(path, status, Entry("folder", stat.S_IMODE(status.st_mode)))
                    listed |= self._list(path)
            found = listed
        self._read(files)

    def _list(self, folder: str) -> _Found:
        """The paths in a folder that are new."""
        self._check_stop()
        prefix = f"{folder}/" if folder else ""
        try:
            paths = {prefix + name for name in os.listdir(f"{self.root}/{folder}") if not _is_ours(name)}
        except OSError:
            return {}
        # Where names ignore case, `lstat` still finds a file by the name that it had.
        for path in self._children[folder] - paths:
            self._drop(path)
        return self._statuses(paths - self._children[folder])

    def _statuses(self, paths: Iterable[str]) -> _Found:
        found = {}
        for path in paths:
            try:
                if (absolute := os.path.join(self.root, path)) != self._excluded:
                    found[path] = os.lstat(absolute)
            except OSError:
                continue
        return found

    def _read(self, files: _Found) -> None:
        """Smallest first, so that data cannot crowd out source. Ignored files have a small share."""
        costs = {path: max(s.st_size, 4096) for path, s in files.items() if s.st_size <= MAX_FILE_BYTES}
        unkept = [path for path in costs if not self.entries.get(path, ABSENT).stored]
        ignored = (
            self._rules.ignored(unkept) if sum(map(costs.__getitem__, unkept)) > MAX_IGNORED_BYTES else ()
        )
        room = {False: MAX_SCAN_BYTES, True: MAX_IGNORED_BYTES}
        moved = {old for old in self.dirty.values() if old.uncopied}
        with self._objects.adding(len(files)) as store:
            for path, status in sorted(files.items(), key=lambda item: item[1].st_size):
                self._check_stop()
                room[path in ignored] -= costs.get(path, 0) if path in ignored else status.st_size
                entry = uncopied(status)
                if room[path in ignored] >= 0 and entry != self.entries.get(path) and entry not in moved:
                    entry = capture(f"{self.root}/{path}", status, store)
                self._set(path, status, entry)

    def _set(self, path: str, s: os.stat_result, entry: Entry) -> None:
        """File times are coarse, so what was written just now is read again by the next scan."""
        if entry == ABSENT:
            return self._drop(path)
        settle = _SETTLE_NS if s.st_mtime_ns % 10**9 or s.st_ctime_ns % 10**9 else _SETTLE_COARSE_NS
        recent = any(-settle < self._began - at < settle for at in (s.st_ctime_ns, s.st_mtime_ns))
        recent |= self._began < s.st_ctime_ns <= time.time_ns()
        self.dirty.setdefault(path, self.entries.get(path, ABSENT))
        self.stamps[path] = _UNSETTLED if recent else hash(_STAMPED(s))
        self.entries[path] = entry
        if entry.kind == "ignored":
            self.uncopied_folders.add(path)
        return self._children[parent_of(path)].add(path)

    def _drop(self, path: str) -> None:
        pending = [path]
        for inner in pending:
            pending += self._children.pop(inner, ())
            if inner in self.entries:
                self.dirty.setdefault(inner, self.entries.pop(inner))
                del self.stamps[inner]
        self._children.get(parent_of(path), set()).discard(path)

    def _check_stop(self) -> None:
        if self._stop.is_set():
            raise NightdeskError("The checkpoint was stopped, since Nightdesk is closing.")


def _matters(step: Step) -> bool:
    """Caches do not, nor does git's work inside a repository."""
    kinds = {step.before.kind, step.after.kind}
    inside_git = _is_git(step.path) and kinds == {"ignored"}
    return step.before != step.after and not kinds <= {"cache", "absent"} and not inside_git


def _is_git(path: str) -> bool:
    return path.rpartition("/")[2] == ".git"


def _is_ours(name: str) -> bool:
    return name == STORE_NAME or (name.startswith(".nightdesk-") and name.endswith(".tmp"))
