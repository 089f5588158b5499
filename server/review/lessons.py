"""The way from a tool call to a commit, shared by skills and memory."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..agent.tool import Call
from ..core.errors import NightdeskError
from ..core.places import Places
from ..core.text import one_line
from ..guard.secrets import mask, passwords_in
from ..skills.format import SKILL_FILE
from ..skills.layout import MEMORY_FILES, SKILLS, name_of
from ..skills.store import Draft, Provenance, Store
from ..skills.store.history import Origin
from ..skills.store.quotes import withhold_quote
from .checks import bears_on, check_text
from .evidence import Evidence, SessionFacts
from .quotes import find_evidence
from .runs import Ran

PROPOSED = "Proposed, not applied:"
_PROSE = (".md", ".markdown", ".txt", ".rst")
_SOURCES = {
    "typed": "what the user typed",
    "rejection": "the user's reason for a rejection",
    "feedback": "the user's change to an edit",
    "command": "a command that succeeded",
    "repair": "what proved the old text wrong",
    "code": "code that was read",
    "imported": "an imported session",
}


@dataclass
class Lesson:
    name: str
    """The skill, or the memory file."""
    reason: str
    quote: str
    edit: Callable[[Draft], None]
    typed_only: bool = False
    """Only the user's own words can support it."""
    broken: list[Evidence] = field(default_factory=list)
    """What proved wrong the passage that it repairs."""
    agent: str = ""
    """The other agent whose session it comes from."""
    mask: Callable[[str], str] = str
    """Hides the values of the workspace's secrets files."""


async def learn(lesson: Lesson, store: Store, call: Call, places: Places, earlier: Sequence[Ran]) -> str:
    """Check the evidence and the lesson, make the change, and tell both the front end and the model."""
    if not lesson.reason.strip():
        raise NightdeskError("Give a `reason`: what was learned, in a line.")
    name, history = lesson.name, await call.transcript.history()
    evidence = await asyncio.to_thread(
        find_evidence, lesson.quote, history, typed_only=lesson.typed_only, extra=lesson.broken
    )
    facts = await asyncio.to_thread(SessionFacts.of, history, earlier)
    origin: Origin = "review" if call.role.name == "review" else "agent"
    model = call.role.model.name
    provenance = Provenance(
        origin, lesson.reason, call.session_id, evidence.source, model, lesson.quote, lesson.agent
    )

    def change(draft: Draft) -> None:
        lesson.edit(draft)
        _refuse_secrets(draft, lesson, facts)
        check_draft(draft, evidence, facts, places if store.scope == "workspace" else None)
        if evidence.kind != "command":
            withhold_quote(draft)

    if not (done := await asyncio.to_thread(store.change, provenance, change)):
        return f"{name} says that already. Nothing was changed."
    call.emit(done.event(name, origin))
    if done.proposal:
        return f"{PROPOSED} {'; '.join(done.doubts)}.\nThe user will accept or reject it. Do not repeat it."
    return f"Saved {name} as commit {done.commit[:8]}."


def check_draft(draft: Draft, evidence: Evidence, facts: SessionFacts, places: Places | None) -> None:
    """Refuse a draft that `facts` contradict, make a doubtful one a proposal, and note what was checked.

    Call it in a thread, last in the `edit` of `Store.change`. `places` is None for the user's own store.
    """
    if evidence.kind != "commit":  # Commits are named, and not quoted.
        draft.note_checked(f"the quote is from {_SOURCES[evidence.kind]}")
    if evidence.kind == "imported":
        draft.propose_because("it rests on an imported session, which nobody vouches for")
    for path, (old, new) in list(draft.changes.items()):
        if not (path.startswith(f"{SKILLS}/") or path in MEMORY_FILES.values()):
            continue
        name = name_of(path)
        folder, before, after = f"{SKILLS}/{name}", old.text if old else "", new.text if new else ""
        if path.startswith(f"{folder}/scripts/") and after and not path.lower().endswith(_PROSE):
            if one_line(after, len(after)) not in " ".join(facts.text_of("code", "typed").split()):
                draft.propose_because(f"{path.removeprefix(f'{folder}/')} is a script that is new here")
            continue
        own = [file.removeprefix(f"{folder}/") for file in draft.paths(folder)]
        checked = check_text(before, after, evidence, facts, places, own)
        draft.note_checked(*checked.confirmed)
        draft.propose_because(*checked.doubts)
        if after and evidence.kind != "repair" and (skill := _skill_before(draft, folder)):
            # What the user said or the agent ran while following a skill is on its subject.
            context = draft.provenance.quote if name in facts.loaded else ""
            if not bears_on(f"{skill}\n{context}", before, after):
                draft.propose_because(f"what it adds does not seem to bear on {name}")


def _refuse_secrets(draft: Draft, lesson: Lesson, facts: SessionFacts) -> None:
    """The guard knows a secret by its look or the words around it. These are known from elsewhere."""
    added = [lesson.reason]
    for old, new in draft.changes.values():
        added += set(new.text.splitlines() if new else ()) - set(old.text.splitlines() if old else ())
    text = "\n".join(line for line in added if mask(line) == line)
    passwords = passwords_in([facts.said, *(run.command for run in facts.runs)])
    if lesson.mask(text) != text or any(password in text for password in passwords):
        raise NightdeskError(
            "Nothing was saved: it holds a password or a key. Say where that is kept instead."
        )


def _skill_before(draft: Draft, folder: str) -> str:
    path = f"{folder}/{SKILL_FILE}"
    file = draft.changes[path].before if path in draft.changes else draft.file(path)
    return file.text if file else ""
