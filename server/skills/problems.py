"""What is left out of a library, and why."""

from pathlib import Path
from typing import NamedTuple

from ..core.errors import Remedy
from ..core.events import Notice
from ..core.text import encodable, one_line
from ..guard.scanner import GuardFinding
from ..guard.secrets import mask
from .format import SKILL_FILE, Scope, text_of
from .layout import MEMORY_FILES


class SkillProblem(NamedTuple):
    """Why a skill, or an entry of a memory, is left out."""

    path: Path
    line: int
    message: str
    scope: Scope = "workspace"
    findings: tuple[GuardFinding, ...] = ()
    """Those for which the guard holds or blocks it, worst first."""

    @property
    def verdict(self) -> str:
        return self.findings[0].severity if self.findings else ""

    @property
    def is_memory(self) -> bool:
        return self.scope != "found" and self.path.name in MEMORY_FILES.values()

    @property
    def place(self) -> Path:
        """What `skills allow` takes: the skill's folder, or the one file."""
        return self.path.parent if self.path.name.lower() == SKILL_FILE.lower() else self.path

    @property
    def name(self) -> str:
        return encodable(self.place.name if self.is_memory else self.place.name.removesuffix(".md"))

    def notice(self) -> Notice:
        if not self.findings:
            return Notice(message=encodable(f"Left out: {self}"))
        advice = f"To read it and allow it, run `nightdesk skills allow {self.name}`."
        remedy = Remedy(
            title="Review and Allow", command="skills.allow", argument={"path": encodable(str(self.place))}
        )
        return Notice(message=encodable(f"Left out: {self} {advice}"), remedy=remedy)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


def shown_line(data: bytes, number: int) -> str:
    """Give a line of a file as a person can safely be shown it."""
    lines = text_of(data).split("\n")
    return one_line(mask(encodable(lines[number - 1])), 400) if 0 < number <= len(lines) else ""
