"""What a front end shows around the chat: the settings in force, and what was spent."""

import asyncio
from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict

from ..app.app import App
from ..app.shapes import SessionChoices
from ..context.ledger import RoleUsage
from ..core.errors import ModelError
from ..core.settings import ApprovalMode, Effort, Provider, load_settings
from ..core.shape import Shape
from ..models import choose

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


class StatusParams(Shape):
    session_id: str | None = None
    """Without it, what a new session would get."""


class ConfigureParams(SessionChoices):
    """A model or an effort applies from the next turn, and an approval mode at once."""

    session_id: str | None = None
    """Without it, the change holds for every session until the server ends."""


class UsageParams(Shape):
    days: Annotated[int, Meta(ge=1, le=MOST_DAYS)] = 30
    session_id: str | None = None


async def status(app: App, params: StatusParams) -> WorkspaceStatus:
    settings = await app.runtime.options.load(params.session_id) if params.session_id else app.settings
    result = WorkspaceStatus(str(app.places.root), str(app.places.store), settings.approval, settings.effort)
    try:
        if supplied := await app.frontend.supply_model(settings.model):
            result.model = supplied.name
        else:
            choice = choose(settings)
            result.provider, result.model = choice.provider, choice.model
    except ModelError as error:
        result.problem = str(error)
    return result


async def configure(app: App, params: ConfigureParams) -> WorkspaceStatus:
    options, running = app.runtime.options, [turn.session_id for turn in app.runtime.turns.running]
    if not params.session_id:
        chosen = {name: value for name, value in asdict(params).items() if value}
        app.overrides |= chosen
        options.configured.update(chosen)
        app.settings = await asyncio.to_thread(load_settings, app.overrides)
    for session_id in [params.session_id] if params.session_id else filter(None, running):
        await options.keep(session_id, await options.load(session_id, params))
    return await status(app, StatusParams(params.session_id))


async def usage(app: App, params: UsageParams) -> list[RoleUsage]:
    return await app.ledger.by_role(params.days, params.session_id)
