"""Subagents: the same loop, with a fresh context and fewer tools."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Annotated

from msgspec import Meta, Struct

from ...core.errors import NightdeskError
from ...core.events import Event, Failure, Notice, Reasoning, Retry, Text, ToolEnd, ToolStart
from ...core.messages import Message, ToolSpec
from ...core.text import clip, one_line
from ...core.transcript import Transcript
from .. import loop
from ..tool import Call, Role, Tool, ToolResult

log = logging.getLogger(__name__)

NewTranscript = Callable[[Sequence[ToolSpec], Call], Awaitable[Transcript]]

_AT_ONCE = 3
_MOST_TASKS = 24
_STEPS = 50
_COMMANDS_SHOWN = 8
_BRIEF = (
    "You are a subagent. Do only the task below; nobody can answer questions. Your last message is all that "
    "the main agent sees, so report there what you found, changed and checked.\n\nTask: "
)


class Subtask(Struct):
    description: Annotated[str, Meta(description="The whole task: the subagent sees nothing else")]
    tools: list[str] | None = None


class Delegation(Struct):
    tasks: list[Subtask]


def delegate_tool(new_transcript: NewTranscript) -> Tool[Delegation]:
    async def delegate(arguments: Delegation, call: Call) -> ToolResult:
        count = len(arguments.tasks)
        if not 1 <= count <= _MOST_TASKS:
            raise NightdeskError(f"Give between 1 and {_MOST_TASKS} tasks, not {count}.")
        slots = asyncio.Semaphore(_AT_ONCE)

        async def run(number: int, task: Subtask) -> ToolResult:
            async with slots:
                label = f"{call.id}/{number}"
                title = one_line(task.description)
                call.emit(
                    ToolStart(call_id=label, name="subagent", title=title, kind="delegate", label="Subagent")
                )
                result = ToolResult("Cancelled.", "failed")
                try:
                    result = await _work(_role(call.role, task), task, label, call, new_transcript)
                except Exception as error:
                    if not isinstance(error, NightdeskError):
                        log.exception("A subagent failed")
                    result = ToolResult(f"Failed: {error}", "failed")
                finally:
                    call.emit(ToolEnd(call_id=label, outcome=result.outcome, result=result.text))
                return result

        async with asyncio.TaskGroup() as group:
            running = [group.create_task(run(n, task)) for n, task in enumerate(arguments.tasks, 1)]
        return _combine([task.result() for task in running], call.output_limit)

    return Tool(
        "delegate_task",
        "Run independent tasks in subagents, each with a fresh context, and get their reports. "
        "For wide searches or separate changes; give no two the same file to edit.",
        Delegation,
        delegate,
        "delegate",
        "Delegate",
    )


def _role(parent: Role, task: Subtask) -> Role:
    """It draws on its parent's budget, and can neither delegate nor write lessons."""
    offered = {name: tool for name, tool in parent.tools.items() if tool.kind not in ("delegate", "learn")}
    tools = {name: tool for name, tool in offered.items() if not task.tools or name in task.tools}
    if not tools:
        raise NightdeskError(f"a subagent may have only these tools: {', '.join(offered)}.")
    return replace(parent, name="subagent", tools=tools, steps=min(_STEPS, parent.steps))


async def _work(
    role: Role, task: Subtask, label: str, call: Call, new_transcript: NewTranscript
) -> ToolResult:
    def emit(event: Event) -> None:
        if not isinstance(event, Text | Reasoning | Retry | Notice | Failure):
            event.subagent = label
            call.emit(event)

    transcript = await new_transcript([tool.spec() for tool in role.tools.values()], call)
    # The task is the model's wording, not the user's, so it must not pass for typed text.
    await transcript.append(Message(role="user", appended=_BRIEF + task.description))
    ending = await loop.run(role, transcript, emit, session_id=call.session_id, turn=call.turn)

    history = await transcript.history()
    evidence = tuple(dict.fromkeys(text for m in history if m.outcome != "rejected" for text in m.evidence))
    changed = tuple(dict.fromkeys(path for message in history for path in message.changed))
    lines = [ending.text if ending.stop == "done" else f"Not finished. {ending.text}"]
    if changed:
        lines.append(f"Files changed: {', '.join(changed)}")
    if evidence:
        lines += [
            "Commands that succeeded:",
            *(f"$ {one_line(text, 200)}" for text in evidence[-_COMMANDS_SHOWN:]),
        ]
    return ToolResult("\n".join(lines), "ok" if ending.stop == "done" else "failed", evidence, changed)


def _combine(results: list[ToolResult], limit: int) -> ToolResult:
    return ToolResult(
        "\n\n".join(f"## Task {n}\n{clip(r.text, limit // len(results))}" for n, r in enumerate(results, 1)),
        "ok" if any(result.outcome == "ok" for result in results) else "failed",
        tuple(text for result in results for text in result.evidence),
        tuple(path for result in results for path in result.changed),
    )
