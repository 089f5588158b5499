"""Runs the calls of one reply. Whatever a call does, it gets a result, and its siblings are unharmed."""

import asyncio
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from ..core.errors import NightdeskError, RejectedError
from ..core.events import Sink, ToolEnd, ToolStart
from ..core.messages import Message, ToolCall
from ..core.text import clip, encodable, one_line
from ..core.transcript import Transcript
from ..workspace.files.documents import PlannedEdit
from .approval import NobodyToAsk
from .edit_review import EditReview
from .tool import Call, Note, Role, Tool, ToolResult

log = logging.getLogger(__name__)

_SHOWN_CHARACTERS, _SHOWN_DIFF_CHARACTERS = 4_000, 50_000
_READING = ("read", "search", "fetch", "skill")
_WARN_AT = 3
# A repeated failure is hopeless soonest. A repeated command may be a fair way to wait for something.
_STUCK_AT_FAILURES, _STUCK_AT_READS, _STUCK_AT_OTHERS = 6, 12, 24


@dataclass
class _Reply:
    calls: Sequence[ToolCall]
    shown: Mapping[str, ToolStart]
    cut_off: ToolCall | None
    context: Call
    touched: list[str] = field(default_factory=list)
    began: set[str] = field(default_factory=set)
    reviewed: bool = False
    rejected: bool = False
    """The user said no to a call, so the model must hear why before anything else is done."""
    decided: set[str] = field(default_factory=set)
    """The edits that go on to their result all the same, as the user has answered for them."""

    def manner(self, call: ToolCall) -> str:
        kind = self.shown[call.id].kind
        return "together" if kind in _READING else "edit" if kind == "edit" else "alone"


class Dispatcher:
    def __init__(self, role: Role, transcript: Transcript, emit: Sink, session_id: str, turn: int) -> None:
        self._role, self._transcript, self._emit = role, transcript, emit
        self._context = Call("", role, transcript, emit, session_id, turn)
        self._repeats: Counter[int] = Counter()
        self.stuck = ""
        """The tool that is being called in circles, if any."""

    async def answer(self, calls: Sequence[ToolCall], *, truncated: bool) -> bool:
        """Run the calls in order, reads side by side. Tells whether every call succeeded."""
        shown = {call.id: describe(call, self._role.tools) for call in calls}
        reply = _Reply(
            calls, shown, calls[-1] if truncated else None, replace(self._context, review=EditReview())
        )
        try:
            for manner, group in groupby(calls, reply.manner):
                await self._run_group(manner, list(group), reply)
        except asyncio.CancelledError:
            began = reply.began - reply.context.withdrawn
            await self._transcript.answer_open_calls({call.id for call in calls} - began)
            raise
        return all(result.outcome == "ok" for result in self._transcript.messages[-len(calls) :])

    async def _run_group(self, manner: str, group: list[ToolCall], reply: _Reply) -> None:
        watchers, context = self._role.watchers, replace(reply.context, id=group[0].id)
        paths = [location.path for call in group for location in reply.shown[call.id].locations]
        reply.touched += paths
        ahead: dict[str, asyncio.Task[ToolResult]] = {}
        if manner == "together" and len(group) > 1:
            async with asyncio.TaskGroup() as tasks:
                ahead = {call.id: tasks.create_task(self._run(call, reply)) for call in group}
        for watcher in watchers if manner == "edit" else ():
            await watcher.before_edits(context, paths)
        changed: list[str] = []
        for call in group:
            result = ahead[call.id].result() if ahead else await self._run(call, reply)
            changed += result.changed
            notes: list[Note] = []
            try:
                if call is group[-1] and manner == "edit" and changed:
                    notes += [await each.after_edits(context, [*dict.fromkeys(changed)]) for each in watchers]
                if call is reply.calls[-1]:
                    notes += [await each.after_calls(context, reply.touched) for each in watchers]
            finally:
                await self._record(call, self._check_repeats(call, result, manner), Note.joined(notes))

    async def _run(self, call: ToolCall, reply: _Reply) -> ToolResult:
        self._emit(reply.shown[call.id])
        result = ToolResult("Cancelled.", "interrupted")
        try:
            answer = await self._invoke(call, reply)
            result = ToolResult(answer) if isinstance(answer, str) else answer
        except RejectedError as error:
            reply.rejected |= error.by_user
            result = ToolResult(str(error), "rejected", (encodable(error.reason),) if error.reason else ())
        except (NightdeskError, OSError) as error:
            result = ToolResult(f"Error: {error}", "failed")
        except Exception as error:
            log.exception("The %s tool failed", call.name)
            result = ToolResult(f"Error: {call.name} failed unexpectedly ({error!r}).", "failed")
        finally:
            outcome = "skipped" if call.id in reply.context.withdrawn else result.outcome
            text = encodable(clip(result.text, _SHOWN_CHARACTERS))
            diff = encodable(clip(result.diff, _SHOWN_DIFF_CHARACTERS))
            self._emit(
                ToolEnd(call_id=call.id, outcome=outcome, result=text, locations=result.locations, diff=diff)
            )
        return result

    async def _invoke(self, call: ToolCall, reply: _Reply) -> ToolResult | str:
        if reply.rejected and call.id not in reply.decided:
            return ToolResult("Not run, since the user rejected an earlier call of this reply.", "skipped")
        tool = self._role.tools.get(call.name)
        if tool is None:
            raise NightdeskError(
                f"{call.name} is not available here. You may use: {', '.join(self._role.tools)}."
            )
        if call is reply.cut_off:
            raise NightdeskError(
                "Not run: your reply hit the output limit in this call. Send it in smaller parts."
            )
        context = replace(reply.context, id=call.id)
        if tool.prepare and not reply.reviewed and context.mode == "ask":
            await self._review_edits(reply, context)
        reply.began.add(call.id)
        return await tool.run(tool.parse(call.arguments), context)

    async def _review_edits(self, reply: _Reply, context: Call) -> None:
        """Ask once about all the edits of the reply that can be worked out now."""
        reply.reviewed = True
        edits = [
            (call, tool) for call in reply.calls if (tool := self._role.tools.get(call.name)) and tool.prepare
        ]
        plans: dict[str, PlannedEdit] = {}
        pending: dict[Path, str] = {}
        # Nobody is asked anything else meanwhile. An edit that needs more asks when its turn comes.
        unasked = replace(context, role=replace(self._role, gate=NobodyToAsk()))
        for call, tool in edits if len(edits) > 1 else ():
            with suppress(NightdeskError, OSError):
                assert tool.prepare
                plan = await tool.prepare(tool.parse(call.arguments), unasked, pending)
                if plan.after != plan.document.text and call is not reply.cut_off:
                    plans[call.id], pending[plan.document.path] = plan, plan.after
        if len(plans) > 1:
            accepted = await context.review.ask(list(plans.values()), context.approve)
            first_of_file = {plan.document.path: id for id, plan in reversed(plans.items())}
            reply.decided = {id for id, plan in plans.items() if plan.document.path in accepted}
            reply.decided |= set(first_of_file.values())

    async def _record(self, call: ToolCall, result: ToolResult, note: Note) -> None:
        await self._transcript.append(
            Message(
                role="tool",
                call_id=call.id,
                text=encodable(result.text),
                appended=note.text,
                facts=dict(note.facts),
                outcome=result.outcome,
                evidence=result.evidence,
                changed=tuple(map(encodable, result.changed)),
                skills=result.skills,
                hinted=result.hinted,
                images=result.images,
            )
        )

    def _check_repeats(self, call: ToolCall, result: ToolResult, manner: str) -> ToolResult:
        if result.outcome == "skipped":
            return result
        if result.changed:
            self._repeats.clear()
        key = hash((call.name, call.arguments, result.text))
        self._repeats[key] += 1
        times = self._repeats[key]
        usual_limit = _STUCK_AT_READS if manner == "together" else _STUCK_AT_OTHERS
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
        if tool:
            arguments = tool.parse(call.arguments)
            shown.locations = tool.locations(arguments)
            shown.kind = tool.kind_of(arguments) if tool.kind_of else tool.kind
    return shown
