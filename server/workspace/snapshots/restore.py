"""Carries out a plan on disk."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core.errors import NightdeskError
from ...core.files import write_atomically
from .entries import ABSENT, Step
from .objects import READ_AT_ONCE, Objects
from .plan import Plan


def restore(plan: Plan, objects: Objects) -> None:
    """Each file is replaced whole. The order lets a file take a folder's place, and the other way round."""
    root, steps = plan.root, sorted(plan.steps.values())
    sources = {step.before: step.path for step in steps if step.before.uncopied}
    for path, old, new, _ in steps:
        if old.kind == "folder" and old.mode & 0o700 != 0o700:
            (root / path).chmod(old.mode | 0o700)
        elif old.stored and not old.kind == new.kind == "file":
            (root / path).unlink(missing_ok=True)
    for path, old, new, _ in steps:
        if new.kind == "folder" and old.kind != "folder":
            (root / path).mkdir(exist_ok=True)
    for path, _, new, _ in steps:
        if new.uncopied:
            (root / sources[new]).rename(root / path)
    for path, old, new, _ in reversed(steps):
        if old.kind == "folder" and new.kind != "folder" and not new.uncopied:
            shutil.rmtree(root / path / "__pycache__", ignore_errors=True)
            (root / path).rmdir()
    for step, data in _with_bytes([step for step in steps if step.after.stored], objects):
        _write(root / step.path, step, data)
    for path, _, new, _ in reversed(steps):
        if new.kind == "folder":
            (root / path).chmod(new.mode)
        objects.unsynced |= {
            (root / path).parent,
            *([] if new == ABSENT or new.kind == "link" else [root / path]),
        }


def _with_bytes(steps: Sequence[Step], objects: Objects) -> Iterator[tuple[Step, bytes]]:
    for start in range(0, len(steps), READ_AT_ONCE):
        batch = steps[start : start + READ_AT_ONCE]
        contents = objects.read(step.after.id for step in batch)
        for step in batch:
            if step.after.id not in contents:
                raise NightdeskError(f"The copy of {step.path} in {objects.folder} cannot be read.")
            yield step, contents[step.after.id]


def _write(path: Path, step: Step, data: bytes) -> None:
    if step.after.kind == "link":
        path.unlink(missing_ok=True)
        path.symlink_to(os.fsdecode(data))
    elif step.before == step.after._replace(mode=step.before.mode):
        path.chmod(step.after.mode)
    else:
        owner = path.stat() if step.before.kind == "file" and path.exists() else None
        write_atomically(path, data, step.after.mode)
        if sys.platform != "win32" and owner and os.geteuid() == 0 and owner.st_uid:
            os.chown(path, owner.st_uid, owner.st_gid)
