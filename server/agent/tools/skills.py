"""The `skill_view` tool."""

import asyncio
from typing import Annotated

from msgspec import Meta, Struct

from ...core.errors import NightdeskError
from ...core.text import clip
from ...skills import presentation
from ...skills.format import Skill
from ...skills.library import Library
from ...skills.ranking import Ranking
from ..tool import Call, Tool, ToolResult


class SkillViewArguments(Struct):
    name: str = ""
    file: Annotated[str, Meta(description="A support file")] = ""
    query: str = ""


def skill_view_tool(library: Library, ranking: Ranking) -> Tool[SkillViewArguments]:
    async def find(query: str) -> list[Skill]:
        return [match.skill for match in await ranking.find(query)]

    async def view(arguments: SkillViewArguments, call: Call) -> ToolResult | str:
        if arguments.name:
            loaded = {name for message in call.transcript.messages for name in message.skills}
            return await asyncio.to_thread(_load, library, arguments, call.output_limit, loaded)
        skills = await (find(arguments.query) if arguments.query else asyncio.to_thread(library.skills))
        skills = [skill for skill in skills if not skill.user_only]
        listing = "\n".join(f"{skill.name}: {skill.description}" for skill in skills)
        if len(listing) > call.output_limit:
            names = clip(", ".join(skill.name for skill in skills), call.output_limit - 200)
            return f"Too many to describe; narrow them with `query`.\n{names}"
        return listing or ("No skill matches." if arguments.query else "There are no skills yet.")

    description = "Load a skill by name, or search skills with query."
    return Tool(
        "skill_view", description, SkillViewArguments, view, "skill", "Load skill", ("query", "name", "file")
    )


def _load(library: Library, arguments: SkillViewArguments, limit: int, loaded: set[str]) -> ToolResult:
    skill = library.require(arguments.name)
    if skill.user_only and skill.name not in loaded:
        raise NightdeskError(f"Only the user can start {skill.name}, by typing /{skill.name}.")
    if arguments.file not in ("", skill.path.name):
        return ToolResult(presentation.support_file(skill, arguments.file, limit))
    text = presentation.for_model(skill, limit, library.stale([skill]).get(skill.name, ""))
    return ToolResult(text, skills={skill.name: text})
