"""Follows a review's events, to tell the user what it saved, proposed and could not save."""

from ..core.events import Event, SkillCommitted, Spent, ToolEnd, ToolStart
from ..core.text import counted, one_line
from ..guard.secrets import mask
from .lessons import PROPOSED
from .tools import SKILL_MANAGE


class ReviewReport:
    def __init__(self) -> None:
        self.commits: list[SkillCommitted] = []
        self.cut_short = False
        self._writes: dict[str, str] = {}
        """What each call writes to, by its id."""
        self._is_proposal = False
        """Whether the running call made one."""
        self._proposed: list[str] = []
        self._refused: list[tuple[str, str]] = []
        self._seen_by_the_model = 0
        """How many refusals came before the model's latest reply, which may have corrected them."""

    def follow(self, event: Event) -> None:
        if isinstance(event, SkillCommitted):
            self.commits.append(event)
            self._is_proposal = event.proposal
        elif isinstance(event, Spent):
            self._seen_by_the_model = len(self._refused)
        elif isinstance(event, ToolStart) and event.kind == "learn":
            target, self._is_proposal = event.title.partition(" ")[2], False
            self._writes[event.call_id] = target if event.name == SKILL_MANAGE else f"{target} memory"
        elif isinstance(event, ToolEnd) and event.call_id in self._writes:
            self._ended(self._writes.pop(event.call_id) or "a skill", event)

    def problems(self) -> list[str]:
        """A line for each lesson that is not in force."""
        lines = [*self._proposed, *(f"Refused, {target}: {why}" for target, why in self._refused)]
        if self._proposed:
            lines.append("`nightdesk skills proposals` lists what waits for you.")
        return lines + ["The review ran out of steps, and may have missed a lesson."] * self.cut_short

    def message(self) -> str:
        """The whole outcome, for the user who asked for the review."""
        made = sum(not commit.proposal for commit in self.commits)
        if not (made or self.problems()):
            return "The review found nothing worth keeping."
        return "\n".join([f"The review made {counted(made, 'change')}.", *self.problems()])

    def _ended(self, target: str, end: ToolEnd) -> None:
        said = end.result.partition("\n")[0].removeprefix("Error: ").removeprefix("Nothing was saved: ")
        why = one_line(mask(said.partition(" Quote ")[0]), 300)
        # The latest attempt at a target replaces the one that the model saw refused.
        earlier = [n for n in range(self._seen_by_the_model) if self._refused[n][0] == target]
        if earlier:
            del self._refused[earlier[-1]]
            self._seen_by_the_model -= 1
        if end.outcome != "ok":
            self._refused.append((target, why))
        elif self._is_proposal:
            self._proposed.append(f"Proposed, {target}:{why.removeprefix(PROPOSED)}")
