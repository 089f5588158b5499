"""Lets a broken reference stand as the evidence for repairing the page that has it, and for nothing else."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from ..agent.tool import Call, Tool, ToolResult
from ..core.messages import Message
from ..skills.format import SKILL_FILE
from ..skills.layout import MEMORY_FILES

Proofs = Callable[[str, list[str] | None], Awaitable[tuple[str, ...]]]
"""What is broken in these texts of the named skill or memory file right now; None stands for all of it."""


def accepting_repairs(tool: Tool[Any], proofs: Proofs) -> Tool[Any]:
    async def run(arguments: Any, call: Call) -> ToolResult | str:
        if (name := _repaired(tool.name, arguments)) and (
            proof := await proofs(name, _replaced(tool.name, arguments))
        ):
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
    is_repair = arguments.action == "archive" or (
        arguments.action == "patch" and arguments.file.lower() in ("", SKILL_FILE.lower())
    )
    return str(arguments.name) if is_repair else ""


def _replaced(tool: str, arguments: Any) -> list[str] | None:
    if tool == "memory":  # Each line picks an entry.
        return [line for line in (arguments.old or arguments.content).splitlines() if line.strip()]
    if arguments.action == "archive":
        return None
    return [text for text in (arguments.old, arguments.description and "description:") if text]
