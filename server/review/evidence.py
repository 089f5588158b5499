"""What a session shows: the user's words, the commands that ran, and the code that was read."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal, NamedTuple

from ..core.messages import Message, ToolCall
from ..core.shell_syntax import parse
from ..workspace.commands.work import effect
from .runs import Ran, command_of, runs_in

_FILE_TOOLS = ("read_file", "search", "outline", "edit_file", "write_file")


class Evidence(NamedTuple):
    """Text that code vouches for, and that a lesson may quote."""

    kind: Literal["typed", "rejection", "feedback", "command", "repair", "code", "commit", "imported"]
    """A `rejection` is the reason for a no. `feedback` is the user's part in an edit that they overruled.

    A `repair` is what proved a passage wrong. `code` was read, searched or edited, and shows only where
    things are. `imported` comes from a session that nobody vouches for, and supports only a proposal.
    """
    text: str
    source: int = 0
    """The id of the message that holds it, if one does."""


@dataclass(frozen=True)
class SessionFacts:
    evidence: Sequence[Evidence] = ()
    """The user's words, and the code that was read. A commit's text is not the user's word."""
    runs: Sequence[Ran] = ()
    """Oldest first."""
    loaded: Collection[str] = ()
    """The skills that were used."""

    @classmethod
    def of(cls, messages: Sequence[Message], earlier: Sequence[Ran] = ()) -> "SessionFacts":
        """What a session shows, after the `earlier` runs of the workspace."""
        own = split_imported(messages)[1]
        loaded = {name for message in own for name in message.skills}
        return cls(list(evidence_in(messages)), [*earlier, *runs_in(own)], loaded)

    def text_of(self, *kinds: str) -> str:
        return "\n".join(each.text for each in self.evidence if each.kind in kinds)

    @property
    def said(self) -> str:
        return self.text_of("typed", "rejection", "feedback")


def evidence_in(messages: Sequence[Message]) -> Iterator[Evidence]:
    imported, own = split_imported(messages)
    for message in imported:
        texts = [message.appended] if message.role == "user" else map(command_of, message.calls)
        yield from (Evidence("imported", text, message.id) for text in texts if text)
    calls: dict[str, ToolCall] = {}
    for message in own:
        calls |= {call.id: call for call in message.calls}
        if code := _code_in(message, calls.get(message.call_id)):
            yield Evidence("code", code, message.id)
        for text in filter(None, message.evidence):
            if message.role == "user":
                yield Evidence("feedback", text, message.id)
            else:
                yield Evidence("rejection" if message.outcome == "rejected" else "command", text, message.id)
        if message.role == "user" and message.text:
            yield Evidence("typed", message.text, message.id)


def split_imported(messages: Sequence[Message]) -> tuple[Sequence[Message], Sequence[Message]]:
    """The messages of a file that nobody vouches for, and the rest. The first have no typed words."""
    count = sum(1 for _ in takewhile(lambda m: m.id and not (m.evidence or _is_typed(m)), messages))
    return messages[:count], messages[count:]


def _is_typed(message: Message) -> bool:
    return message.role == "user" and bool(message.text)


def _code_in(message: Message, call: ToolCall | None) -> str:
    """The excerpts of a briefing, or what a file tool or a command that only looks was given and gave."""
    if message.briefed:
        return message.appended
    if not call or message.outcome != "ok":
        return ""
    if call.name in _FILE_TOOLS:
        arguments = call.arguments.replace("\\n", "\n").replace('\\"', '"')
        return message.text if call.name == "search" else f"{arguments}\n{message.text}"
    script = parse(command_of(call))
    return message.text if script and {*map(effect, script.commands)} == {"idle"} else ""
