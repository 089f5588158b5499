"""List and remove what the user has allowed for good in this workspace."""

import asyncio

from ..app.app import App
from ..core.errors import NightdeskError
from ..core.shape import Shape
from ..core.text import one_line
from ..workspace.commands.allow_rules import AllowRule, AllowRules
from . import NoParams


class RemoveRuleParams(Shape):
    id: str
    """As `rules.list` gives it. The rule's own words do as well."""


async def list_rules(app: App, params: NoParams) -> list[AllowRule]:
    return await asyncio.to_thread(AllowRules(app.places).all)


async def remove(app: App, params: RemoveRuleParams) -> AllowRule:
    """It holds at once, also in sessions that are running."""
    for rule in await list_rules(app, NoParams()):
        if params.id in (rule.id, rule.rule):
            await asyncio.to_thread(AllowRules(app.places).remove, rule)
            return rule
    raise NightdeskError(f"This workspace has no rule {one_line(params.id)}.")
