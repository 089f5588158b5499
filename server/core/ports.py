"""What the lower layers need from outside themselves: a model, and somebody at a front end."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from .events import Event, Sink
from .messages import Message, ToolSpec, Usage
from .shape import Shape


class Request(NamedTuple):
    system: str
    tools: Sequence[ToolSpec]
    messages: Sequence[Message]
    cache_key: str


class Reply(NamedTuple):
    message: Message
    usage: Usage
    finish: Literal["done", "length", "refusal"]


class Model(Protocol):
    name: str
    window: int
    """Tokens. Lowered when an overflow error tells the true figure."""

    async def complete(self, request: Request, emit: Sink) -> Reply:
        """Stream one reply, retrying visibly. Raises `ModelError`.

        If it raises or is cancelled, it first emits what was billed, as a `Spent` that has no role yet.
        """
        ...


class Writer(NamedTuple):
    """A model for one-shot text, metered by whoever hands it out."""

    write: Callable[[str, str], Awaitable[str]]
    """Takes the system prompt and the prompt. Raises `ModelError`."""
    window: int


class Approval(Shape):
    kind: Literal["edit", "command", "read", "save", "fetch", "tool", "confirm"]
    title: str
    """The question in one line."""
    subject: str = ""
    """The absolute path, command line, host or tool name."""
    detail: str = ""
    """Plain text to read before answering; for an edit, a unified diff."""
    before: str | None = None
    after: str | None = None
    always: str = ""
    """What "always allow" would cover; empty where it is not on offer."""
    session_id: str = ""


class Decision(Shape):
    decision: Literal["once", "always", "reject"]
    reason: str = ""


class Diagnostic(Shape):
    """A finding of another language server."""

    message: str
    line: int = 1
    """From 1."""
    severity: Literal["error", "warning", "information", "hint"] = "error"
    source: str = ""


class Buffer(NamedTuple):
    text: str
    """As the editor holds it: no BOM, and the editor's line endings."""
    unsaved: bool


class Frontend:
    """The user's side of the work. This base has nobody behind it: no open file, and the answer is no."""

    def emit(self, event: Event) -> None:
        pass

    async def approve(self, request: Approval) -> Decision:
        return Decision(decision="reject", reason="Nobody is there to approve it.")

    async def buffer(self, path: Path) -> Buffer | None:
        """None when the disk is the truth: the file is closed, or clean but not as its buffer shows it."""
        return None

    async def unsaved(self) -> list[Path]:
        return []

    async def edit(self, path: Path, before: str, after: str, *, save: bool) -> bool:
        """Replace a buffer's text if it still is `before`; False, and no change, if it is not."""
        return False

    async def save(self, paths: Sequence[Path]) -> bool:
        return False

    async def problems(self, path: Path, *, settle: bool = False) -> list[Diagnostic]:
        """With `settle`, first give the other servers a moment to see an edit."""
        return []
