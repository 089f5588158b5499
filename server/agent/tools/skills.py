"""skill_view and skill_manage."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct

from ...core.errors import NightdeskError
from ...core.text import clip
from ...review.lessons import Evidence, Reason, learn
from ...skills import presentation
from ...skills.format import Skill
from ...skills.library import Library
from ..tool import Call, Tool, ToolResult

if TYPE_CHECKING:
    from ...skills.store import Draft, Store


class View(Struct):
    name: str = ""
    file: Annotated[str, Meta(description="A support file")] = ""
    query: str = ""


class Manage(Struct):
    action: Literal["create", "patch", "write_file", "remove_file", "archive"]
    name: Annotated[str, Meta(description="Like run-tests")]
    reason: Reason
    evidence: Evidence
    description: Annotated[str, Meta(description="What it covers and when to use it")] = ""
    content: Annotated[str | None, Meta(description="Markdown body, no front matter; or the file")] = None
    old: str = ""
    new: str | None = None
    file: Annotated[str, Meta(description="Under references/, scripts/ or assets/")] = ""


def skill_tools(library: Library, find: Callable[[str], Awaitable[list[Skill]]]) -> list[Tool[Any]]:
    async def view(arguments: View, call: Call) -> ToolResult | str:
        if arguments.name:
            return await asyncio.to_thread(_load, library, arguments, call.output_limit)
        skills = await (find(arguments.query) if arguments.query else asyncio.to_thread(library.skills))
        listing = "\n".join(f"{skill.name}: {skill.description}" for skill in skills)
        if len(listing) > call.output_limit:
            names = clip(", ".join(skill.name for skill in skills), call.output_limit - 200)
            return f"Too many to describe; narrow them with `query`.\n{names}"
        return listing or ("No skill matches." if arguments.query else "There are no skills yet.")

    async def manage(arguments: Manage, call: Call) -> str:
        store, folder = await asyncio.to_thread(_destination, library, arguments)
        return await learn(
            call,
            store,
            lambda draft: _edit(draft, folder, arguments),
            name=folder,
            reason=arguments.reason,
            evidence=arguments.evidence,
        )

    return [
        Tool("skill_view", "Load a skill by name, or search skills with query.", View, view, concurrent=True),
        Tool(
            "skill_manage",
            "Save a proven way of doing a kind of task, as a git commit. Prefer patching a skill to creating "
            "one. create takes description and content. patch replaces old, which must occur once, with new "
            "(in SKILL.md or file), or sets description.",
            Manage,
            manage,
        ),
    ]


def _load(library: Library, arguments: View, limit: int) -> ToolResult:
    skill = library.require(arguments.name)
    if arguments.file not in ("", skill.path.name):
        return ToolResult(presentation.support_file(skill, arguments.file, limit))
    text = presentation.for_model(skill, limit, library.stale([skill]).get(skill.name, ""))
    return ToolResult(text, skills={skill.name: text})


def _destination(library: Library, arguments: Manage) -> tuple["Store", str]:
    from ...skills.edits import exists_already

    if arguments.action != "create":
        return library.locate(arguments.name)
    if (existing := library.get(arguments.name)) and existing.name.casefold() == arguments.name.casefold():
        library.locate(existing.name)
        raise exists_already(existing.name)
    return library.store, arguments.name


def _edit(draft: "Draft", name: str, arguments: Manage) -> None:
    from ...skills import edits

    match arguments.action:
        case "create":
            edits.create(draft, name, arguments.description, arguments.content or "")
        case "patch" if arguments.content or not (arguments.old or arguments.new or arguments.description):
            raise NightdeskError(
                "patch takes `old` and `new`, or `description`. It never replaces a whole file."
            )
        case "patch" if arguments.old and arguments.new is None:
            raise NightdeskError("Give `new` as well: an empty string deletes `old`.")
        case "patch":
            if arguments.old or arguments.new:
                edits.patch(draft, name, arguments.old, arguments.new or "", arguments.file)
            if arguments.description:
                edits.describe(draft, name, arguments.description)
        case "write_file" if arguments.content is None:
            raise NightdeskError("write_file takes the file's text as `content`.")
        case "write_file":
            edits.write_file(draft, name, arguments.file, arguments.content or "")
        case "remove_file":
            edits.remove_file(draft, name, arguments.file)
        case "archive":
            edits.archive(draft, name)
