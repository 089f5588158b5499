"""Commit messages: how they are written, and what is read back from them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...core.text import one_line
from ...guard.secrets import mask
from ..layout import MEMORY_FILES, name_of
from .repository import Repository

Origin = Literal["review", "agent", "curator", "evolve", "hub", "user"]
PROPOSALS, REJECTED = "refs/proposals/", "refs/rejected/"

_TRAILER = re.compile(r"^(Origin|Session|Evidence|Model|Agent|Commits|Checked|Proposed): (.*)$", re.M)
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,64})\b.*$", re.M)
_WHY = "Why: "
_MOST_NOTES = 20


@dataclass(frozen=True)
class Provenance:
    origin: Origin
    reason: str
    session: str = ""
    evidence: int = 0
    """The id of the message that bears the change out."""
    model: str = ""
    quote: str = ""
    """Kept in the private folder, never in the store."""
    agent: str = ""
    """The other agent whose session this was, if it was not ours."""
    commits: tuple[str, ...] = ()
    """The commits of the user's repository that bear the change out."""
    checked: tuple[str, ...] = ()
    """What code verified about the change, a short line each."""
    doubts: tuple[str, ...] = ()
    """Why the user must decide, a short line each. With any, the change is only proposed."""


class Commit(NamedTuple):
    id: str
    date: str
    subject: str
    provenance: Provenance
    reverts: str
    names: list[str]
    """The skills and memory files that it changes."""


def names_in(paths: Iterable[str]) -> list[str]:
    return sorted({name for path in paths if (name := name_of(path))})


def subject_for(names: Sequence[str], reason: str) -> str:
    targets = {file: target for target, file in MEMORY_FILES.items()}
    if len(names) == 1:
        topic = f"memory({targets[names[0]]})" if names[0] in targets else f"skill({names[0]})"
    else:
        topic = f"skill({', '.join(names)})" if 0 < len(names) <= 3 else "store"
    return f"{topic}: {one_line(mask(reason), max(40, 90 - len(topic))).rstrip('.')}"


def message(subject: str, provenance: Provenance, reverts: str = "") -> str:
    """Write a commit message. Each text is one line behind a fixed start, so none passes for a trailer."""
    trailers = [
        ("Origin", provenance.origin),
        ("Session", provenance.session),
        ("Evidence", str(provenance.evidence or "")),
        ("Model", provenance.model),
        ("Agent", provenance.agent),
        ("Commits", " ".join(commit[:12] for commit in provenance.commits[:_MOST_NOTES])),
        *(("Checked", mask(line)) for line in provenance.checked[:_MOST_NOTES]),
        *(("Proposed", mask(line)) for line in provenance.doubts[:_MOST_NOTES]),
    ]
    paragraphs = (
        one_line(subject, 300),
        _WHY + written_reason(provenance),
        reverts and f"This reverts commit {reverts}.",
        "\n".join(f"{key}: {one_line(value, 300)}" for key, value in trailers if value.strip()),
    )
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def written_reason(provenance: Provenance) -> str:
    return one_line(mask(provenance.reason), 2_000)


def commits(repository: Repository, *selection: str) -> list[Commit]:
    """The commits that `git log` selects, newest first."""
    shape = ("--format=%x00%H%x00%aI%x00%s%x00%b%x00", "--name-only", "--no-renames", "--root", "--no-notes")
    fields = repository.run("log", *shape, *selection).decode(errors="replace").split("\0")[1:]
    return [_commit(*fields[start : start + 5]) for start in range(0, len(fields), 5)]


def reverted(repository: Repository, head: str) -> list[str]:
    """The commits that stand reverted, last reverted first. Reverting a revert brings a commit back."""
    log = repository.run("log", "--topo-order", "--grep=^This reverts commit ", "--format=%H%x00%b%x00", head)
    fields = log.decode(errors="replace").split("\0")
    undone: dict[str, None] = {}
    for commit, body in zip(fields[::2], fields[1::2], strict=False):
        if commit.strip() not in undone:
            for target in _REVERTS.findall(body):
                undone[target if len(target) >= 40 else repository.resolve(target)] = None
    known = repository.run("cat-file", "--batch-check", stdin="\n".join(undone).encode()) if undone else b""
    return [line.split()[0] for line in known.decode().splitlines() if " commit " in line]


def _commit(commit: str, date: str, subject: str, body: str, paths: str) -> Commit:
    rows = _TRAILER.findall(body.strip().rpartition("\n\n")[2])
    trailers = dict(rows)
    evidence = trailers.get("Evidence", "")
    provenance = Provenance(
        trailers.get("Origin", "user"),
        " ".join(_REVERTS.sub("", _TRAILER.sub("", body)).split()).removeprefix(_WHY),
        trailers.get("Session", ""),
        int(evidence) if evidence.isdecimal() and len(evidence) < 18 else 0,
        trailers.get("Model", ""),
        agent=trailers.get("Agent", ""),
        commits=tuple(trailers.get("Commits", "").split()),
        checked=tuple(value for key, value in rows if key == "Checked"),
        doubts=tuple(value for key, value in rows if key == "Proposed"),
    )
    reverts = _REVERTS.search(body)
    return Commit(
        commit, date, subject, provenance, reverts[1] if reverts else "", names_in(paths.split("\n"))
    )
