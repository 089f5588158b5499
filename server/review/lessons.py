"""The way from a tool call to a commit, shared by skills and memory."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from ..agent.tool import Call
from ..core.errors import NightdeskError

if TYPE_CHECKING:
    from ..skills.store import Draft, Store
    from ..skills.store.history import Origin

Reason = Annotated[str, Meta(description="What was learned, in a line")]
Evidence = Annotated[
    str, Meta(description="Short exact quote: the user's words, or a shell command that succeeded")
]

_ORIGINS: dict[str, "Origin"] = {"review": "review", "curator": "curator"}


async def learn(
    call: Call,
    store: "Store",
    edit: Callable[["Draft"], None],
    *,
    name: str,
    reason: str,
    evidence: str,
    typed_only: bool = False,
) -> str:
    """Check the evidence, make the change, and tell both the front end and the model."""
    from ..skills.store import Provenance
    from ..skills.store.quotes import withhold_quote
    from .evidence import find_evidence

    if not reason.strip():
        raise NightdeskError("Give a `reason`: what was learned, in a line.")
    history = await call.transcript.history()
    message = await asyncio.to_thread(find_evidence, evidence, history, typed_only=typed_only)
    origin = _ORIGINS.get(call.role.name, "agent")
    provenance = Provenance(origin, reason, call.session_id, message.id, call.role.model.name, evidence)

    def change(draft: "Draft") -> None:
        edit(draft)
        if message.role == "user" or message.outcome == "rejected":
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
