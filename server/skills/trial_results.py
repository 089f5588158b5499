"""What a trial found about a skill. It lies in the workspace's store, and holds only for the text tried."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from ..core.errors import NightdeskError
from ..core.shape import Shape
from ..core.versions import Versioned, refuse_newer, version_of
from .format import Skill
from .layout import inside, marker, markers_in

if TYPE_CHECKING:
    from .store import Draft

Finding = Literal["helps", "harms", "not enough evidence"]
_KIND, _VERSION = "trial", 1
_MAX_BYTES = 10_000


class TrialMeasure(Shape):
    """Means per run."""

    with_skill: float
    without_skill: float
    interval: tuple[float, float] | None
    """The 95% interval of the first less the second, paired by task."""


class TrialSummary(Shape):
    verdict: Finding
    tasks: int
    pairs: int
    pass_rate: TrialMeasure
    steps: TrialMeasure
    tokens: TrialMeasure
    model: str


class _Record(Versioned):
    content: str
    trial: TrialSummary


def read_results(store: Path, skills: Iterable[Skill]) -> dict[str, TrialSummary]:
    """Read the results, by name, of skills that were tried as they now are. `store` is the workspace's."""
    found, tried = {}, markers_in(store)
    for skill in skills:
        if (path := marker(skill.name, _KIND)) in tried:
            # A store is shared, so a record may be damaged or from a newer version. Then there is no verdict.
            with (
                suppress(OSError, NightdeskError, msgspec.DecodeError),
                inside(store, path).open("rb") as file,
            ):
                record = msgspec.json.decode(file.read(_MAX_BYTES), type=_Record)
                if record.version == _VERSION and record.content == fingerprint(skill):
                    found[skill.name] = record.trial
    return found


def record(draft: "Draft", name: str, content: str, trial: TrialSummary) -> None:
    """Store a result. `content` is the skill's fingerprint from before the trial, as it may be edited."""
    path = marker(name, _KIND)
    with suppress(msgspec.DecodeError):
        refuse_newer(version_of(draft.text(path) or ""), _VERSION, path, "replace it")
    draft.subject = f"trial({name}): {trial.verdict}"
    draft.write(
        path, msgspec.json.format(msgspec.json.encode(_Record(_VERSION, content, trial))).decode() + "\n"
    )


def fingerprint(skill: Skill) -> str:
    """Hash what an agent is given in a trial: the body and support files, whatever their line endings."""
    digest = hashlib.sha256(skill.body.encode())
    for name in sorted(skill.files):
        data = (skill.path.parent / name).read_bytes().replace(b"\r\n", b"\n")
        digest.update(b"\0%s\0%s" % (os.fsencode(name), hashlib.sha256(data).digest()))
    return digest.hexdigest()[:16]
