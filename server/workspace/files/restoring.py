"""Takes changes out of the files on disk and the editor's buffers together."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...core.decoding import Decoded, Encoding, decode
from ...core.errors import NightdeskError
from ...core.ports import Buffer, OpenFiles
from ..snapshots.entries import ABSENT, Entry, Step, look
from ..snapshots.merging import chains
from ..snapshots.objects import Objects, object_id
from ..snapshots.plan import Plan, Planner
from ..snapshots.restore import restore


class BufferEdit(NamedTuple):
    buffer: Buffer
    text: str
    step: Step


class Restoration:
    """`prepare` works out everything and touches nothing, and `apply` carries it out."""

    def __init__(self, root: Path, objects: Objects, open_files: OpenFiles) -> None:
        self.root, self._objects, self._open_files = root, objects, open_files
        self.planner, self.plan = Planner(root, objects), Plan(root)
        self.buffers: dict[str, BufferEdit] = {}

    @property
    def steps(self) -> list[Step]:
        """What will change. Where the disk changes too, its step stands for the buffer's."""
        return [*({path: edit.step for path, edit in self.buffers.items()} | self.plan.steps).values()]

    async def prepare(self, steps: list[Step], *, interrupted: bool = False) -> None:
        if not self.root.is_dir():
            raise NightdeskError(f"Nothing was changed: the turn ran in {self.root}, which is not there now.")
        self.plan = await asyncio.to_thread(self.planner.plan, steps, interrupted=interrupted)
        for path, chain in chains(steps).items():
            if path not in self.plan.conflicts | self.plan.lost and (
                buffer := await self._open_files.buffer(self.root / path)
            ):
                await asyncio.to_thread(self._prepare_buffer, path, chain, buffer)

    async def apply(self) -> None:
        """The buffers go first, since an editor may refuse. If anything fails, they are put back."""
        done = []
        try:
            for path, (buffer, text, _) in self.buffers.items():
                if not await self._open_files.edit(
                    self.root / path, buffer.text, text, save=not buffer.unsaved
                ):
                    raise NightdeskError(f"The editor did not take the change of {path}. Try again.")
                done.append(path)
            await asyncio.to_thread(self._apply_on_disk)
        except (NightdeskError, OSError):
            for path in done:
                buffer, text, _ = self.buffers[path]
                await self._open_files.edit(self.root / path, text, buffer.text, save=not buffer.unsaved)
            raise

    def _apply_on_disk(self) -> None:
        steps = {
            path: step
            for path, step in self.plan.steps.items()
            if path not in self.buffers or look(self.root / path, object_id) != step.after
        }
        restore(replace(self.plan, steps=steps), self._objects)

    def _prepare_buffer(self, path: str, chain: list[Step], buffer: Buffer) -> None:
        planner, disk = self.planner, self.planner.now(path)
        if disk.kind not in ("file", "absent") or (disk == ABSENT and chain[-1].after == ABSENT):
            return
        held = planner.with_buffer(path, buffer.text)
        if buffer.unsaved:
            planner.load(entry for step in chain for entry in (step.before, step.after))
            target = planner.earlier(held, [step._replace(disk=None) for step in chain])
        else:
            target = self.plan.steps[path].after if path in self.plan.steps else held
        if target is None:
            self.plan.conflicts.add(path)
            self.plan.steps.pop(path, None)
        elif target.kind == "file":
            planner.load([target])
            if (wanted := text_of(planner, target)) and wanted.text != buffer.text:
                self.buffers[path] = BufferEdit(buffer, wanted.text, Step(path, held, target, disk))


def text_of(planner: Planner, entry: Entry) -> Decoded | None:
    """The text of an entry that the planner has loaded; None if it is binary or has no copy."""
    with suppress(KeyError, NightdeskError):
        return Decoded("", Encoding()) if entry == ABSENT else decode(planner.contents[entry.id])
    return None
