"""The guard, as the library and the store put it to use."""

from contextlib import suppress
from pathlib import Path

from ..guard.scanner import Guard, Report
from .format import SKILL_FILE, FormatError, parse


class Screen:
    def __init__(self, home: Path) -> None:
        self._guard = Guard(home)

    def objection(self, path: str, data: bytes) -> str:
        """Why the guard holds or blocks this content; empty if it does not."""
        report = self._guard.file(path, data)
        if not report.refused and path.lower().endswith(f"/{SKILL_FILE.lower()}"):
            with suppress(FormatError):
                text = data.decode(errors="replace")
                report = self._escaped(parse(text).description, text) or report
        return f"{report.objection}." if report.refused else ""

    def folder(self, folder: Path, description: str, text: str) -> Report:
        report = self._guard.folder(folder)
        return report if report.refused else self._escaped(description, text) or report

    def depends_on(self) -> list[Path]:
        """The files that the guard's verdicts depend on."""
        here = Path(__file__).parent
        guard = here.with_name("guard")
        rules = sorted([*guard.rglob("*.py"), *guard.rglob("*.msgpack")])
        return [self._guard.allowances, *rules, here / "format.py"]

    def _escaped(self, description: str, text: str) -> Report | None:
        """With YAML's escapes, a description can read differently to a model than in its file."""
        if "\\" not in text or description in " ".join(text.split()):
            return None
        report = self._guard.text(description, SKILL_FILE)
        return report if report.refused else None
