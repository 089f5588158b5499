"""Runs the calls of one reply. Whatever a call does, it gets a result, and its siblings are unharmed."""

import asyncio
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import msgspec

from ..core.errors import NightdeskError, RejectedError
from ..core.events import Event, Sink, Spent, ToolEnd, ToolStart
from ..core.messages import Message, ToolCall
from ..core.text import clip, encodable, one_line
from ..core.transcript import Transcript
from .tool import Call, Role, ToolResult

log = logging.getLogger(__name__)

_TITLE_ARGUMENTS = (
    "command",
    "pattern",
    "symbol",
    "query",
    "action",
    "name",
    "target",
    "url",
    "path",
    "file",
)
_SHOWN_CHARACTERS = 4_000
_WARN_AT = 3
# A repeated failure is hopeless soonest. A repeated command may be a fair way to wait for something.
_STUCK_AT_FAILURES, _STUCK_AT_READS, _STUCK_AT_OTHERS = 6, 12, 24


class Dispatcher:
    def __init__(self, role: Role, transcript: Transcript, emit: Sink, session_id: str, turn: int) -> None:
        self._role, self._transcript, self._emit = role, transcript, emit
        self._session_id, self._turn = session_id, turn
        self._repeats: Counter[int] = Counter()
        self.stuck = ""
        """The tool that is being called in circles, if any."""
        self.cost = 0.0
        """What tools spent on models of their own."""

    async def answer(self, calls: Sequence[ToolCall], *, truncated: bool) -> bool:
        """Tells whether every call succeeded."""
        cut_off = calls[-1] if truncated else None
        for concurrent, group in groupby(calls, self._is_concurrent):
            batch = list(group)
            if concurrent and len(batch) > 1:
                async with asyncio.TaskGroup() as tasks:
                    running = [tasks.create_task(self._run(call, call is cut_off)) for call in batch]
                for call, task in zip(batch, running, strict=True):
                    await self._record(call, task.result())
            else:
                for call in batch:
                    await self._record(call, await self._run(call, call is cut_off))
        return all(result.outcome == "ok" for result in self._transcript.messages[-len(calls) :])

    def _is_concurrent(self, call: ToolCall) -> bool:
        tool = self._role.tools.get(call.name)
        return tool is not None and tool.concurrent

    async def _run(self, call: ToolCall, cut_off: bool) -> ToolResult:
        self._emit(ToolStart(call_id=call.id, name=call.name, title=title(call)))
        result = ToolResult("Cancelled.", "failed")
        try:
            answer = await self._invoke(call, cut_off)
            result = ToolResult(answer) if isinstance(answer, str) else answer
        except RejectedError as error:
            result = ToolResult(
                str(error), "rejected", proof=(encodable(error.reason),) if error.reason else ()
            )
        except (NightdeskError, OSError) as error:
            result = ToolResult(f"Error: {error}", "failed")
        except Exception as error:
            log.exception("The %s tool failed", call.name)
            result = ToolResult(f"Error: {call.name} failed unexpectedly ({error!r}).", "failed")
        finally:
            shown = encodable(clip(result.text, _SHOWN_CHARACTERS))
            self._emit(ToolEnd(call_id=call.id, outcome=result.outcome, result=shown))
        return result

    async def _invoke(self, call: ToolCall, cut_off: bool) -> ToolResult | str:
        tool = self._role.tools.get(call.name)
        if tool is None:
            raise NightdeskError(
                f"{call.name} is not available here. You may use: {', '.join(self._role.tools)}."
            )
        if cut_off:
            raise NightdeskError(
                "Not run: your reply hit the output limit in this call. Send it in smaller parts."
            )
        try:
            # Models often write null for an argument that they mean to leave out.
            given = msgspec.json.decode(call.arguments.strip() or "{}", type=dict)
            arguments = msgspec.convert(
                given if tool.schema else {k: v for k, v in given.items() if v is not None},
                tool.arguments,
                strict=False,
            )
        except (msgspec.DecodeError, RecursionError) as error:
            raise NightdeskError(f"Not run: the arguments of {call.name} are not valid ({error}).") from error
        context = Call(call.id, self._role, self._transcript, self._meter, self._session_id, self._turn)
        return await tool.run(arguments, context)

    def _meter(self, event: Event) -> None:
        if isinstance(event, Spent):
            self.cost += event.usage.cost
        self._emit(event)

    async def _record(self, call: ToolCall, result: ToolResult) -> None:
        result = self._check_repeats(call, result)
        await self._transcript.append(
            Message(
                role="tool",
                call_id=call.id,
                text=encodable(result.text),
                outcome=result.outcome,
                proof=result.proof,
                changed=tuple(map(encodable, result.changed)),
                skills=result.skills,
            )
        )

    def _check_repeats(self, call: ToolCall, result: ToolResult) -> ToolResult:
        if result.changed:
            self._repeats.clear()
        key = hash((call.name, call.arguments, result.text))
        self._repeats[key] += 1
        times = self._repeats[key]
        usual_limit = _STUCK_AT_READS if self._is_concurrent(call) else _STUCK_AT_OTHERS
        if times >= (usual_limit if result.outcome == "ok" else _STUCK_AT_FAILURES):
            self.stuck = call.name
        if times < _WARN_AT:
            return result
        note = f"[You have repeated this call {times} times with the same result. Try another way, or stop.]"
        return replace(result, text=f"{result.text}\n{note}")


def title(call: ToolCall) -> str:
    """A call's telling arguments, in one line."""
    try:
        arguments = msgspec.json.decode(call.arguments, type=dict)
    except (msgspec.DecodeError, RecursionError):
        return ""
    return one_line(" ".join(str(arguments[name]) for name in _TITLE_ARGUMENTS if arguments.get(name)), 160)
