"""Lets a broken reference stand as the evidence for repairing the page that has it, and for nothing else."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from ..core.messages import Message
from ..skills.layout import MEMORY_FILES
from .tool import Call, Result, Tool


def accepting_repairs(tool: Tool[Any], proofs: Callable[[str], Awaitable[tuple[str, ...]]]) -> Tool[Any]:
    """`proofs` gives what is broken in the named skill or memory file right now."""

    async def run(arguments: Any, call: Call) -> Result | str:
        if (name := _repaired(tool.name, arguments)) and (proof := await proofs(name)):
            vouched = call.transcript.fork()
            vouched.parent = call.transcript.parent or call.transcript
            await vouched.append(Message(role="user", proof=proof))
            call = replace(call, transcript=vouched)
        return await tool.run(arguments, call)

    return replace(tool, run=run) if tool.name in ("skill_manage", "memory") else tool


def _repaired(tool: str, arguments: Any) -> str:
    if tool == "memory":
        is_repair = arguments.target == "workspace" and arguments.action != "add"
        return MEMORY_FILES["workspace"] if is_repair else ""
    return str(arguments.name) if arguments.action in ("patch", "archive") else ""
