"""Work in a session: ask, cancel, review, curate and compact."""

from typing import Literal

from ..app import runtime  # noqa: F401 (operations load in a thread, so the event loop need not)
from ..app.app import App
from ..app.healing import heal_stores
from ..app.shapes import Answer, AskParams
from ..core.events import Compacted, Event
from ..core.shape import Shape
from ..review.curator import Curated
from ..review.schedule import Reviewed


class SessionParams(Shape):
    session_id: str | None = None
    """Without it: the latest session, or for a cancel, every running turn."""


class CompactParams(SessionParams):
    focus: str = ""


class Cancelled(Shape):
    turns: int


class AcceptPlanParams(SessionParams):
    approval: Literal["ask", "edits", "auto"] = "ask"


class CurateParams(Shape):
    dry_run: bool = False


async def ask(app: App, params: AskParams) -> Answer:
    return await app.runtime.turns.ask(params)


async def cancel(app: App, params: SessionParams) -> Cancelled:
    return Cancelled(await app.runtime.turns.cancel(params.session_id))


async def review(app: App, params: SessionParams) -> Reviewed:
    await heal_stores(app.library)
    sessions = app.runtime.sessions
    session_id = await sessions.choose(params.session_id)
    model = await app.model(await app.runtime.options.load(session_id))
    async with sessions.hold(session_id) as transcript:
        await sessions.equip(transcript, model)
        await transcript.answer_open_calls()
        if feedback := await app.runtime.feedback.message(session_id):
            await transcript.append(feedback)
    return await app.runtime.reviews.now(transcript)


async def curate(app: App, params: CurateParams) -> Curated:
    await heal_stores(app.library)
    return await app.runtime.reviews.curate(dry_run=params.dry_run)


async def compact(app: App, params: CompactParams) -> Compacted:
    sessions, roles = app.runtime.sessions, app.runtime.roles
    session_id = await sessions.choose(params.session_id)
    settings = await app.runtime.options.load(session_id)
    role = await roles.agent(settings)

    def emit(event: Event) -> None:
        event.session_id = session_id
        app.emit(event)

    async with sessions.hold(session_id) as transcript:
        await sessions.equip(transcript, role.model)
        return await roles.compactor(settings).compact(transcript, role, emit, params.focus)


async def accept_plan(app: App, params: AcceptPlanParams) -> Answer:
    """Leave plan mode, and start the work in the same session."""
    session_id = await app.runtime.sessions.choose(params.session_id)
    return await ask(app, AskParams("Go ahead with the plan.", session_id, approval=params.approval))
