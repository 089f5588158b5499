"""The difference that some recorded changes make to each file as it is now."""

import asyncio
import hashlib
from pathlib import Path
from typing import Literal, NamedTuple

from ...core.diffs import Change, changes, unified
from ...core.events import ChangedFile
from ...core.lines import split_lines
from ...core.ports import OpenFiles
from ...core.shape import Shape
from ...core.text import encodable
from ..snapshots.entries import ABSENT, Entry, Step
from ..snapshots.merging import chains
from ..snapshots.objects import Objects
from ..snapshots.plan import Planner
from .bounds import Bounds
from .restoring import text_of

_SHOWN_BYTES = 20_000_000


class Hunk(Shape):
    id: str
    start_line: int
    """From 1, in `after`. For a deletion, the line that follows it."""
    end_line: int
    added: int
    removed: int


class FileChange(ChangedFile, kw_only=True):
    message_id: int = 0
    """The user's message that began the turn; for a whole session, the latest turn that changed files."""
    old_path: str | None = None
    diff: str = ""
    before: str | None = None
    """None if the file was not there, or is binary or huge."""
    after: str | None = None
    hunks: list[Hunk] = []  # noqa: RUF012 (msgspec copies it)


class Difference(NamedTuple):
    step: Step
    old_path: str = ""


async def differences(
    root: Path, steps: list[Step], objects: Objects, open_files: OpenFiles
) -> tuple[Planner, list[Difference]]:
    """Leaves out what others changed. Where they changed the same lines, it gives the change as recorded."""
    planner, by_path = Planner(root, objects, store=False), chains(steps)
    unsaved = {path for path in await open_files.unsaved() if path.is_relative_to(root)}
    buffers = {p: await open_files.buffer(root / p) for p in by_path if root / p in unsaved}

    def compare() -> list[Difference]:
        planner.survey(by_path)
        found = {}
        for path, chain in sorted(by_path.items()):
            now = planner.now(path)
            if buffer := buffers.get(path):
                now, chain = planner.with_buffer(path, buffer.text), [s._replace(disk=None) for s in chain]
                planner.load(entry for step in chain for entry in (step.before, step.after))
            before = planner.earlier(now, chain)
            sides = (chain[0].before, chain[-1].after) if before is None else (before, now)
            old, new = (side if side.stored or side.kind == "large" else ABSENT for side in sides)
            if old != new:
                found[path] = Difference(Step(path, old, new))
        gone = {step.before: path for path, (step, _) in found.items() if step.after == ABSENT}
        for path, (step, _) in list(found.items()):
            if step.before == ABSENT and (source := gone.pop(step.after, None)):
                found[path] = Difference(step._replace(before=found.pop(source).step.before), source)
        planner.load(entry for step, _ in found.values() for entry in (step.before, step.after))
        return [*found.values()]

    return planner, await asyncio.to_thread(compare)


def describe(root: Path, planner: Planner, found: list[Difference], bounds: Bounds) -> list[FileChange]:
    """Past 20 MB of text in all, the remaining files are only named."""
    described, room = [], _SHOWN_BYTES
    for (path, old, new, _), source in found:
        status: Literal["added", "modified", "deleted", "renamed"] = (
            "renamed" if source else "added" if old == ABSENT else "deleted" if new == ABSENT else "modified"
        )
        name = encodable(bounds.name(root / path))
        change = FileChange(path=name, absolute_path=encodable(str(root / path)), status=status)
        change.old_path = encodable(bounds.name(root / source)) if source else None
        room -= sum(len(planner.contents.get(entry.id, b"")) for entry in (old, new))
        if room > 0 and (before := text_of(planner, old)) and (after := text_of(planner, new)):
            change.before = None if old == ABSENT else encodable(before.text)
            change.after = None if new == ABSENT else encodable(after.text)
            change.diff = encodable(unified(before.text, after.text, name))
            lines = max(1, len(split_lines(after.text)))
            for id_, (start, end, first, last) in _hunks(before.text, after.text).items():
                line = min(first + 1, lines)
                change.hunks.append(Hunk(id_, line, max(line, last), last - first, end - start))
            change.added = sum(hunk.added for hunk in change.hunks)
            change.removed = sum(hunk.removed for hunk in change.hunks)
        described.append(change)
    return described


def without_hunk(planner: Planner, step: Step, hunk: str, objects: Objects) -> Entry | None:
    """The file as `step` left it, but for one hunk; None if it has no such hunk."""
    before, after = text_of(planner, step.before), text_of(planner, step.after)
    if not before or not after or not (change := _hunks(before.text, after.text).get(hunk)):
        return None
    if ABSENT in (step.before, step.after):
        return step.before
    lines = split_lines(after.text)
    lines[change.new_start : change.new_end] = split_lines(before.text)[change.start : change.end]
    try:
        return step.after._replace(id=objects.add(after.encoding.encode("".join(lines))))
    except UnicodeEncodeError:
        return None


def _hunks(before: str, after: str) -> dict[str, Change]:
    """An id depends on the hunk's lines, so that one from an outdated list cannot hit another hunk."""
    old, new = split_lines(before), split_lines(after)
    return {
        hashlib.sha256(
            ascii((c.start, old[c.start : c.end], new[c.new_start : c.new_end])).encode()
        ).hexdigest()[:8]: c
        for c in changes(old, new)
    }
