"""Fits one run to a number of tokens, giving up as little of it as will do."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from ...core.messages import Message
from ...core.ports import Writer
from ...core.tokens import FRAME_TOKENS, Count, estimate_message
from ..chat_form import Chat
from ..compaction.cutting import SHORTEST, cut, fair_cap
from ..compaction.default import HEADER
from ..compaction.exchanges import exchanges, pairing_fault
from ..compaction.summary import SummaryOutline, summarise
from .runs import BadRunError, RecordedRun
from .sharegpt import untagged

_LAST = 4
_SUMMARY_TOKENS, _SMALLEST_SUMMARY = 800, 160
_OPENING = f"{HEADER}\nA summary of earlier steps:\n\n"
_BRIEF = SummaryOutline(
    "Your summary replaces these steps in a training example, so the later steps must follow from it.",
    {
        "What Worked": "What was found out or changed, and any instruction that the user gave.",
        "What Failed": "Attempts that went wrong, and why.",
        "Calls That Mattered": "The few tool calls that decided things, and what they showed.",
    },
)


class Fitted(NamedTuple):
    line: bytes
    tokens_before: int
    tokens_after: int


async def fit(line: bytes, target: int, count: Count, writer: Callable[[], Awaitable[Writer]]) -> Fitted:
    """Shorten a run to `target` tokens. A malformed or hopeless one raises `BadRunError` at no cost."""
    sized = await asyncio.to_thread(lambda: _Sized(RecordedRun.parse(line), count))
    if sized.total <= target:
        return Fitted(line, sized.total, sized.total)
    dropped, allowance = await asyncio.to_thread(sized.plan, target)
    note = ""
    if dropped:
        room = allowance - FRAME_TOKENS
        middle = [sized.messages[place] for place in dropped]
        summary = await summarise(middle, await writer(), _BRIEF, (room - count(_OPENING)) * 9 // 10)
        note = _OPENING + cut(untagged(summary), room - count(_OPENING) - 2, count=count)
    return await asyncio.to_thread(sized.rebuild, dropped, note, target)


class _Sized:
    """A run with the size of each entry. Entries are known by their place in it."""

    def __init__(self, run: RecordedRun, count: Count) -> None:
        self._run, self._count = run, count
        read = run.messages()
        self.messages = {place: each for place, each in enumerate(read) if isinstance(each, Message)}
        self._sizes = list(map(self._size, read))
        self.total = count(run.preamble) + sum(self._sizes)

        parts = exchanges(list(self.messages.values()))
        # A run may well end on a call, such as the one that submits its answer.
        answered = parts[:-1] if parts and parts[-1][-1].role == "assistant" else parts
        if run.key == "messages" and (fault := pairing_fault(answered)):
            raise BadRunError(f"Its calls and results do not pair up: {fault}.")
        places = iter(self.messages)
        self._exchanges = [[next(places) for _ in exchange] for exchange in parts]

    def plan(self, target: int) -> tuple[list[int], int]:
        """The places to summarise, oldest first, and the tokens for their summary."""
        middle = self._middle()
        allowance = max(_SMALLEST_SUMMARY, min(_SUMMARY_TOKENS, target // 12))
        freed = [0, *accumulate(sum(self._sizes[place] for place in exchange) for exchange in middle)]
        enough = (n for n, tokens in enumerate(freed) if self.total - tokens + allowance <= target)
        needed = next(enough, len(middle) if freed[-1] > _SMALLEST_SUMMARY else 0)
        dropped = [place for exchange in middle[:needed] for place in exchange]
        if self.total - freed[needed] + allowance > target:
            allowance = min(allowance, freed[needed])
            least = self._shortened(dropped, SHORTEST)[1] + (_SMALLEST_SUMMARY if dropped else 0)
            if least > target:
                raise BadRunError(
                    f"It cannot fit in {target:,} tokens: the turns that are always kept need {least:,}."
                )
            allowance = min(allowance, target - least + _SMALLEST_SUMMARY)
        return dropped, allowance

    def rebuild(self, dropped: list[int], note: str, target: int) -> Fitted:
        note_size = self._size(note) if note else 0
        results = [self._sizes[place] for place in self._results(dropped)]
        size = self.total - sum(self._sizes[place] for place in dropped)
        cap = fair_cap(results, target - note_size - size + sum(results))
        shorter: dict[int, Chat] = {}
        while size + note_size > target:
            if cap < 0:
                raise BadRunError(f"It cannot fit in {target:,} tokens.")
            shorter, size = self._shortened(dropped, max(SHORTEST, cap - FRAME_TOKENS))
            cap = cap * 9 // 10 if cap > SHORTEST + FRAME_TOKENS else -1
        entries = dict(enumerate(self._run.entries)) | shorter
        for place in dropped[:-1]:
            del entries[place]
        if dropped:
            entries[dropped[-1]] = self._run.user_entry(note)
        return Fitted(self._run.line(list(entries.values())), self.total, size + note_size)

    def _middle(self) -> list[list[int]]:
        """All but the first request, the first reply, the first call with its results, and the end."""
        firsts: dict[str, int] = {}
        for exchange in self._exchanges:
            firsts.setdefault(self.messages[exchange[0]].role, exchange[0])
            if len(exchange) > 1:
                firsts.setdefault("call", exchange[0])
        end = list(self.messages)[-_LAST:]
        return [e for e in self._exchanges if e[0] not in firsts.values() and e[-1] < end[0]]

    def _results(self, dropped: list[int]) -> list[int]:
        gone = set(dropped)
        return [place for place, each in self.messages.items() if each.role == "tool" and place not in gone]

    def _shortened(self, dropped: list[int], cap: int) -> tuple[dict[int, Chat], int]:
        """The kept results, cut to `cap`, and the size of the run with them."""
        shorten = partial(cut, tokens=cap, note="output cut", count=self._count)
        entries = {
            place: self._run.with_shorter_result(self._run.entries[place], shorten)
            for place in self._results(dropped)
        }
        size = self.total - sum(self._sizes[place] for place in [*dropped, *entries])
        return entries, size + sum(self._size(self._run.read(entry)) for entry in entries.values())

    def _size(self, read: Message | str) -> int:
        if isinstance(read, str):
            return FRAME_TOKENS + self._count(read)
        return estimate_message(read, self._count)
