"""The curator: retires skills by their record, in code, and has a model merge those that overlap."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Literal

from msgspec import Struct

from ..agent import loop
from ..agent.tool import Call, Role, Tool
from ..core.budget import Budget
from ..core.errors import NightdeskError, RejectedError
from ..core.events import Event, Sink, Spent, ToolEnd
from ..core.git import git
from ..core.messages import Message
from ..core.places import STORE_NAME
from ..core.ports import Approval, Model
from ..core.settings import ApprovalMode
from ..core.shape import Shape
from ..core.transcript import Transcript
from ..skills.format import Skill
from ..skills.layout import SKILLS
from ..skills.library import Library
from ..skills.lifecycle import ARCHIVE_DAYS, due_for_archive
from ..skills.presentation import for_model
from ..skills.store import Draft, Provenance, actions, edits
from ..skills.trial_results import read_results
from ..skills.usage import Counts, History, SkillUsage
from .merging import merge, overlapping

_MOST_RETIRED, _MOST_GROUPS = 10, 3
_HARMS_TO_RETIRE = 3
_STEPS, _COST = 4, 0.5
_SYSTEM = """\
You tidy the skill library of a coding agent. The skills that you are shown share many words. If they cover \
the same class of task, merge them with merge_skills: keep the broadest name, and write one body that holds \
every step, warning and command of each, with nothing said twice. Keep commands, numbers with their units, \
and each sentence that forbids or limits something word for word. Add nothing of your own. If they serve \
different tasks, or contradict each other, change nothing and say so in a line."""


class CuratorChange(Shape):
    action: Literal["archive", "hide", "merge"]
    skills: list[str]
    """For a merge, the one that stays comes first."""
    reason: str
    commit: str = ""
    proposal: bool = False


class Curated(Shape):
    changes: list[CuratorChange]
    dry_run: bool
    problems: list[str]
    """What was left undone, and why."""


class Merge(Struct):
    into: str
    absorbed: list[str]
    description: str
    content: str
    reason: str


class _Closed:
    def mode(self, session_id: str) -> ApprovalMode:
        return "plan"

    async def check(self, request: Approval) -> None:
        raise RejectedError("The curator has nobody to ask.")


class Curator:
    def __init__(
        self,
        library: Library,
        usage: SkillUsage,
        model: Callable[[], Awaitable[Model]],
        emit: Sink,
        dry_run: bool,
    ) -> None:
        """`model` is called only if some skills overlap."""
        self._library, self._usage, self._model, self._emit = library, usage, model, emit
        self._result = Curated([], dry_run, [])

    async def run(self) -> Curated:
        root = self._library.places.store / SKILLS
        skills = [s for s in await asyncio.to_thread(self._library.skills) if s.path.parent.parent == root]
        retiring = await asyncio.to_thread(self._to_retire, skills, await self._usage.history())
        shared = bool(retiring) and await asyncio.to_thread(self._is_shared)
        for name, reason in list(retiring.items())[:_MOST_RETIRED]:
            await self._try(self._retire(name, reason, shared))
        mergeable = [s for s in skills if s.owner == "agent" and not s.pinned and s.name not in retiring]
        for group in (await asyncio.to_thread(overlapping, mergeable))[:_MOST_GROUPS]:
            if not await self._try(self._consider(group)):
                break
        return self._result

    def _to_retire(self, skills: list[Skill], history: History) -> dict[str, str]:
        reasons = {}
        trials = read_results(self._library.places.store, skills)
        for skill in skills:
            counts = history.counts.get(skill.name, Counts())
            if skill.pinned or counts.hidden:
                continue
            if skill.name in trials and trials[skill.name].verdict == "harms":
                reason = "a trial found that it harms"
            elif counts.harmed >= _HARMS_TO_RETIRE and counts.harmed > counts.successes:
                reason = f"{counts.harmed} turns that used it were undone or rejected"
            else:
                continue
            if not actions.was_restored(self._library.store, skill.name):
                reasons[skill.name] = reason
        aged = sorted(due_for_archive(skills, history), key=lambda skill: skill.owner != "agent")
        return reasons | {skill.name: f"not used on the last {ARCHIVE_DAYS} working days" for skill in aged}

    def _is_shared(self) -> bool:
        """One person's record says nothing of a team's use."""
        store, checkout = self._library.store, self._library.places.checkout
        if store.head() and (store.repository.refs("refs/remotes/") or store.repository.run("remote")):
            return True
        return bool(checkout and git(checkout, "ls-files", "--", STORE_NAME, check=False))

    async def _retire(self, name: str, reason: str, shared: bool) -> None:
        if not shared:
            await self._commit(
                CuratorChange("archive", [name], reason), lambda draft: edits.archive(draft, name)
            )
            return
        if not self._result.dry_run:
            await self._usage.hide(name)
        self._result.changes.append(CuratorChange("hide", [name], reason))

    async def _consider(self, group: Sequence[Skill]) -> None:
        waiting = {skill.name: skill for skill in group}

        refusals: list[str] = []

        async def merge_skills(asked: Merge, call: Call) -> str:
            names = list(dict.fromkeys([asked.into, *asked.absorbed]))
            if len(names) < 2 or not waiting.keys() >= set(names):
                raise NightdeskError(f"Name two or more of the skills not yet merged: {', '.join(waiting)}.")
            into, *absorbed = (waiting[name] for name in names)
            await self._commit(
                CuratorChange("merge", names, f"absorb {', '.join(names[1:])}: {asked.reason}"),
                lambda draft: merge(draft, into, absorbed, asked.description, asked.content),
                call.role.model.name,
            )
            for name in names:
                del waiting[name]
            refusals.clear()
            return "Merged. Support files were carried over."

        def emit(event: Event) -> None:
            if isinstance(event, Spent):
                self._emit(event)
            elif isinstance(event, ToolEnd) and event.outcome != "ok":
                refusals.append(event.result.removeprefix("Error: "))

        model = await self._model()
        shown = "\n\n=====\n\n".join(for_model(skill, 2 * len(skill.body) + 100) for skill in group)
        if len(shown) > model.window:  # about a quarter of the window, and the merge is written out again
            self._result.problems.append(
                f"{', '.join(waiting)} overlap, but are too long for the model to merge."
            )
            return
        about = "Rewrite skill `into` with this description and Markdown content, and archive those absorbed."
        tool = Tool("merge_skills", about, Merge, merge_skills, "learn")
        transcript = Transcript("curator", _SYSTEM, [tool.spec()], [Message(role="user", appended=shown)])
        ending = await loop.run(
            Role("curator", model, {tool.name: tool}, _Closed(), _STEPS, Budget(cost=_COST)), transcript, emit
        )
        self._result.problems += refusals[-1:]
        if ending.stop == "error":
            raise NightdeskError(ending.text)

    async def _commit(self, change: CuratorChange, edit: Callable[[Draft], None], model: str = "") -> None:
        provenance = Provenance("curator", change.reason, model=model)
        store, dry_run = self._library.store, self._result.dry_run
        if done := await asyncio.to_thread(store.change, provenance, edit, dry_run=dry_run):
            change.commit, change.proposal = done.commit, done.proposal
            self._result.changes.append(change)
            if not dry_run:
                self._emit(done.event(change.skills[0], "curator"))

    async def _try(self, step: Awaitable[None]) -> bool:
        try:
            await step
        except NightdeskError as error:
            self._result.problems.append(str(error))
            return False
        return True
