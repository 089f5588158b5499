"""What a turn takes and gives."""

from msgspec import field

from ..core.events import Stop
from ..core.messages import Image, Usage
from ..core.settings import ApprovalMode, Effort
from ..core.shape import Shape


class Selection(Shape):
    text: str = ""
    start_line: int | None = None
    """From 1, and inclusive like `end_line`."""
    end_line: int | None = None


class Position(Shape):
    line: int


class Range(Shape):
    start: Position


class ContextDiagnostic(Shape):
    """Either with `line`, from 1, or as LSP has it."""

    message: str
    line: int | None = None
    range: Range | None = None
    severity: str | int | None = None
    source: str | None = None


class EditorContext(Shape):
    file: str | None = None
    """A path; or give `uri`."""
    uri: str | None = None
    selection: Selection | str | None = None
    diagnostics: list[ContextDiagnostic | str] = field(default_factory=list)


class SessionChoices(Shape, kw_only=True):
    """What is left out stays as it is."""

    model: str | None = None
    effort: Effort | None = None
    approval: ApprovalMode | None = None


class AskParams(SessionChoices):
    prompt: str
    session_id: str | None = None
    context: EditorContext | str | None = None
    images: list[Image] = field(default_factory=list)


class Answer(Shape):
    session_id: str
    """Empty if the turn failed before a session began."""
    text: str
    stop: Stop
    usage: Usage
