"""Going back to before an earlier message: in the files, in the conversation, or in both."""

from collections.abc import Sequence
from typing import Literal

from ..app.app import App
from ..core.errors import NightdeskError
from ..core.messages import Message
from ..core.shape import Shape
from ..core.text import one_line
from ..workspace.files.undo_report import UndoChoice, listed
from .changes import take_back


class RewindParams(Shape):
    session_id: str | None = None
    """Without it: the latest session."""
    message_id: int | None = None
    """A message of the user's that began a turn. Without it: the last one."""
    what: Literal["both", "files", "conversation"] = "both"
    partial: bool = False
    """If part of the files cannot be restored, go on with the rest without asking."""


class Rewound(Shape):
    prompt: str
    """The message's text, to edit and send again."""
    message: str


async def rewind(app: App, params: RewindParams) -> Rewound:
    sessions = app.runtime.sessions
    session_id = await sessions.choose(params.session_id)
    async with sessions.hold(session_id) as transcript:
        target, said = _target(await app.log.history(session_id), params.message_id), []
        if params.what != "conversation":
            undone = await take_back(app, session_id, target.id, UndoChoice(params.partial))
            if not (undone.done or params.partial):
                names = listed(undone.conflicts + undone.not_restorable)
                raise NightdeskError(
                    f"Nothing was changed, because {names} cannot be restored. You can rewind only the "
                    "conversation. To do without them, run `nightdesk rewind --yes`."
                )
            said.append(undone.message)
        if params.what != "files":
            await app.log.rewind(session_id, target.id)
            transcript.messages = (await app.log.open(session_id)).messages
            said.append(f'Went back to before "{one_line(target.text, 60)}".')
            await app.log.add_note(session_id, said[-1])
            await app.log.force_to_disk()
    return Rewound(target.text, " ".join(said))


def _target(history: Sequence[Message], wanted: int | None) -> Message:
    starts = [
        message for message in history if message.role == "user" and not message.steers and message.text
    ]
    if not starts:
        raise NightdeskError("This session has no message of yours to go back to.")
    if found := [message for message in starts if wanted in (None, message.id)]:
        return found[-1]
    ids = ", ".join(str(message.id) for message in starts[-10:])
    raise NightdeskError(
        f"Message {wanted} does not begin a turn of this conversation. The latest that do: {ids}."
    )
