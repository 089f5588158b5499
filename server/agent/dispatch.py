"""Runs the calls of one reply. Whatever a call does, it gets a result, and its siblings are unharmed."""

import asyncio
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

import msgspec

from ..core.errors import NightdeskError, RejectedError
from ..core.events import Sink, ToolEnd, ToolStart
from ..core.messages import Message, ToolCall
from ..core.text import clip, encodable, one_line
from ..core.transcript import Transcript
from .tool import Call, Role, Tool, ToolResult

log = logging.getLogger(__name__)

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
        self._emit(describe(call, self._role.tools))
        result = ToolResult("Cancelled.", "failed")
        try:
            answer = await self._invoke(call, cut_off)
            result = ToolResult(answer) if isinstance(answer, str) else answer
        except RejectedError as error:
            result = ToolResult(
                str(error), "rejected", evidence=(encodable(error.reason),) if error.reason else ()
            )
        except (NightdeskError, OSError) as error:
            result = ToolResult(f"Error: {error}", "failed")
        except Exception as error:
            log.exception("The %s tool failed", call.name)
            result = ToolResult(f"Error: {call.name} failed unexpectedly ({error!r}).", "failed")
        finally:
            shown = encodable(clip(result.text, _SHOWN_CHARACTERS))
            self._emit(
                ToolEnd(call_id=call.id, outcome=result.outcome, result=shown, locations=result.locations)
            )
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
        context = Call(call.id, self._role, self._transcript, self._emit, self._session_id, self._turn)
        return await tool.run(tool.parse(call.arguments), context)

    async def _record(self, call: ToolCall, result: ToolResult) -> None:
        result = self._check_repeats(call, result)
        await self._transcript.append(
            Message(
                role="tool",
                call_id=call.id,
                text=encodable(result.text),
                outcome=result.outcome,
                evidence=result.evidence,
                changed=tuple(map(encodable, result.changed)),
                skills=result.skills,
                hinted=result.hinted,
                images=result.images,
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


def describe(call: ToolCall, tools: Mapping[str, Tool[Any]]) -> ToolStart:
    """A call as a front end shows it, even if its tool is unknown or its arguments are broken."""
    shown = ToolStart(call_id=call.id, name=call.name, title="", label=call.name)
    if tool := tools.get(call.name):
        shown.kind, shown.label = tool.kind, tool.label or call.name
    with suppress(msgspec.DecodeError, RecursionError, NightdeskError):
        given = msgspec.json.decode(call.arguments, type=dict)
        first_text = [name for name, value in given.items() if isinstance(value, str)][:1]
        telling = (tool and tool.title) or first_text
        shown.title = one_line(" ".join(str(given[name]) for name in telling if given.get(name)), 160)
        shown.locations = tool.locations(tool.parse(call.arguments)) if tool else ()
    return shown
