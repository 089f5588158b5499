from typing import Annotated

from msgspec import Meta

from ..app import App
from ..core.shape import Shape


class FindSkillsParams(Shape):
    query: str
    limit: Annotated[int, Meta(ge=1)] = 5


class FoundSkill(Shape):
    name: str
    description: str
    path: str
    score: float
    why: str
    state: str


async def find(app: App, params: FindSkillsParams) -> list[FoundSkill]:
    return [
        FoundSkill(
            name=match.skill.name,
            description=match.skill.description,
            path=str(match.skill.path),
            score=round(match.score, 3),
            why=match.why,
            state=match.standing.state,
        )
        for match in await app.ranking.find(params.query, params.limit)
    ]
