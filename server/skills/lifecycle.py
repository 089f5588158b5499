"""What a skill's record of use says about it: how far to trust it, and whether it has aged."""

from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from typing import Literal, NamedTuple

from .format import Skill
from .usage import Counts, History

UNUSED_DAYS, ARCHIVE_DAYS = 30, 90
_SUCCESSES_TO_TRUST = 2
_SETBACKS_TO_DEMOTE = 2

State = Literal["active", "helpful", "harmful", "probation", "demoted", "stale", "hidden"]
_WEIGHTS: dict[State, float] = {
    "helpful": 1.2,
    "harmful": 0.3,
    "active": 1,
    "probation": 0.95,
    "stale": 0.8,
    "demoted": 0.5,
    "hidden": 0.5,
}


class Standing(NamedTuple):
    state: State
    counts: Counts
    idle_days: int
    """Days on which the workspace was used since the skill was last loaded, changed or revived."""

    @property
    def weight(self) -> float:
        """The factor on a skill's score, and on its claim to a place in the index."""
        harm: float = 0.9 ** min(3, self.counts.harmed / (1 + self.counts.successes))
        return _WEIGHTS[self.state] * harm

    @property
    def is_withheld(self) -> bool:
        """Whether it is never offered. A search still finds it."""
        return self.state in ("hidden", "harmful")


def standing(skill: Skill, history: History, trial: str = "") -> Standing:
    """Work out a skill's standing. `trial` is the verdict of a trial of its present text, if any."""
    counts = history.counts.get(skill.name, Counts())
    idle = _idle_days(skill, counts, history.days)
    return Standing(_state(skill, counts, idle, trial), counts, idle)


def due_for_archive(skills: Iterable[Skill], history: History) -> list[Skill]:
    """List the long unused skills, longest first. Only this workspace's, as others may use the rest."""
    own = ((standing(skill, history), skill) for skill in skills if skill.scope == "workspace")
    due = [(now.idle_days, skill) for now, skill in own if now.state != "hidden" and not skill.pinned]
    return [skill for idle, skill in sorted(due, key=lambda pair: -pair[0]) if idle >= ARCHIVE_DAYS]


def _state(skill: Skill, counts: Counts, idle: int, trial: str) -> State:
    if skill.pinned:
        return "active"
    if counts.hidden:
        return "hidden"
    if trial == "harms":
        return "harmful"
    setbacks = counts.harmed + counts.failures
    if setbacks >= _SETBACKS_TO_DEMOTE and setbacks > counts.successes:
        return "demoted"
    if idle >= UNUSED_DAYS and skill.scope != "bundled":
        return "stale"
    if trial == "helps":
        return "helpful"
    proven = counts.successes >= _SUCCESSES_TO_TRUST
    return "active" if proven or skill.owner != "agent" else "probation"


def _idle_days(skill: Skill, counts: Counts, days: list[int]) -> int:
    last = counts.last_day
    if days and last < days[-1]:
        with suppress(OSError, ValueError, OverflowError):
            last = max(last, date.fromtimestamp(skill.path.stat().st_mtime).toordinal())
    return len(days) - bisect_right(days, last)
