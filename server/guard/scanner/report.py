from collections.abc import Iterable
from typing import Literal

from ...core.shape import Shape
from ...core.text import one_line

Category = Literal[
    "injection", "exfiltration", "destructive", "persistence", "obfuscation", "unicode", "secret", "structure"
]
Severity = Literal["caution", "blocked"]
GuardVerdict = Literal["safe", "caution", "blocked"]


class GuardFinding(Shape):
    rule: str
    category: Category
    severity: Severity
    file: str
    line: int
    """From 1."""
    message: str
    """Never quotes the text, so it is safe to show to a model."""

    def __str__(self) -> str:
        place = f"{one_line(self.file, 200)}:{self.line}" if self.file else f"line {self.line}"
        return f"{place}: {self.message} ({self.rule})"


class Report(Shape):
    verdict: GuardVerdict
    findings: list[GuardFinding]
    """Those that block come first."""

    @classmethod
    def of(cls, findings: Iterable[GuardFinding]) -> "Report":
        ordered = sorted(findings, key=lambda found: (found.severity != "blocked", found.file, found.line))
        return cls(verdict=ordered[0].severity if ordered else "safe", findings=ordered)

    @property
    def blocked(self) -> bool:
        return self.verdict == "blocked"

    @property
    def reason(self) -> str:
        """The first few findings that block, in one line."""
        return "; ".join([str(found) for found in self.findings if found.severity == "blocked"][:3])
