"""What a scan finds, and the verdict that follows from it."""

from collections.abc import Iterable
from typing import Literal

from ...core.shape import Shape
from ...core.text import one_line

Category = Literal[
    "injection", "exfiltration", "destructive", "persistence", "obfuscation", "unicode", "secret", "structure"
]
Severity = Literal["caution", "held", "blocked"]
"""A caution loads. What is held may be harmless, and waits for a person. What is blocked is certain."""
GuardVerdict = Literal["safe", "caution", "held", "blocked"]

_WORST_FIRST = ("blocked", "held", "caution")


class GuardFinding(Shape):
    rule: str
    category: Category
    severity: Severity
    file: str
    line: int
    """From 1."""
    message: str
    """Never quotes the text, so it is safe to show to a model."""

    @property
    def refuses(self) -> bool:
        """Whether this keeps the content from being loaded."""
        return self.severity != "caution"

    def __str__(self) -> str:
        place = f"{one_line(self.file, 200)}:{self.line}" if self.file else f"line {self.line}"
        return f"{place}: {self.message} ({self.rule})"


class Report(Shape):
    verdict: GuardVerdict
    findings: list[GuardFinding]
    """The worst come first."""

    @classmethod
    def of(cls, findings: Iterable[GuardFinding]) -> "Report":
        ordered = sorted(
            findings, key=lambda found: (_WORST_FIRST.index(found.severity), found.file, found.line)
        )
        return cls(verdict=ordered[0].severity if ordered else "safe", findings=ordered)

    @property
    def refused(self) -> bool:
        """Whether the content must not be loaded: it is held or blocked."""
        return self.held or self.blocked

    @property
    def held(self) -> bool:
        return self.verdict == "held"

    @property
    def blocked(self) -> bool:
        return self.verdict == "blocked"

    @property
    def reason(self) -> str:
        """The first few findings that hold or block, in one line."""
        return "; ".join([str(found) for found in self.findings if found.refuses][:3])

    @property
    def objection(self) -> str:
        """Says, as part of a sentence, why the content is not loaded. Empty if it is."""
        return f"the guard {'holds' if self.held else 'blocks'} {self.reason}" if self.refused else ""
