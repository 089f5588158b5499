"""What a tool is. A tool fails by raising `NightdeskError`, whose message becomes its result."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import msgspec
from msgspec import inspect

from ..core.budget import Budget
from ..core.errors import NightdeskError
from ..core.events import FileLocation, Sink, ToolKind
from ..core.messages import Image, Outcome, ToolSpec
from ..core.ports import Approval, Decision, Model
from ..core.settings import ApprovalMode
from ..core.text import encodable, one_line
from ..core.transcript import Transcript
from ..workspace.files.documents import PlannedEdit
from ..workspace.runs import Run
from .approval import ALLOWED
from .edit_review import EditReview

A = TypeVar("A")
_type_of: Callable[[Any], inspect.Type] = cache(inspect.type_info)


@dataclass(frozen=True)
class ToolResult:
    """The fields of the tool message; see `Message`."""

    text: str
    outcome: Outcome = "ok"
    evidence: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    skills: dict[str, str] = field(default_factory=dict)
    hinted: tuple[str, ...] = ()
    images: tuple[Image, ...] = ()
    runs: tuple[Run, ...] = ()
    """For the run record: the commands that did work."""
    locations: tuple[FileLocation, ...] = ()
    """For the front end: where the call turned out to act, such as the line of an edit."""
    diff: str = ""
    """For the front end: what an edit changed."""


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    """A msgspec type. Describe a field with `Annotated[str, Meta(description=…)]`."""
    run: Callable[[A, "Call"], Awaitable[ToolResult | str]]
    kind: ToolKind = "other"
    label: str = ""
    """The tool in a word, for people; by default, its name."""
    title: tuple[str, ...] = ()
    """The arguments that say in a line what a call does; by default, the first one that is text."""
    locations: Callable[[A], tuple[FileLocation, ...]] = lambda _: ()
    kind_of: Callable[[A], ToolKind] | None = None
    """For a tool whose kind depends on its arguments."""
    schema: dict[str, Any] | None = None
    """Given only where it cannot be derived from `arguments`."""

    prepare: Callable[[A, "Call", Mapping[Path, str]], Awaitable[PlannedEdit]] | None = None
    """Works out an edit without making it, given the texts that earlier edits of the reply will leave."""

    def parse(self, arguments: str) -> A:
        try:
            given = msgspec.json.decode(arguments.strip() or "{}", type=dict)
            # Models often write null for an argument that they mean to leave out.
            meant = given if self.schema else {k: v for k, v in given.items() if v is not None}
            if unknown := [] if self.schema else _unknown(meant, _type_of(self.arguments)):
                raise NightdeskError(f"Not run: {self.name} has no argument {one_line(', '.join(unknown))}.")
            return msgspec.convert(meant, self.arguments, strict=False)
        except (msgspec.DecodeError, RecursionError) as error:
            raise NightdeskError(f"Not run: the arguments of {self.name} are not valid ({error}).") from error

    def spec(self) -> ToolSpec:
        if self.schema is not None:
            return ToolSpec(self.name, self.description, self.schema)
        (root,), components = msgspec.json.schema_components([self.arguments], ref_template="{name}")
        return ToolSpec(self.name, self.description, _compact(root, components))


class Gate(Protocol):
    def mode(self, session_id: str) -> ApprovalMode: ...

    async def check(self, request: Approval) -> Decision | None:
        """Return if the approval mode or the user allows it; raise `RejectedError` if not."""
        ...


@dataclass(frozen=True)
class Role:
    """All that tells the main agent, the reviewer, the curator, a subagent and a trial apart."""

    name: str
    model: Model
    tools: Mapping[str, Tool[Any]]
    """What may run. The transcript may advertise more, to keep a cached prefix."""
    gate: Gate
    steps: int
    budget: Budget = field(default_factory=Budget)
    make_room: Callable[[Transcript, "Role", Sink, bool], Awaitable[bool]] | None = None
    """Compacts if due, or if the last argument forces it; tells whether it did."""
    watchers: Sequence["Watcher"] = ()
    last_word: str = ""
    """A reply that ends with it is final once its calls succeed, which saves a request."""


@dataclass(frozen=True)
class Call:
    """What a tool knows of the call that it serves."""

    id: str
    role: Role
    transcript: Transcript
    emit: Sink
    session_id: str
    """The user's session, also in a subagent, whose transcript has an id of its own."""
    turn: int
    """The id of the user's message that began this turn."""
    review: EditReview = field(default_factory=EditReview)
    withdrawn: set[str] = field(default_factory=set)
    """The calls of the reply that were cancelled while they waited for a yes."""

    @property
    def mode(self) -> ApprovalMode:
        return self.role.gate.mode(self.session_id)

    async def approve(self, request: Approval) -> Decision:
        """Pass the role's gate, or raise `RejectedError`."""
        request.session_id, request.call_id = self.session_id, self.id
        try:
            return (not self.review.settles(request) and await self.role.gate.check(request)) or ALLOWED
        except asyncio.CancelledError:
            self.withdrawn.add(self.id)
            raise

    @property
    def output_limit(self) -> int:
        """Characters of result, in proportion to the model's window."""
        return max(2_000, min(50_000, self.role.model.window // 2))


class Note(NamedTuple):
    """Text to append for the model; see `Message.facts`."""

    text: str = ""
    facts: Mapping[str, str] = {}

    @classmethod
    def joined(cls, notes: Sequence["Note"]) -> "Note":
        text = encodable("\n\n".join(note.text for note in notes if note.text))
        return cls(text, {topic: fact for note in notes for topic, fact in note.facts.items()})


class Watcher:
    """Follows the calls of a reply, and may add a note to their results. This base adds none."""

    async def before_edits(self, call: Call, paths: Sequence[str]) -> None:
        """A run of edits is about to begin."""

    async def after_edits(self, call: Call, changed: Sequence[str]) -> Note:
        return Note()

    async def after_calls(self, call: Call, touched: Sequence[str]) -> Note:
        """The reply's last call has ended."""
        return Note()


def _unknown(given: object, wanted: inspect.Type) -> list[str]:
    """The names in `given`, at any depth, that its type lacks. Dropping one would change the call."""
    match wanted, given:
        case inspect.StructType(fields=fields), dict():
            known = {field.encode_name: field.type for field in fields}
            return [
                name
                for key, value in given.items()
                for name in (_unknown(value, known[key]) if key in known else [f"`{key}`"])
            ]
        case inspect.ListType(item_type=inner), list():
            return [name for item in given for name in _unknown(item, inner)]
        case inspect.UnionType(types=types), _:
            return [name for inner in types for name in _unknown(given, inner)]
        case inspect.Metadata(type=inner), _:
            return _unknown(given, inner)
    return []


def _compact(node: dict[str, Any], components: dict[str, Any]) -> dict[str, Any]:
    """Inline references and drop what only costs tokens: titles, empty defaults, and `null` alternatives."""
    node = dict(node)
    if options := node.pop("anyOf", None):
        options = [_compact(option, components) for option in options if option != {"type": "null"}]
        node |= options[0] if len(options) == 1 else {"anyOf": options}
    if reference := node.pop("$ref", None):
        node |= _compact({k: v for k, v in components[reference].items() if k != "description"}, components)
    if "properties" in node:
        node["properties"] = {name: _compact(value, components) for name, value in node["properties"].items()}
    if "items" in node:
        node["items"] = _compact(node["items"], components)
    if "enum" in node:
        node.setdefault("type", "string")
    return {k: v for k, v in node.items() if k != "title" and (v or k not in ("default", "required"))}
