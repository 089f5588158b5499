"""The memory tool."""

import asyncio
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct

from ..agent.tool import Call, Tool
from ..core.errors import NightdeskError
from ..skills import memory
from ..skills.layout import MEMORY_FILES
from ..skills.library import Library
from .lessons import Reason, learn

if TYPE_CHECKING:
    from ..skills.store import Draft


class Remember(Struct):
    action: Literal["add", "replace", "remove"]
    target: Literal["workspace", "user"]
    reason: Reason
    evidence: Annotated[str, Meta(description="As in skill_manage; for user, only their words")]
    content: Annotated[str, Meta(description="One entry")] = ""
    old: Annotated[str, Meta(description="Words that pick an entry; one entry per line")] = ""


def memory_tool(library: Library) -> Tool[Remember]:
    async def remember(arguments: Remember, call: Call) -> str:
        target, file = arguments.target, MEMORY_FILES[arguments.target]

        def edit(draft: "Draft") -> None:
            text = draft.text(file) or ""
            try:
                draft.write(file, _changed(text, arguments))
            except memory.EntryError as error:
                entries = memory.shown_entries(text, target, library.screen) or "(none)"
                raise NightdeskError(f"{error} The entries now:\n{entries}") from error

        return await learn(
            call,
            await asyncio.to_thread(library.store_for, target),
            edit,
            name=file,
            reason=arguments.reason,
            evidence=arguments.evidence,
            typed_only=target == "user",
        )

    return Tool(
        "memory",
        "Keep a short lasting fact about this workspace or the user for every later session. Procedures go "
        "in skills. When full, add with old drops those entries to make room.",
        Remember,
        remember,
    )


def _changed(text: str, arguments: Remember) -> str:
    if arguments.action == "add":
        return memory.add(text, arguments.target, arguments.content, drop=arguments.old)
    if arguments.action == "replace":
        return memory.replace(text, arguments.target, arguments.old, arguments.content)
    return memory.remove(text, arguments.old or arguments.content)
