"""What the reviewer is told of a session besides the conversation."""

from collections.abc import Sequence

from ..core.messages import Message
from ..core.places import Places
from ..core.text import one_line
from ..skills.ranking import Ranking
from .evidence import split_imported

_MOST_FILES, _MOST_SKILLS = 12, 4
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


async def nearest_skills(ranking: Ranking, unreviewed: Sequence[Message]) -> str:
    """Said beforehand, so that the reviewer spends no request on the search."""
    asked = " ".join(message.text[:1_000] for message in unreviewed if message.role == "user")
    found = await ranking.find(asked, _MOST_SKILLS) if asked.strip() else []
    lines = [
        f"- {m.skill.name}: {one_line(m.skill.description, 200)}" for m in found if m.skill.scope != "bundled"
    ]
    head = "The skills have been searched for this work."
    return "\n".join([f"{head} The nearest:", *lines]) if lines else f"{head} None is near."


def subfolder(places: Places) -> str:
    """The workspace's folder within its checkout; empty at the top."""
    folder = places.root.relative_to(places.checkout or places.root)
    return folder.as_posix() if folder.parts else ""
