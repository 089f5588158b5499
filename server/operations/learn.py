"""`learn`: lessons from the repository's history and from other agents' sessions."""

from typing import Annotated

from msgspec import Meta, field

from ..app.app import App
from ..app.healing import heal_stores
from ..context.importing import ImportReport
from ..core.budget import spending
from ..core.events import SkillCommitted
from ..core.messages import Usage
from ..core.shape import Shape
from ..core.text import counted
from ..review.onboarding.plan import Findings, survey
from ..review.onboarding.study import Study
from ..workspace.history.kinds import MOST_KINDS
from .consent import require_yes


class LearnParams(Shape):
    history: bool = True
    sessions: bool = True
    kinds: Annotated[int, Meta(ge=1, le=100)] = MOST_KINDS
    """How many of the commonest kinds of change get a skill."""
    max_cost: Annotated[float, Meta(gt=0)] | None = None
    """US dollars; by default, the setting `max_turn_cost`."""
    dry_run: bool = False
    """Only say what was found."""


class PlannedKind(Shape):
    places: list[str]
    commits: int


class PlannedTranscripts(Shape):
    agent: str
    files: int
    bytes: int


class LearnPlan(Shape):
    kinds: list[PlannedKind]
    transcripts: list[PlannedTranscripts]
    sessions: int
    """The most that will be reviewed."""
    max_calls: int
    max_cost: float


class LearnResult(Shape):
    message: str
    """The whole outcome, for people."""
    plan: LearnPlan
    imported: ImportReport = field(default_factory=ImportReport)
    commits: list[SkillCommitted] = []  # noqa: RUF012
    problems: list[str] = []  # noqa: RUF012
    left: int = 0
    """Kinds and sessions that the next run will take up."""
    calls: int = 0
    usage: Usage = field(default_factory=Usage)


async def learn(app: App, params: LearnParams) -> LearnResult:
    found = await survey(app.places, app.log, params.kinds * params.history, sessions=params.sessions)
    plan = _plan(found, params.max_cost or app.settings.max_turn_cost)
    if not plan.max_calls:
        return LearnResult(
            "There is nothing new to learn from this workspace's history or from other agents.", plan
        )
    if params.dry_run:
        return LearnResult(_describe(plan, "the model"), plan)
    study = await app.runtime.onboarding.prepare(found, plan.max_cost)
    detail = _describe(plan, study.role.model.name)
    await require_yes(app, "Learn from these?", detail=detail, otherwise="Nothing was imported or sent.")
    await heal_stores(app.library)
    await study.run()
    if study.imported.messages and (semantic := app.semantic):
        await semantic.imported()
    budget = study.role.budget
    problems = [*dict.fromkeys(study.problems)]
    return LearnResult(
        _outcome(study, problems),
        plan,
        study.imported,
        study.commits,
        problems,
        study.left,
        budget.calls,
        budget.usage,
    )


def _plan(found: Findings, max_cost: float) -> LearnPlan:
    sizes: dict[str, list[int]] = {}
    for transcript in found.transcripts:
        sizes.setdefault(transcript.agent, []).append(transcript.size)
    return LearnPlan(
        [PlannedKind([*kind.places], len(kind.changes)) for kind in found.kinds],
        [PlannedTranscripts(agent, len(each), sum(each)) for agent, each in sizes.items()],
        found.sessions,
        found.most_calls,
        max_cost,
    )


def _describe(plan: LearnPlan, model: str) -> str:
    lines = []
    if plan.kinds:
        lines.append("Kinds of change that recur in the history. Each can become a skill:")
    for kind in plan.kinds:
        others = f" and {counted(len(kind.places) - 1, 'more file')}" if kind.places[1:] else ""
        lines.append(f"{kind.commits:>6,} commits to {kind.places[0]}{others}")
    if plan.transcripts:
        lines.append("Transcripts of other agents in this workspace, to import. They are only read:")
    for each in plan.transcripts:
        lines.append(f"{each.files:>6,} of {each.agent}, {max(each.bytes / 1e6, 0.1):,.1f} MB")
    if plan.sessions:
        lines.append(
            f"Up to {counted(plan.sessions, 'session')} will be reviewed for corrections and hard work."
        )
    lines.append(
        f"Excerpts go to {model}, with secrets masked, in at most {counted(plan.max_calls, 'call')}. "
        f"It stops once it has spent ${plan.max_cost:.2f}."
    )
    return "\n".join(lines)


def _outcome(study: Study, problems: list[str]) -> str:
    imported, budget = study.imported, study.role.budget
    proposed = sum(commit.proposal for commit in study.commits)
    lines = [
        f"Saved {counted(len(study.commits) - proposed, 'lesson')}"
        + (f", and proposed {proposed} (see `nightdesk skills proposals`)" if proposed else "")
        + f". That took {spending(budget.calls, budget.usage)}."
    ]
    if imported.sessions:
        lines.append(
            f"Imported {counted(imported.sessions, 'session')}, {counted(imported.messages, 'message')}."
        )
    if imported.problems:
        first = imported.problems[0]
        lines.append(
            f"Skipped {counted(len(imported.problems), 'line')}, first in {first.file}. {first.message}"
        )
    if study.left:
        problems = [*problems, f"Run `nightdesk learn` again for the {study.left:,} left."]
    return "\n".join(lines + problems)
