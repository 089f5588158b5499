"""What a front end is told while work goes on: the `nightdesk/event` notification."""

from collections.abc import Callable
from typing import Literal

from .errors import Remedy
from .messages import Outcome, Usage
from .shape import Shape

Stop = Literal["done", "cancelled", "budget", "error"]
ToolKind = Literal["read", "search", "edit", "execute", "fetch", "skill", "learn", "delegate", "other"]
"""`skill` reads what was learned, and `learn` writes it."""


class ChangedFile(Shape, kw_only=True):
    path: str
    """Relative to the workspace, or absolute if the turn ran in another folder."""
    absolute_path: str
    status: Literal["added", "modified", "deleted", "renamed"]
    added: int = 0
    removed: int = 0


class FileLocation(Shape):
    path: str
    """Relative to the workspace, or absolute."""
    line: int = 0
    """From 1; 0 for the file as a whole."""


class BaseEvent(Shape, tag_field="type", kw_only=True):
    session_id: str = ""
    subagent: str = ""
    """Set on a subagent's events: `<id of the delegating call>/<task number>`."""


class TurnStart(BaseEvent, tag="turnStart", kw_only=True):
    prompt: str
    model: str
    approval: str = ""
    """The session's mode."""


class Steered(BaseEvent, tag="steered", kw_only=True):
    """A message sent during the turn is queued for its next step."""

    prompt: str


class TurnEnd(BaseEvent, tag="turnEnd", kw_only=True):
    stop: Stop
    message_id: int = 0
    """Of the user's message that began the turn."""
    plan: bool = False
    """It ended with a plan: `nightdesk.plan.accept` leaves plan mode and starts the work."""
    changes: tuple[ChangedFile, ...] = ()


class Text(BaseEvent, tag="text", kw_only=True):
    text: str
    block: str = ""
    """Pieces of one block join into one text."""


class Reasoning(BaseEvent, tag="reasoning", kw_only=True):
    text: str
    block: str = ""


class Retry(BaseEvent, tag="retry", kw_only=True):
    """The request is sent again, so what was streamed of its reply is void."""

    reason: str
    attempt: int
    wait_seconds: float
    void: tuple[str, ...] = ()
    """The blocks to take away."""


class ToolStart(BaseEvent, tag="toolStart", kw_only=True):
    call_id: str
    name: str
    title: str
    """The call in one line: its path, pattern or command."""
    kind: ToolKind = "other"
    label: str = ""
    """The tool in a word, such as "Read"."""
    locations: tuple[FileLocation, ...] = ()


class ToolOutput(BaseEvent, tag="toolOutput", kw_only=True):
    call_id: str
    text: str


class ToolEnd(BaseEvent, tag="toolEnd", kw_only=True):
    call_id: str
    outcome: Outcome
    result: str
    locations: tuple[FileLocation, ...] = ()
    diff: str = ""
    """For an edit that was made, its unified diff; of a long one, the head and the tail."""


class Spent(BaseEvent, tag="usage", kw_only=True):
    """One model call."""

    role: str
    model: str
    usage: Usage
    context_window: int
    answered: bool = True
    """False for a call that was cancelled or failed after the provider had begun to bill it."""
    context_tokens: int = 0
    """How full the session's context now is; 0 if this call says nothing of that."""


class SkillMatch(Shape):
    name: str
    why: str


class SkillsOffered(BaseEvent, tag="skillsOffered", kw_only=True):
    skills: list[SkillMatch]


class BriefedLines(Shape):
    path: str
    start_line: int
    end_line: int
    """From 1, and inclusive."""


class Briefed(BaseEvent, tag="briefing", kw_only=True):
    """What was appended to the user's message to save the model its first steps."""

    summary: str
    """In a line."""
    text: str
    skills: list[str]
    excerpts: list[BriefedLines]


class SkillCommitted(BaseEvent, tag="skillCommitted", kw_only=True):
    name: str
    """The skill, or `MEMORY.md` or `USER.md`."""
    commit: str
    subject: str
    origin: str
    proposal: bool = False
    """The change waits for the user to accept it."""


class Compacted(BaseEvent, tag="compaction", kw_only=True):
    tokens_before: int
    tokens_after: int


class Status(BaseEvent, tag="status", kw_only=True):
    state: Literal["working", "reviewing", "idle"]


class Progress(BaseEvent, tag="progress", kw_only=True):
    """A step of a long operation that is no turn, such as a trial."""

    operation: str
    message: str
    fraction: float | None = None


class Notice(BaseEvent, tag="notice", kw_only=True):
    message: str
    remedy: Remedy | None = None


class Failure(BaseEvent, tag="error", kw_only=True):
    message: str
    remedy: Remedy | None = None


Event = (
    TurnStart
    | Steered
    | TurnEnd
    | Text
    | Reasoning
    | Retry
    | ToolStart
    | ToolOutput
    | ToolEnd
    | Spent
    | SkillsOffered
    | Briefed
    | SkillCommitted
    | Compacted
    | Status
    | Progress
    | Notice
    | Failure
)
Sink = Callable[[Event], None]
"""Called on the event loop, and returns at once."""
