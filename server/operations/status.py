"""What a front end shows around the chat: the settings in force, and what was spent."""

import asyncio
from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict

from ..app import App
from ..app.ledger import RoleUsage
from ..core.errors import ModelError
from ..core.settings import ApprovalMode, Effort, Provider, load_settings
from ..core.shape import Shape
from . import NoParams

MOST_DAYS = 36_500


class WorkspaceStatus(Shape):
    root: str
    store: str
    approval: ApprovalMode
    effort: Effort | None
    provider: Provider | None = None
    model: str = ""
    """Empty if there is none, or if the server is to be asked."""
    problem: str = ""
    """Why no model can be used."""


class ConfigureParams(Shape):
    """Holds until the server ends. Sessions use it from their next turn; the approval mode, at once."""

    model: str | None = None
    effort: Effort | None = None
    approval: ApprovalMode | None = None


class UsageParams(Shape):
    days: Annotated[int, Meta(ge=1, le=MOST_DAYS)] = 30
    session_id: str | None = None


async def status(app: App, params: NoParams) -> WorkspaceStatus:
    from ..models import choose

    result = WorkspaceStatus(
        str(app.places.root), str(app.places.store), app.settings.approval, app.settings.effort
    )
    try:
        choice = choose(app.settings)
    except ModelError as error:
        result.problem = str(error)
    else:
        result.provider, result.model = choice.provider, choice.model
    return result


async def configure(app: App, params: ConfigureParams) -> WorkspaceStatus:
    app.overrides |= {name: value for name, value in asdict(params).items() if value is not None}
    app.settings = await asyncio.to_thread(load_settings, app.overrides)
    return await status(app, NoParams())


async def usage(app: App, params: UsageParams) -> list[RoleUsage]:
    return await app.ledger.by_role(params.days, params.session_id)
