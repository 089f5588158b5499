"""Proves that a model can do an agent's work: call a tool, and go on from its result."""

import secrets
from collections.abc import Awaitable, Callable
from typing import Literal

from ..core.messages import Message, ToolSpec
from ..core.ports import Reply, Request

_READ_FILE = ToolSpec(
    "read_file",
    "Read a file.",
    {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
)
_COLOURS = ("crimson", "turquoise", "violet", "amber", "silver")


async def ping(complete: Callable[[Request], Awaitable[Reply]]) -> Literal["no call", "ignored", "used"]:
    """Make two short requests, and tell what became of the tool's result. Raises `ModelError`."""
    system, colour = "Use your tools to answer.", secrets.choice(_COLOURS)
    messages = [Message(role="user", text="Read the file door.txt. What colour is the door?")]
    first = (await complete(Request(system, [_READ_FILE], [*messages], "ping"))).message
    if not first.calls:
        return "no call"
    results = [Message(role="tool", call_id=call.id, text=f"The door is {colour}.") for call in first.calls]
    second = await complete(Request(system, [_READ_FILE], [*messages, first, *results], "ping"))
    return "used" if colour in second.message.text.lower() else "ignored"
