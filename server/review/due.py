"""When a review is due. The counts are read off the log, so no cancel, restart or crash can lose them."""

from collections.abc import Sequence

from ..core.messages import Message
from .tools import SKILL_MANAGE

_USER_TURNS = 10


def is_due(unreviewed: Sequence[Message], interval: int) -> bool:
    """`unreviewed` is all that came after the last finished review, the work of subagents included."""
    if not interval:
        return False
    names: dict[str, str] = {}
    calls = turns = 0
    for message in unreviewed:
        names |= {call.id: call.name for call in message.calls}
        if message.role == "user" and message.evidence:  # an edit was rejected, undone or rewritten
            return True
        if message.role == "user" and message.text:
            turns += 1
        elif message.role == "tool":
            saved_a_skill = names.get(message.call_id) == SKILL_MANAGE and message.outcome == "ok"
            calls = 0 if saved_a_skill else calls + 1
    return calls >= interval or turns >= _USER_TURNS


def is_new_work(messages: Sequence[Message]) -> bool:
    """Whether a turn changed files and then passed a check, with no skill to guide it and none saved."""
    changed = passed = False
    for message in messages:
        if message.skills or any(call.name == SKILL_MANAGE for call in message.calls):
            return False
        if message.role == "tool" and message.outcome == "ok":
            passed = changed and (bool(message.evidence) or (passed and not message.changed))
            changed |= bool(message.changed)
    return passed
