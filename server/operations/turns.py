"""Work in a session: ask, cancel, undo, review and compact."""

from ..app import App, roles  # noqa: F401 (operations load in a thread, so the event loop need not)
from ..app.prompting import feedback_message
from ..app.shapes import Answer, AskParams
from ..core.events import Compacted, Event
from ..core.shape import Shape
from ..review.schedule import Reviewed
from ..workspace.files import Undone
from ..workspace.files.database import best_effort


class SessionParams(Shape):
    session_id: str | None = None
    """Without it: the latest session, or for a cancel, every running turn."""


class CompactParams(SessionParams):
    focus: str = ""


class Cancelled(Shape):
    turns: int


async def ask(app: App, params: AskParams) -> Answer:
    return await app.turns.ask(params)


async def cancel(app: App, params: SessionParams) -> Cancelled:
    return Cancelled(await app.turns.cancel(params.session_id))


async def undo(app: App, params: SessionParams) -> Undone:
    async with app.sessions.hold(await app.sessions.choose(params.session_id)) as transcript:
        undone = await app.files.undo(transcript.session_id)
        with best_effort():
            await app.lessons.mark_harm(transcript.session_id)
        return undone


async def review(app: App, params: SessionParams) -> Reviewed:
    session_id, model = await app.sessions.choose(params.session_id), await app.model()
    async with app.sessions.hold(session_id) as transcript:
        await app.sessions.equip(transcript, model)
        await transcript.answer_open_calls()
        if feedback := await feedback_message(app, session_id):
            await transcript.append(feedback)
    return await app.reviews.now(transcript.fork())


async def compact(app: App, params: CompactParams) -> Compacted:
    session_id, model = await app.sessions.choose(params.session_id), await app.model()

    def emit(event: Event) -> None:
        event.session_id = session_id
        app.emit(event)

    async with app.sessions.hold(session_id) as transcript:
        await app.sessions.equip(transcript, model)
        return await app.roles.compactor.compact(transcript, model, emit, params.focus)
