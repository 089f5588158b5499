"""Finds skill folders and reads them, each only when it has changed."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..core.decoding import decode
from ..core.errors import NightdeskError
from ..core.files import write_atomically
from ..core.stamps import Stamps, settled_stamp, unchanged
from ..core.text import encodable
from ..guard.scanner import GuardFinding, Report
from .format import MAX_FILE_BYTES, SKILL_FILE, FormatError, ParsedSkill, Scope, parse
from .layout import is_litter
from .screening import Screen

_CACHE_VERSION = 2
_MAX_DEPTH, _MAX_FOLDERS, _MAX_FILES = 8, 20_000, 2_000
_SKIPPED = (".git", "node_modules", "__pycache__")
_LEADS_OUT = "it is a symbolic link that leads elsewhere, so it is not followed."
_TOO_MANY = f"the search ended here, after {_MAX_FOLDERS:,} folders."


class SkillRoot(NamedTuple):
    folder: Path
    scope: Scope
    links_within: Path | None
    """Where a symbolic link may lead. None: nowhere."""
    commands: bool = False
    """Each Markdown file in it is a skill of its own, which only the user can call up."""


class ScannedFolder(msgspec.Struct, array_like=True):
    """What was read from one skill folder: a document, or why there is none."""

    stamps: Stamps = {}
    file: str = SKILL_FILE
    """Empty for a command, which is a file and no folder."""
    document: ParsedSkill | None = None
    files: tuple[str, ...] = ()
    verdict: str = "safe"
    problem: str = ""
    line: int = 1
    findings: tuple[GuardFinding, ...] = ()
    """Those for which the guard holds or blocks it."""


class _Cache(msgspec.Struct):
    version: int
    guard: Stamps
    entries: dict[bytes, ScannedFolder]


class SkillFinder:
    def __init__(self, cache_file: Path, screen: Screen) -> None:
        self._cache_file, self._screen = cache_file, screen
        self._cache: _Cache | None = None
        self._watched: Stamps = {}
        self._found: dict[bytes, ScannedFolder] = {}
        self._folders_left = 0
        self._unsaved = False

    def is_current(self) -> bool:
        return bool(self._watched) and unchanged(self._watched)

    def scan(
        self, sources: list[SkillRoot], also_watch: list[Path]
    ) -> list[list[tuple[Path, ScannedFolder]]]:
        """For each source, its skill folders in the order of their paths."""
        cache = self._cache or self._load_cache()
        if not cache or not unchanged(cache.guard):
            cache = _Cache(_CACHE_VERSION, _stamps(self._screen.depends_on()), {})
        self._watched, self._found = {}, {}
        watched = cache.guard | _stamps(also_watch)
        results = []
        for source in sources:
            self._folders_left = _MAX_FOLDERS
            results.append(list(self._walk(source.folder, source, cache.entries, watched, ())))
        self._cache, self._watched = _Cache(_CACHE_VERSION, cache.guard, self._found), watched
        self._unsaved |= self._found != cache.entries
        return results

    def save(self) -> None:
        """Keep what was read for the next process, once there is a private folder to keep it in."""
        if self._unsaved and self._cache_file.parent.is_dir():
            self._unsaved = False
            with suppress(OSError, UnicodeError):
                write_atomically(self._cache_file, msgspec.msgpack.encode(self._cache))

    def _walk(
        self,
        folder: Path,
        source: SkillRoot,
        known: dict[bytes, ScannedFolder],
        watched: Stamps,
        above: tuple[Path, ...],
    ) -> Iterator[tuple[Path, ScannedFolder]]:
        key = os.fsencode(folder)
        real = Path(os.path.realpath(folder)) if not above or os.path.islink(key) else above[-1] / folder.name
        if _leads_out(folder, real, source, top=not above):
            watched[key] = settled_stamp(key)
            yield folder, ScannedFolder(problem=_LEADS_OUT)
            return
        entry = known.get(key)
        if not (entry and unchanged(entry.stamps)):
            watched[key], self._folders_left = settled_stamp(key), self._folders_left - 1
            if self._folders_left < 0 or len(above) > _MAX_DEPTH:
                if self._folders_left == -1:
                    yield folder, ScannedFolder(problem=_TOO_MANY)
                return
            listing = _list(folder)
            file = next((item.name for item in listing if item.name.lower() == SKILL_FILE.lower()), "")
            is_command = source.commands and _is_command(folder)
            if not is_command and (source.commands or not file):
                for item in listing if real not in above else ():
                    is_wanted = os.path.isdir(item) or (source.commands and _is_command(Path(item)))
                    if is_wanted and item.name not in _SKIPPED:
                        yield from self._walk(folder / item.name, source, known, watched, (*above, real))
                return
            entry = self._read(folder, "" if is_command else file, source)
        self._found[key] = entry
        watched |= entry.stamps
        yield folder, entry

    def _read(self, folder: Path, file: str, source: SkillRoot) -> ScannedFolder:
        entry = ScannedFolder(file=file)
        try:
            files = _files(folder, entry.stamps)
            path = folder / file
            if path.is_symlink() and _leads_out(path, Path(os.path.realpath(path)), source, top=False):
                raise NightdeskError(_LEADS_OUT)
            if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
                raise NightdeskError("it is not a plain file of at most 1 MB. Move details to references/.")
            document = parse(decode(data := path.read_bytes(), "it").text)
            ours = source.scope == "bundled"
            report = Report.of([]) if ours else self._screen.skill(folder, file, data, document.description)
            entry.verdict = report.verdict
            if any(finding.rule == "scanner-error" for finding in report.findings):
                entry.stamps = dict.fromkeys(entry.stamps)  # It may pass next time, so this is not kept.
            if report.refused:
                entry.problem = encodable(f"{report.objection}.")
                entry.line = report.findings[0].line if report.findings[0].file == path.name else 1
                entry.findings = tuple(finding for finding in report.findings if finding.refuses)
            else:
                entry.document, entry.files = document, tuple(name for name in files if name != file)
        except FormatError as error:
            entry.problem, entry.line = error.cause, error.line
        except (NightdeskError, OSError) as error:
            entry.problem = encodable(str(error))
        return entry

    def _load_cache(self) -> _Cache | None:
        try:
            cache = msgspec.msgpack.decode(self._cache_file.read_bytes(), type=_Cache)
        except (OSError, msgspec.DecodeError):
            return None
        return cache if cache.version == _CACHE_VERSION else None


def _leads_out(path: Path, real: Path, source: SkillRoot, *, top: bool) -> bool:
    if source.links_within is None:
        return real != path
    return (top or path.is_symlink()) and not real.is_relative_to(source.links_within)


def _is_command(path: Path) -> bool:
    return path.suffix.lower() == ".md" and not is_litter(path.name) and os.path.isfile(path)


def _list(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as items:
            return sorted(items, key=lambda item: item.name)
    except OSError:
        return []


def _files(folder: Path, stamps: Stamps) -> list[str]:
    names, folders = [], [""]
    while folders:
        prefix = folders.pop()
        stamps |= _stamps([folder / prefix])
        for item in _list(folder / prefix):
            if item.name == ".git" or is_litter(item.name):
                continue
            if item.is_dir(follow_symlinks=False):
                folders.append(f"{prefix}{item.name}/")
            else:
                stamps |= _stamps([folder / prefix / item.name])
                names.append(encodable(prefix + item.name))
        if len(stamps) > _MAX_FILES:
            raise NightdeskError(f"its folder holds over {_MAX_FILES:,} files.")
    return sorted(names)


def _stamps(paths: list[Path]) -> Stamps:
    return {path: settled_stamp(path) for path in map(os.fsencode, paths)}
