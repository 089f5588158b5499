"""A conversation as the model sees it, and the port through which it is stored."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from .messages import Message, ToolSpec
from .ports import Request

_INTERRUPTED = "This call was interrupted. It may have had some effect, or none; check before relying on it."
_NEVER_RAN = "This call never ran: the turn was stopped first."


class Journal(Protocol):
    """Where a transcript is kept. A write goes ahead even if its caller is cancelled."""

    async def append(self, session_id: str, message: Message) -> None:
        """Store the message and set its `id`."""
        ...

    async def compact(self, session_id: str, view: Sequence[Message]) -> None:
        """Record that `view` stands for all messages so far."""
        ...

    async def history(self, session_id: str) -> list[Message]:
        """Every original message, compacted or not."""
        ...


@dataclass
class Transcript:
    """It only grows, until a compaction replaces the view."""

    session_id: str
    system: str
    tools: Sequence[ToolSpec]
    messages: list[Message] = field(default_factory=list)
    journal: Journal | None = None
    inbox: list[Message] = field(default_factory=list)
    """What the user sent during the turn, to be appended at the next step."""
    parent: "Transcript | None" = None
    may_pause: bool = False
    """A person takes part in it, and may pause between turns."""
    uncompacted: list["Transcript"] = field(default_factory=list)
    """Forks from before each compaction, kept until a review has taken them."""

    @property
    def last_id(self) -> int:
        return next((message.id for message in reversed(self.messages) if message.id), 0)

    @property
    def facts(self) -> dict[str, str]:
        """What the model has been told, as far as it can still see."""
        return {topic: fact for message in self.messages for topic, fact in message.facts.items()}

    def request(self) -> Request:
        return Request(self.system, self.tools, self.messages, self.session_id, self.may_pause)

    async def append(self, message: Message) -> None:
        self.messages.append(message)
        if self.journal:
            try:
                await self.journal.append(self.session_id, message)
            except Exception:
                self.messages.pop()
                raise

    async def compact(self, view: list[Message]) -> None:
        previous, self.messages = self.fork(), view
        if self.journal:
            try:
                await self.journal.compact(self.session_id, view)
            except Exception:
                self.messages = previous.messages
                raise
            self.uncompacted.append(previous)

    async def history(self) -> list[Message]:
        """The originals, then what this transcript holds that was never logged."""
        journal = (self.parent or self).journal
        logged = await journal.history(self.session_id) if journal else []
        return logged + [message for message in self.messages if not (logged and message.id)]

    def fork(self) -> "Transcript":
        """The same prefix, for a conversation that is not kept."""
        return replace(
            self,
            messages=[*self.messages],
            journal=None,
            inbox=[],
            parent=self,
            uncompacted=[],
            may_pause=False,
        )

    async def take_inbox(self) -> None:
        while self.inbox:
            await self.append(self.inbox.pop(0))

    async def answer_open_calls(self, never_ran: Collection[str] = ()) -> None:
        """Give a result to each call that a cancel or a crash left without one."""
        answered = set()
        for message in reversed(self.messages):
            if message.role != "tool":
                for call in message.calls:
                    if call.id not in answered:
                        result = Message(
                            role="tool", call_id=call.id, text=_INTERRUPTED, outcome="interrupted"
                        )
                        if call.id in never_ran:
                            result.text, result.outcome = _NEVER_RAN, "skipped"
                        await self.append(result)
                return
            answered.add(message.call_id)
