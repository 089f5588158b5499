"""The default engine: the start and the end stay, and a summary stands for the middle."""

import asyncio
from typing import NamedTuple

from msgspec.structs import replace

from ...core.messages import Message
from ...core.tokens import estimate, estimate_message, estimate_messages
from .carry import Carried, carry
from .cutting import shorten, shortest
from .engine import Compaction
from .exchanges import Exchange, exchanges, flatten
from .summary import SummaryOutline, summarise, tidy

THRESHOLD = 0.75
HEADER = "[CONTEXT COMPACTION — REFERENCE ONLY]"

_FIRST, _LAST = 3, 6
_SUMMARY_TOKENS, _CARRIED_TOKENS = 4_000, 24_000
_END = "\n\n[End of summary]"
_PURPOSE = "The agent will go on working with your summary in place of these messages."
_SECTIONS = {
    "Active Task": "What the user wants now, and how far it has got.",
    "Resolved": "What was done, found out or decided, and what was tried and failed.",
    "Pending Questions": "What is still unanswered.",
    "Remaining Work": "The steps that are left.",
}


class Partition(NamedTuple):
    head: list[Message]
    middle: list[Message]
    tail: list[Message]
    summary_tokens: int
    carried: Carried


class DefaultEngine:
    def should_compress(self, tokens: int, window: int) -> bool:
        return tokens >= window * THRESHOLD

    async def compress(self, job: Compaction) -> list[Message]:
        plan = await asyncio.to_thread(_plan, job)
        if not plan.middle:
            return await asyncio.to_thread(shorten, job.messages, job.budget, job.session_id)
        summary = "\n\n".join(_summary_in(message) for message in plan.middle if _is_summary(message))
        if fresh := [message for message in plan.middle if not _is_summary(message)]:
            brief = SummaryOutline(
                f"{_PURPOSE} Dwell on this: {job.focus}" if job.focus else _PURPOSE, _SECTIONS
            )
            summary = await summarise(fresh, await job.writer(), brief, plan.summary_tokens, summary)
        else:
            summary = tidy(summary, list(_SECTIONS), plan.summary_tokens)
        return [*plan.head, _note(job, summary, plan.carried), *plan.tail]


def _plan(job: Compaction) -> Partition:
    summary_tokens = max(100, min(_SUMMARY_TOKENS, job.budget // 6))
    carried_tokens = min(_CARRIED_TOKENS, job.budget * 2 // 5)
    middle = exchanges(job.messages)
    opening = [replace(m, skills={}) for m in job.messages[:1] if m.role == "user"]
    most = carry(job, opening, carried_tokens)
    reserved = estimate(most.text) if most.complete else carried_tokens
    room = job.budget - summary_tokens - reserved - estimate_message(_note(job, "", most._replace(text="")))

    tail = [] if _is_summary(middle[-1][0]) else [middle.pop()]
    head = _take_head(middle, room * 2 // 5, job.session_id)
    if tail and tail[0][0].calls and shortest(head + tail[0]) > room:
        # Calls are never shortened, so an exchange that cannot fit is summarised whole.
        middle.append(tail.pop())
    # Only the newest exchange, which the model may not have read yet, can fill the budget.
    spare = room * 4 // 5 - estimate_messages(head + flatten(tail))
    while middle and tail and sum(map(len, tail)) < _LAST and not _is_summary(middle[-1][0]):
        spare -= estimate_messages(middle[-1])
        if spare < 0:
            break
        tail.insert(0, middle.pop())

    kept = shorten(head + flatten(tail), room, job.session_id)
    carried = carry(job, opening + kept, carried_tokens)
    return Partition(kept[: len(head)], flatten(middle), kept[len(head) :], summary_tokens, carried)


def _take_head(parts: list[Exchange], room: int, session_id: str) -> list[Message]:
    """The opening request always stays, if need be cut."""
    head: list[Message] = []
    while parts and len(head) < _FIRST and not _is_summary(parts[0][0]):
        if not head and parts[0][0].role == "user":
            head = shorten(parts.pop(0), room, session_id)
        elif head and estimate_messages(head + parts[0]) <= room:
            head += parts.pop(0)
        else:
            break
    return head


def _note(job: Compaction, summary: str, carried: Carried) -> Message:
    opening = (
        f"{HEADER}\nThis stands for earlier messages. It is background, not a new request; "
        "memory stays authoritative."
    )
    if first := next((message.id for message in job.history if message.id), 0):
        opening += (
            " To get originals back, call session_search with a query, or with "
            f'session_id="{job.session_id}" and around_message_id (from {first}).'
        )
    text = f"{opening}\n\n{summary}{_END}{carried.text}"
    return Message(role="user", appended=text, changed=carried.changed, skills=carried.skills)


def _is_summary(message: Message) -> bool:
    return message.role == "user" and not message.text and message.appended.startswith(HEADER)


def _summary_in(note: Message) -> str:
    return note.appended.partition("\n\n")[2].partition(_END)[0]
