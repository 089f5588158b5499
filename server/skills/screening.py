"""The guard, as the library and the store put it to use."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..core.decoding import NotTextError, decode
from ..guard.scanner import Guard, GuardFinding, Report
from .format import SKILL_FILE, FormatError, parse

_MOST_ATTEMPTS = 20


class Screen:
    def __init__(self, home: Path) -> None:
        self._guard = Guard(home)

    def objection(self, path: str, data: bytes) -> str:
        """Why the guard holds or blocks this content; empty if it does not."""
        return f"{report.objection}." if (report := self.file(path, data)).refused else ""

    def file(self, path: str, data: bytes) -> Report:
        report = self._guard.file(path, data)
        if not report.refused and path.lower().endswith(f"/{SKILL_FILE.lower()}"):
            with suppress(FormatError, NotTextError):
                return self._escaped(parse(decode(data).text).description, data) or report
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

    def entries(self, name: str, entries: Sequence[str]) -> dict[int, list[GuardFinding]]:
        """By their places, the entries of a memory that the guard holds or blocks. The rest pass together."""
        flagged: dict[int, list[GuardFinding]] = {}
        rest = [n for n, entry in enumerate(entries) if not self.allows(entry.encode())]
        for attempt in range(_MOST_ATTEMPTS + 1):
            owners = [n for n in rest for _ in entries[n].split("\n")]
            report = self._guard.file(name, "\n".join(entries[n] for n in rest).encode())
            for found in (found for found in report.findings if found.refuses):
                is_placed = attempt < _MOST_ATTEMPTS and 0 < found.line <= len(owners)
                for n in [owners[found.line - 1]] if is_placed else rest:
                    flagged.setdefault(n, []).append(found)
            if not report.refused:
                break
            rest = [n for n in rest if n not in flagged]
        return flagged

    def allow(self, data: bytes, note: str) -> str:
        return self._guard.allow(data, note)

    def allows(self, data: bytes) -> bool:
        return self._guard.allows(data)

    def depends_on(self) -> list[Path]:
        """The files that the guard's verdicts depend on."""
        here = Path(__file__).parent
        guard = here.with_name("guard")
        rules = sorted([*guard.rglob("*.py"), *guard.rglob("*.msgpack")])
        return [self._guard.allowances, *rules, here / "format.py"]

    def _escaped(self, description: str, data: bytes) -> Report | None:
        """With YAML's escapes, a description can read differently to a model than in its file."""
        if b"\\" not in data or description in " ".join(decode(data).text.split()):
            return None
        report = self._guard.text(description, SKILL_FILE)
        return report if report.refused else None
