"""What the reviewer is told of a session besides the conversation."""

from collections.abc import Sequence

from ..core.messages import Message
from ..core.places import Places
from ..core.text import one_line
from .evidence import split_imported

_MOST_FILES = 12
_IMPORTED = (
    "This conversation was imported, so each write becomes a proposal for the user. As evidence, quote the "
    "user's words or a command from it."
)


def session_notes(history: Sequence[Message], unreviewed: Sequence[Message], places: Places) -> list[str]:
    """Say where the session ran, whether it was imported, and which changed files its briefings missed."""
    notes = [_IMPORTED] if split_imported(history)[0] else []
    if folder := subfolder(places):
        notes.append(
            f"This session ran in `{folder}/`. Other folders of the repository share what you write, so say "
            "in a skill's description which folder it is for."
        )
    briefed = {path for message in history for path in message.briefed}
    missed = list(dict.fromkeys(path for m in unreviewed for path in m.changed if path not in briefed))
    if missed:
        listed = ", ".join(one_line(path, 200) for path in missed[:_MOST_FILES])
        notes.append(
            f"The request did not come with these files, which then had to be changed: {listed}. If the next "
            "task of this kind would change them too, name the symbols in them."
        )
    return notes


def subfolder(places: Places) -> str:
    """The workspace's folder within its checkout; empty at the top."""
    folder = places.root.relative_to(places.checkout or places.root)
    return folder.as_posix() if folder.parts else ""
