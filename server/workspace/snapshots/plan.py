"""Works out how to take changes back in one folder, before anything is touched."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from .entries import ABSENT, Entry, Step, look, parent_of, uncopied
from .merging import alike, as_saved, chains, without_change
from .objects import Objects, object_id

_NEW_FOLDER = Entry("folder", 0o755)


@dataclass
class Plan:
    root: Path
    steps: dict[str, Step] = field(default_factory=dict)
    """From what is there now to what should be. A rename shows as one uncopied entry in two steps."""
    conflicts: set[str] = field(default_factory=set)
    """Changed again since, in a way that cannot be merged."""
    lost: set[str] = field(default_factory=set)
    """There is no copy of the earlier state."""
    left: set[str] = field(default_factory=set)
    """New, but with no copy, so deleting them could not be taken back."""
    moved_in: set[str] = field(default_factory=set)
    """To be deleted, but older than the turn, so a command may have moved them here from outside."""


class Planner:
    """With `store` off it only looks, and what it reads or merges stays in `contents`."""

    def __init__(self, root: Path, objects: Objects, *, store: bool = True) -> None:
        self._root, self._objects, self._store = root, objects, store
        self.contents: dict[str, bytes] = {}
        self._now: dict[str, Entry] = {}

    def plan(self, steps: Iterable[Step], *, interrupted: bool = False) -> Plan:
        """With `interrupted`, the steps are those of a restore that stopped halfway."""
        plan, by_path = Plan(self._root), chains(steps)
        self.survey(by_path)
        for path, chain in by_path.items():
            if interrupted and self.now(path) == ABSENT and not chain[0].before.uncopied:
                self._aim(plan, path, chain[0].before)
            elif not (chain[0].before.uncopied or chain[-1].after.uncopied):
                self._aim(plan, path, self.earlier(self.now(path), chain))
        self._plan_uncopied(plan, by_path)
        present = self._objects.intact(step.after.id for step in plan.steps.values() if step.after.stored)
        for path, step in list(plan.steps.items()):
            if (step.after.uncopied and step.after not in self._now.values()) or (
                step.after.stored and step.after.id not in present
            ):
                plan.lost.add(plan.steps.pop(path).path)
        self._fit_folders(plan)
        return plan

    def survey(self, by_path: dict[str, list[Step]]) -> None:
        """Look at each path, and read in one go the versions that merges will need."""
        spellings = Counter(path.casefold() for path in by_path)
        for path in sorted(by_path):
            folder, _, name = path.rpartition("/")
            # Where names ignore case, a file that was renamed in case alone answers to both names.
            twice = spellings[path.casefold()] > 1 and self.now(path) != ABSENT
            if twice and name not in os.listdir(self._root / folder):
                self._now[path] = ABSENT
            if by_path[path][-1].after.uncopied and self.now(path) != ABSENT:
                mark = uncopied((self._root / path).lstat())
                self._now[path] = mark if mark == by_path[path][-1].after else self._now[path]
        self.load(
            entry
            for path, chain in by_path.items()
            if len(chain) > 1 or self.now(path) != chain[0].after
            for step in chain
            for entry in (step.before, step.after, self.now(path))
        )

    def load(self, entries: Iterable[Entry]) -> None:
        self.contents |= self._objects.read({e.id for e in entries if e.stored} - self.contents.keys())

    def now(self, path: str) -> Entry:
        """What is at a path. Nothing is, if a link or a file has taken the place of a folder above it."""
        if path not in self._now:
            self._now[path] = ABSENT
            if not (folder := parent_of(path)) or self.now(folder).kind in ("folder", "ignored"):
                self._now[path] = look(self._root / path, self._keep)
        return self._now[path]

    def with_buffer(self, path: str, text: str) -> Entry:
        """What would be at a path if an editor saved this text."""
        disk = self.now(path)
        self.load([disk])
        data = as_saved(text, self.contents.get(disk.id, b""))
        self.contents[id_ := self._keep(data)] = data
        return Entry("file", disk.mode or 0o644, id_)

    def earlier(self, state: Entry, chain: list[Step]) -> Entry | None:
        """`state` without the changes of `chain`; None for a conflict."""
        for _, before, after, disk in reversed(chain):
            before = ABSENT if before.kind == "cache" else before
            if state == before or (disk and state[::2] == disk[::2]):
                continue
            now, old, new = (self.contents.get(entry.id) for entry in (state, before, after))
            if state == after:
                state = before
            elif before.kind == after.kind == "folder":
                continue
            elif state.kind == after.kind == "folder" or state.kind == before.kind == "folder":
                state = state if before.kind == "folder" else before
            elif state.kind != "file" or after.kind != "file" or now is None or new is None:
                return None
            elif before.kind == "file" and old is not None:
                if (merged := now if old == new else without_change(now, old, new)) is None:
                    return None
                mode = before.mode if state.mode == after.mode else state.mode
                self.contents[id_ := self._keep(merged)] = merged
                state = Entry("file", mode, id_)
            elif before.kind != "file" and alike(now, new):
                state = before
            else:
                return None
        return state

    def _keep(self, data: bytes) -> str:
        if self._store:
            return self._objects.add(data)
        self.contents[id_ := object_id(data)] = data
        return id_

    def _aim(self, plan: Plan, path: str, target: Entry | None) -> None:
        if target is None:
            plan.conflicts.add(path)
        elif target != self.now(path):
            plan.steps[path] = Step(path, self.now(path), target)

    def _plan_uncopied(self, plan: Plan, by_path: dict[str, list[Step]]) -> None:
        """What has no copy can still be moved back, if it was only moved."""
        ends = {path: (chain[0].before, chain[-1].after) for path, chain in by_path.items()}
        places = {new: path for path, (_, new) in ends.items() if new.uncopied and self.now(path) == new}
        moved = set()
        for path, (old, new) in ends.items():
            if not old.uncopied or (
                self.now(path) != ABSENT and old == uncopied((self._root / path).lstat())
            ):
                continue
            if old in places and self.now(path) == new and not new.uncopied:
                self._aim(plan, path, old)
                moved.add(places[old])
            else:
                plan.lost.add(path)
        for path, (old, new) in ends.items():
            if old.uncopied or not new.uncopied or (old.kind, new.kind) == ("folder", "ignored"):
                continue
            if path in moved or self.now(path) == ABSENT or (old.stored and self.now(path) == new != old):
                self._aim(
                    plan, path, None if new.kind == "ignored" and old.stored and path not in moved else old
                )
            elif old.stored:
                self._aim(plan, path, old if self.now(path) == old else None)
            else:
                plan.left.add(path)

    def _fit_folders(self, plan: Plan) -> None:
        """Make the folders that restored files need, and keep those in which something else remains."""

        def target(path: str) -> Entry:
            return plan.steps[path].after if path in plan.steps else self.now(path)

        for path in sorted(plan.steps, reverse=True):
            if self.now(path).kind == "folder" and target(path).kind != "folder":
                names = set(os.listdir(self._root / path)) - {"__pycache__"}
                if (
                    any(target(f"{path}/{name}") != ABSENT for name in names)
                    and plan.steps.pop(path).after != ABSENT
                ):
                    plan.conflicts.add(path)
        for path in sorted(path for path in plan.steps if target(path) != ABSENT):
            folders = [folder.as_posix() for folder in Path(path).parents[:-1]]
            if any(target(folder).kind in ("file", "link", "large") for folder in folders):
                plan.conflicts.add(plan.steps.pop(path).path)
                continue
            for folder in folders:
                if target(folder) == ABSENT:
                    plan.steps.pop(folder, None)
                    self._aim(
                        plan, folder, _NEW_FOLDER if self.now(folder).kind != "folder" else self.now(folder)
                    )
        # What cannot be moved back must stay where it is, since it is the only copy.
        arriving = {step.after for step in plan.steps.values()}
        for path, old, new, _ in list(plan.steps.values()):
            if old.uncopied and old not in arriving and (old.kind == "ignored" or not new.stored):
                plan.conflicts.add(plan.steps.pop(path).path)
