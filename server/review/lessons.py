"""The way from a tool call to a commit, shared by skills and memory."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..agent.tool import Call
from ..core.errors import NightdeskError
from ..skills.store import Draft, Provenance, Store
from ..skills.store.history import Origin
from ..skills.store.quotes import withhold_quote
from .evidence import Evidence, find_evidence


@dataclass
class Lesson:
    name: str
    """The skill, or the memory file."""
    reason: str
    quote: str
    edit: Callable[[Draft], None]
    typed_only: bool = False
    """Only the user's own words can support it."""
    broken: Sequence[Evidence] = ()
    """The broken references that it repairs."""


async def learn(lesson: Lesson, store: Store, call: Call) -> str:
    """Check the evidence, make the change, and tell both the front end and the model."""
    if not lesson.reason.strip():
        raise NightdeskError("Give a `reason`: what was learned, in a line.")
    name, history = lesson.name, await call.transcript.history()
    evidence = await asyncio.to_thread(
        find_evidence, lesson.quote, history, typed_only=lesson.typed_only, broken=lesson.broken
    )
    origin: Origin = "review" if call.role.name == "review" else "agent"
    model = call.role.model.name
    provenance = Provenance(origin, lesson.reason, call.session_id, evidence.source, model, lesson.quote)

    def change(draft: Draft) -> None:
        lesson.edit(draft)
        if evidence.kind != "command":
            withhold_quote(draft)

    if not (done := await asyncio.to_thread(store.change, provenance, change)):
        return f"{name} says that already. Nothing was changed."
    call.emit(done.event(name, origin))
    if done.proposal:
        return (
            f"Proposed, not applied: a person wrote, pinned or installed this part of {name}, so the user "
            "will accept or reject the change. Do not repeat it."
        )
    return f"Saved {name} as commit {done.commit[:8]}."
