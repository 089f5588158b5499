"""What the turns of a session changed in the user's files: see it, undo it, redo it, or revert a part."""

from collections.abc import Awaitable, Callable

from ..app import runtime  # noqa: F401 (operations load in a thread, so the event loop need not)
from ..app.app import App
from ..core.shape import Shape
from ..workspace.files.database import best_effort
from ..workspace.files.file_changes import FileChange
from ..workspace.files.undo_report import UndoChoice, Undone, listed
from .consent import agrees


class UndoParams(Shape):
    session_id: str | None = None
    """Without it: the latest session."""
    partial: bool = False
    """If part cannot be restored, restore the rest without asking."""
    skip: bool = False
    """The same, and keep the files in conflict for good, so that the next undo goes further back."""


class ChangesParams(Shape):
    session_id: str | None = None
    message_id: int | None = None
    """The user's message that began the turn. Without it: the latest turn that changed files."""
    whole_session: bool = False


class RevertChangeParams(ChangesParams, kw_only=True):
    path: str
    """Absolute, or relative to the workspace."""
    hunk: str | None = None
    """A hunk's id. Without it: the whole file."""


class RevertedChange(Shape):
    message: str


async def changes(app: App, params: ChangesParams) -> list[FileChange]:
    session_id = await app.runtime.sessions.choose(params.session_id)
    return await app.runtime.files.checkpoints.changes(
        session_id, params.message_id, whole=params.whole_session
    )


async def revert(app: App, params: RevertChangeParams) -> RevertedChange:
    sessions = app.runtime.sessions
    session_id = await sessions.choose(params.session_id)
    async with sessions.hold(session_id):
        message = await app.runtime.files.checkpoints.revert(
            session_id, params.message_id, params.whole_session, params.path, params.hunk
        )
        await _note(app, session_id, message)
    return RevertedChange(message)


async def undo(app: App, params: UndoParams) -> Undone:
    sessions = app.runtime.sessions
    session_id = await sessions.choose(params.session_id)
    async with sessions.hold(session_id):
        return await take_back(app, session_id, choice=UndoChoice(params.partial, params.skip))


async def redo(app: App, params: UndoParams) -> Undone:
    sessions, files = app.runtime.sessions, app.runtime.files
    session_id = await sessions.choose(params.session_id)
    async with sessions.hold(session_id), app.runtime.outcomes.redoing(session_id):
        choice = UndoChoice(params.partial, params.skip)
        return await _with_consent(
            app, session_id, "Redo", choice, lambda c: files.checkpoints.redo(session_id, c)
        )


async def take_back(
    app: App, session_id: str, since: int | None = None, choice: UndoChoice | None = None
) -> Undone:
    """Undo the latest turn, or every turn from the message `since` on. Call while holding the session."""
    undo = app.runtime.files.checkpoints.undo
    return await _with_consent(
        app, session_id, "Undo", choice or UndoChoice(), lambda c: undo(session_id, c, since)
    )


async def _with_consent(
    app: App,
    session_id: str,
    verb: str,
    choice: UndoChoice,
    attempt: Callable[[UndoChoice], Awaitable[Undone]],
) -> Undone:
    result = await attempt(choice)
    if result.restorable:
        title = f"{listed(result.conflicts + result.not_restorable)} cannot be restored. {verb} the rest?"
        if await agrees(app, title, f"That restores or deletes {listed(result.restorable)}."):
            result = await attempt(UndoChoice(partial=True))
    if result.restored:
        await _note(app, session_id, result.message)
    return result


async def _note(app: App, session_id: str, message: str) -> None:
    with best_effort():
        await app.log.add_note(session_id, message)
        await app.runtime.outcomes.mark_harm(session_id)
