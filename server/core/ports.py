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
    may_pause: bool = False
    """A person may take minutes before the next request, so a longer-lived cache pays."""


class Reply(NamedTuple):
    message: Message
    usage: Usage
    finish: Literal["done", "length", "refusal"]


class Model(Protocol):
    name: str
    window: int
    """Tokens. Lowered when an overflow error tells the true figure."""

    @property
    def compact_at(self) -> int | None:
        """The tokens from which compacting costs less than carrying on; None if that is not known."""
        ...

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


class ProposedFile(Shape):
    path: str
    """Absolute."""
    name: str
    diff: str
    before: str
    after: str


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
    files: tuple[ProposedFile, ...] = ()
    """For the edits of several files, in place of `before` and `after`. `detail` is then all their diffs."""
    always: str = ""
    """What "always allow" would cover; empty where it is not on offer."""
    session_id: str = ""
    call_id: str = ""
    """The tool call that asks, if one does."""


class Decision(Shape):
    decision: Literal["once", "always", "reject", "unanswered"]
    """`unanswered`: nobody could be asked. It allows nothing, and says nothing of the user's wishes."""
    reason: str = ""
    files: list[str] | None = None
    """With `once`: the paths that are accepted, if not all. The others are rejected, for `reason`."""

    @property
    def allowed(self) -> bool:
        return self.decision in ("once", "always")


class Diagnostic(Shape):
    """A finding of another language server."""

    message: str
    line: int = 1
    """From 1."""
    severity: Literal["error", "warning", "information", "hint"] = "error"
    source: str = ""
    path: str = ""
    """Absolute; empty where one file was asked about."""


class SymbolQuery(Shape):
    action: Literal["references", "definition", "type", "rename", "renameFile"]
    path: str
    """Absolute."""
    line: int = 0
    """From 0, as in LSP."""
    character: int = 0
    """In UTF-16 code units."""
    new_name: str = ""
    """For `renameFile`, the new absolute path."""


class Replacement(Shape):
    """A range of a file, counted as in `SymbolQuery`. For a mere place, only its start matters."""

    path: str
    line: int
    character: int = 0
    end_line: int = 0
    end_character: int = 0
    new_text: str = ""


class SymbolAnswer(Shape):
    """The editor changes nothing itself: a rename comes back as its edits."""

    places: tuple[Replacement, ...] = ()
    text: str = ""
    """For `type`, what a hover shows."""
    problem: str = ""
    """Why there is no answer, such as that no language server handles the file."""


class Buffer(NamedTuple):
    text: str
    """As the editor holds it: no BOM, and the editor's line endings."""
    unsaved: bool


class Questions:
    """A front end's way to ask the user. Like the three below, the base is one that cannot."""

    async def approve(self, request: Approval) -> Decision:
        return Decision(decision="unanswered", reason="Nobody is there to approve it.")


class OpenFiles:
    """The files that are open in an editor."""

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


class LanguageServices:
    """What the editor's other language servers know."""

    has_language_servers = False
    """Whether `symbol` and `errors` are served."""

    async def symbol(self, query: SymbolQuery) -> SymbolAnswer:
        return SymbolAnswer(problem="No editor is attached.")

    async def errors(self, edited: Sequence[Path] = (), *, settle: bool = False) -> list[Diagnostic]:
        """The errors in every file. `edited` are about to change or, with `settle`, just have."""
        return []

    async def diagnostics(self, path: Path, *, settle: bool = False) -> list[Diagnostic]:
        """With `settle`, first give the other servers a moment to see an edit."""
        return []


class ModelSupplier:
    async def supply_model(self, name: str | None) -> Model | None:
        """A model of the front end's own, in place of the one that the settings name."""
        return None


class Frontend(Questions, OpenFiles, LanguageServices, ModelSupplier):
    """The user's side of the work. Each part of Nightdesk is given only the ability that it uses."""

    def emit(self, event: Event) -> None:
        pass
