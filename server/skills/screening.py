"""The guard, as the library and the store put it to use."""

from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ..core.files import write_atomically
from ..core.stamps import stamp
from ..core.text import encodable
from ..guard.scanner import Guard, GuardFinding, Report
from .entries import ENTRY, MemoryEntry, entries_of
from .format import SKILL_FILE, FormatError, parse, text_of
from .layout import MEMORY_FILES

_MOST_ATTEMPTS = 20


class FlaggedEntry(NamedTuple):
    text: str
    line: int
    start: int
    end: int
    findings: list[GuardFinding]


class Screen:
    def __init__(self, home: Path, private: Path) -> None:
        self._guard, self._private = Guard(home), private

    def objection(self, path: str, data: bytes) -> str:
        """Why the guard holds or blocks this content; empty if it does not."""
        return f"{report.objection}." if (report := self.file(path, data)).refused else ""

    def file(self, path: str, data: bytes) -> Report:
        report = self._guard.file(path, data)
        if report.refused and path in MEMORY_FILES.values():
            flagged = [found for entry in self.flagged_entries(path, data) for found in entry.findings]
            return Report.of([*flagged, *self.between_entries(path, data).findings])
        if not report.refused and path.lower().endswith(f"/{SKILL_FILE.lower()}"):
            with suppress(FormatError):
                return self._escaped(parse(text_of(data)).description, data) or report
        return report

    def skill(self, folder: Path, file: str, data: bytes, description: str) -> Report:
        """Scan a skill whose main file, `folder / file`, holds `data`. The caller has judged a link to it."""
        if file and not (folder / file).is_symlink():
            report = self._guard.folder(folder)
        else:
            others = (
                [found for found in self._guard.folder(folder).findings if found.file != file] if file else []
            )
            report = Report.of([*self._guard.file(file or folder.name, data).findings, *others])
        return report if report.refused else self._escaped(description, data) or report

    def flagged_entries(self, name: str, data: bytes) -> list[FlaggedEntry]:
        """The entries of a memory that the guard holds or blocks. The others pass together."""
        if not data or self._passes(name, data):
            return []
        flagged: dict[MemoryEntry, list[GuardFinding]] = {}
        rest = [entry for entry in entries_of(text_of(data)) if not self.allows(entry.text.encode())]
        for attempt in range(_MOST_ATTEMPTS + 1):
            lines = [(entry, entry.line + n) for entry in rest for n in range(entry.text.count("\n") + 1)]
            report = self._guard.file(name, "\n".join(entry.text for entry in rest).encode())
            if not report.refused:
                break
            for found in (found for found in report.findings if found.refuses):
                is_placed = attempt < _MOST_ATTEMPTS and 0 < found.line <= len(lines)
                for entry, line in [lines[found.line - 1]] if is_placed else lines:
                    flagged.setdefault(entry, []).append(replace(found, line=line))
            rest = [entry for entry in rest if entry not in flagged]
        return [FlaggedEntry(*entry, flagged[entry]) for entry in sorted(flagged, key=lambda e: e.start)]

    def between_entries(self, name: str, data: bytes) -> Report:
        """Scan what a memory file holds beside its entries, which is rarely more than blank lines."""
        return self._guard.file(name, encodable(ENTRY.sub("\n", text_of(data))).encode())

    def allow(self, data: bytes, note: str) -> str:
        return self._guard.allow(data, note)

    def keep_allowed(self, name: str, data: bytes) -> None:
        """Turn an allowance of a whole memory file into one for each entry, which outlasts a change."""
        for entry in entries_of(text_of(data)) if self.allows(data) else ():
            self.allow(entry.text.encode(), f"an entry of {name}")

    def allows(self, data: bytes) -> bool:
        return self._guard.allows(data)

    def depends_on(self) -> list[Path]:
        """The files that the guard's verdicts depend on."""
        return [self._guard.allowances, *self._rules]

    @cached_property
    def _rules(self) -> list[Path]:
        here = Path(__file__).parent
        guard = here.with_name("guard")
        return [*sorted([*guard.rglob("*.py"), *guard.rglob("*.msgpack")]), here / "format.py"]

    def _passes(self, name: str, data: bytes) -> bool:
        """A pass is noted, so that the next process need not load the guard for an unchanged memory."""
        note = self._private / f"{name}.passed"
        digest = sha256(repr(list(map(stamp, self._rules))).encode() + data).digest()
        with suppress(OSError):
            if note.read_bytes() == digest:
                return True
        report = self._guard.file(name, data)
        if not (report.refused or self.allows(data)):  # An allowance can be withdrawn.
            with suppress(OSError):
                write_atomically(note, digest)
        return not report.refused

    def _escaped(self, description: str, data: bytes) -> Report | None:
        """With YAML's escapes, a description can read differently to a model than in its file."""
        if b"\\" not in data or description in " ".join(text_of(data).split()):
            return None
        report = self._guard.text(description, SKILL_FILE)
        return report if report.refused else None
