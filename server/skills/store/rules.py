"""What a draft must pass before it becomes a commit."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ...core.errors import NightdeskError
from ...guard.scanner import Report
from ..format import MAX_FILE_BYTES, SKILL_FILE, parse
from ..layout import ARCHIVE, MEMORY_FILES, SKILLS, marker, markers_in, name_of, owner_of
from ..screening import Screen
from .draft import Draft
from .history import names_in
from .repository import StoreChange
from .withheld import newly_flagged
from .worktree import Worktree

_BACKGROUND = ("review", "curator")
_AGENT_AUTHOR = re.compile(rb"<(review|agent|curator|evolve)@nightdesk\.invalid>")
_BLAMED_LINE = re.compile(rb"^author-mail (.*)\n(?:[^\t].*\n)*\t(.*)$", re.M)


def check(draft: Draft, screen: Screen, held: Mapping[str, str]) -> None:
    check_committable(draft.changes, held)
    committed = {change.before.data for change in draft.changes.values() if change.before}
    for path, (before, after) in draft.changes.items():
        if not after or (path.startswith(f"{ARCHIVE}/") and after.data in committed):
            continue
        obey(scan(path, StoreChange(before, after), screen), draft)
        if path.startswith(f"{SKILLS}/") and path.split("/")[2:] == [SKILL_FILE]:
            if len(after.data) > MAX_FILE_BYTES:
                raise NightdeskError(f"{path} would be over 1 MB. Move details to references/.")
            parse(after.text)


def scan(path: str, change: StoreChange, screen: Screen) -> Report:
    """Put a changed file through the guard. Of a memory, only the new entries count."""
    if not change.after:
        return Report.of([])
    if path not in MEMORY_FILES.values():
        return screen.file(path, change.after.data)
    if change.before:
        screen.keep_allowed(path, change.before.data)
    if not screen.file(path, change.after.data).refused:
        return Report.of([])
    new = [
        found
        for entry in newly_flagged(screen, path, change.after, change.before)
        for found in entry.findings
    ]
    return Report.of([*new, *screen.between_entries(path, change.after.data).findings])


def obey(report: Report, draft: Draft) -> None:
    """Refuse what the guard blocks, and leave to the user what it holds of an agent's work."""
    if not report.refused or (report.held and draft.provenance.origin in ("user", "hub")):
        return  # It is stored, and not loaded until the user allows it.
    if not can_be_proposed(report):
        raise NightdeskError(f"Nothing was saved: {report.objection}.")
    draft.propose_because(report.objection)


def can_be_proposed(report: Report) -> bool:
    """A proposal is stored, so it never holds what may be a secret."""
    return report.held and not any(found.refuses and found.category == "secret" for found in report.findings)


def check_committable(paths: Iterable[str], held: Mapping[str, str]) -> None:
    """Refuse to change a file with an edit that stays uncommitted. `held` gives those, and why."""
    for path in paths:
        for other, why in held.items():
            if path == other or (other.endswith("/") and path.startswith(other)):
                raise NightdeskError(
                    f"Nothing was saved, since {other} has an edit that is not committed: {why}"
                )


def needs_consent(draft: Draft, worktree: Worktree) -> bool:
    """Whether background work is about to change what a person wrote, pinned or installed."""
    if draft.provenance.origin not in _BACKGROUND:
        return False
    markers = markers_in(worktree.root)
    for name in set(names_in(draft.changes)) - set(MEMORY_FILES.values()):
        is_protected = owner_of(name, markers) != "agent" or marker(name, "pinned") in markers
        files = (worktree.root / SKILLS / name).rglob("*")
        if is_protected and any(file.name.lower() == SKILL_FILE.lower() for file in files):
            return True
    return any(_drops_a_persons_line(draft, worktree, path) for path in draft.changes)


def credit_new_skills_to_the_user(draft: Draft) -> None:
    """Keep a skill written by hand from inheriting the owner of a deleted one with its name."""
    for path, (before, _) in list(draft.changes.items()):
        if before is None and path == f"{SKILLS}/{(name := name_of(path))}/{SKILL_FILE}":
            owner, archived = marker(name, "agent"), f"{ARCHIVE}/{name}/{SKILL_FILE}"
            if owner not in draft.changes and archived not in draft.changes:
                with suppress(NightdeskError):
                    draft.put(owner, None)


def _drops_a_persons_line(draft: Draft, worktree: Worktree, path: str) -> bool:
    before, after = draft.changes[path]
    if not before or not (path.startswith(f"{SKILLS}/") or path in MEMORY_FILES.values()):
        return False
    kept = {line.strip() for line in after.data.split(b"\n")} if after else set()
    if not (dropped := {line.strip() for line in before.data.split(b"\n")} - kept - {b""}):
        return False
    numbers = [n for n, line in enumerate(before.data.split(b"\n"), 1) if line.strip() in dropped]
    options = ("--line-porcelain", "--no-textconv", "--ignore-revs-file=", f"-L{numbers[0]},{numbers[-1]}")
    blame = worktree.repository.run("blame", *options, draft.head, "--", path, check=False)
    by_agent = {line.strip() for mail, line in _BLAMED_LINE.findall(blame) if _AGENT_AUTHOR.fullmatch(mail)}
    return bool(dropped - by_agent)
