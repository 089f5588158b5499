"""Names a skill in a tool's result, once a session: when its file is touched, or its error comes up."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.text import one_line
from ..skills.format import Skill
from ..skills.lookup import SkillLookup
from ..skills.ranking import Ranking
from ..workspace.index.sources import is_doc, is_test
from .tool import Call, Tool, ToolResult

_MOST_NAMED = 3
_DESCRIPTION_CHARACTERS = 300


class Hints:
    def __init__(self, root: Path, lookup: SkillLookup, ranking: Ranking) -> None:
        self._root, self._lookup, self._ranking = str(root), lookup, ranking
        self._settled: dict[str, set[str]] = {}

    def wrap(self, tool: Tool[Any]) -> Tool[Any]:
        async def run(arguments: Any, call: Call) -> ToolResult | str:
            answer = await tool.run(arguments, call)
            if not any(other.kind == "skill" for other in call.role.tools.values()):
                return answer
            result = ToolResult(answer) if isinstance(answer, str) else answer
            skills, why = [], "is about this file"
            for location in tool.locations(arguments):
                skills += await self._lookup.about_file(self._absolute(location.path), _is_main)
            if tool.kind == "execute" and result.outcome == "failed":
                skills = await self._lookup.about_failure(arguments.command, result.text)
                why = "quotes this error"
            skills = await self._unheard(skills, call)
            notes = [
                f"[The skill {skill.name} {why}; read it with skill_view. "
                f"{one_line(skill.description, _DESCRIPTION_CHARACTERS)}]"
                for skill in skills
            ]
            return replace(
                result, text="\n".join([result.text, *notes]), hinted=tuple(s.name for s in skills)
            )

        return replace(tool, run=run)

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._root, path))

    async def _unheard(self, skills: list[Skill], call: Call) -> list[Skill]:
        settled = self._settled.setdefault(call.transcript.session_id, set())
        if not (skills := [skill for skill in skills if skill.name not in settled]):
            return []
        settled.update(skill.name for skill in skills)  # at once, since reads run side by side
        # The session may have begun in another process.
        heard = {name for each in await call.transcript.history() for name in (*each.skills, *each.hinted)}
        unheard = [skill for skill in skills if skill.name not in heard]
        worthy = await self._ranking.offerable(unheard) if unheard else []
        settled.difference_update(skill.name for skill in worthy[_MOST_NAMED:])
        return worthy[:_MOST_NAMED]


def _is_main(path: str) -> bool:
    return not (is_test(path) or is_doc(path))
