"""Names a skill in a tool's result, once a session: when its file is touched, or its error comes up."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from ..core.text import one_line
from ..skills.format import Skill
from .tool import Call, Tool, ToolResult

_FILE_TOOLS = ("read_file", "edit_file", "write_file")
_MOST_NAMED = 3
_DESCRIPTION_CHARACTERS = 300


class Knowledge(Protocol):
    async def about_file(self, file: str) -> list[Skill]: ...

    async def about_failure(self, command: str, output: str) -> list[Skill]: ...

    async def worth_naming(self, skills: list[Skill]) -> list[Skill]: ...


class Hints:
    def __init__(self, root: Path, knowledge: Knowledge) -> None:
        self._root, self._knowledge = str(root), knowledge
        self._settled: dict[str, set[str]] = {}

    def wrap(self, tool: Tool[Any]) -> Tool[Any]:
        if tool.name in _FILE_TOOLS:
            return self._hinting(tool, self._for_file, "is about this file")
        return self._hinting(tool, self._for_failure, "quotes this error") if tool.name == "shell" else tool

    async def _for_file(self, arguments: Any, result: ToolResult) -> list[Skill]:
        return await self._knowledge.about_file(self._absolute(arguments.path))

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._root, path))

    async def _for_failure(self, arguments: Any, result: ToolResult) -> list[Skill]:
        failed = result.outcome == "failed"
        return await self._knowledge.about_failure(arguments.command, result.text) if failed else []

    def _hinting(
        self, tool: Tool[Any], find: Callable[[Any, ToolResult], Awaitable[list[Skill]]], why: str
    ) -> Tool[Any]:
        async def run(arguments: Any, call: Call) -> ToolResult | str:
            answer = await tool.run(arguments, call)
            if "skill_view" not in call.role.tools:
                return answer
            result = ToolResult(answer) if isinstance(answer, str) else answer
            notes = [
                f"{_opening(skill)}{why}; read it with skill_view. "
                f"{one_line(skill.description, _DESCRIPTION_CHARACTERS)}]"
                for skill in await self._unheard(await find(arguments, result), call)
            ]
            return replace(result, text="\n".join([result.text, *notes])) if notes else answer

        return replace(tool, run=run)

    async def _unheard(self, skills: list[Skill], call: Call) -> list[Skill]:
        settled = self._settled.setdefault(call.transcript.session_id, set())
        if not (skills := [skill for skill in skills if skill.name not in settled]):
            return []
        settled.update(skill.name for skill in skills)  # at once, since reads run side by side
        # The session may have begun in another process.
        history = await call.transcript.history()
        loaded = {name for message in history for name in message.skills}
        said = "\n".join(text for m in history for text in (m.text, m.appended) if "[The skill " in text)
        unheard = [skill for skill in skills if skill.name not in loaded and _opening(skill) not in said]
        worthy = await self._knowledge.worth_naming(unheard) if unheard else []
        settled.difference_update(skill.name for skill in worthy[_MOST_NAMED:])
        return worthy[:_MOST_NAMED]


def _opening(skill: Skill) -> str:
    return f"[The skill {skill.name} "
