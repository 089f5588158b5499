"""One run of the agent on one task."""

import asyncio
import os
import shutil
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ...agent import loop
from ...agent.approval import ALLOWED
from ...agent.compactor import Compactor
from ...agent.dispatch import describe
from ...agent.prompt import system_prompt
from ...agent.rules import Rules
from ...agent.tool import Role, Tool
from ...agent.tools import workspace_tools
from ...core.budget import Budget, BudgetSpentError
from ...core.errors import ContextOverflowError, NightdeskError, RejectedError
from ...core.events import Event, Sink, Spent
from ...core.messages import Message
from ...core.ports import Approval, Decision, LanguageServices, Model, OpenFiles, Reply, Request
from ...core.settings import ApprovalMode
from ...core.text import clip, one_line
from ...core.transcript import Transcript
from ...skills.format import Skill
from ...workspace.caller import Caller, Unattended
from ...workspace.files import Files
from ...workspace.files.documents import Documents
from ..scratch import in_thread
from .bench import Bench, Judgement, Ready
from .folders import copy_files
from .tasks import Task

_ROLE = "trial"


class Attempt(NamedTuple):
    judgement: Judgement
    steps: int
    tokens: int
    story: str
    """The task, the agent's calls and the check's output, for a mutator to learn from."""


class Knowledge(NamedTuple):
    """All that a workspace has learned, as a turn would be given it."""

    learned: str
    """For the system prompt."""
    briefing: Message
    tools: Sequence[Tool[Any]]


Advice = Skill | Callable[[Task, Files, Caller, int], Awaitable[Knowledge]] | None
"""One skill, or what gives the knowledge for a task, a copy's files, the caller and the window."""


@dataclass(frozen=True)
class Agent:
    bench: Bench
    model: Model
    budget: Budget
    emit: Sink
    """Gets what is spent, and nothing else."""
    max_steps: int
    context_engine: str

    async def attempt(self, ready: Ready, advice: Advice) -> Attempt:
        """Raises if the model or the budget gives out, which says nothing about the skill."""
        spent: list[Spent] = []

        def emit(event: Event) -> None:
            if isinstance(event, Spent):
                spent.append(event)
                self.emit(event)

        async with self.bench.workplace(ready) as (copy, commands):
            root = commands.places.root
            files = Files(Documents(commands.places, OpenFiles()), LanguageServices())
            transcript, support = Transcript(_ROLE, "", []), root / f".skill-{os.urandom(3).hex()}"
            if callable(advice):
                learned, request, more = await advice(
                    ready.task, files, Unattended(transcript), self.model.window
                )
            else:
                learned, request, more = "", await in_thread(partial(_request, ready, advice, support)), ()
            tools = {tool.name: tool for tool in (*workspace_tools(files, commands), *more)}
            model = _Watched(self.model)
            compactor = Compactor(self.context_engine, model.summariser)
            budget = Budget(parent=self.budget)
            role = Role(_ROLE, model, tools, _InCopy(copy), self.max_steps, budget, compactor.make_room)
            rules = await in_thread(Rules(commands.places).for_prompt)
            transcript.system = system_prompt(root, "\n\n".join(filter(None, [rules.text, learned])))
            transcript.tools = [tool.spec() for tool in tools.values()]
            await transcript.append(request)
            ending = await loop.run(role, transcript, emit)
            if isinstance(ending.error, BudgetSpentError):
                raise ending.error
            if model.fault:
                raise model.fault
            await commands.close()
            # The check must see the work alone, as it does on the other side.
            await in_thread(partial(shutil.rmtree, support, ignore_errors=True))
            judgement = await self.bench.judge(ready, copy)
        steps = sum(event.role == _ROLE and event.answered for event in spent)
        return Attempt(judgement, steps, budget.usage.tokens, _story(ready, transcript, role, judgement))


class _InCopy(NamedTuple):
    """The gate. Commands are held by the sandbox, but the file tools run in our own process."""

    copy: Path

    def mode(self, session_id: str) -> ApprovalMode:
        return "auto"

    async def check(self, request: Approval) -> Decision:
        if request.kind == "command":
            return ALLOWED
        path = await asyncio.to_thread(Path(request.subject).resolve)
        if not (request.kind in ("read", "edit") and path.is_relative_to(self.copy)):
            raise RejectedError("That is outside the workspace, and nobody is there to allow it.")
        return ALLOWED


class _Watched:
    """Keeps the error that the loop turns into an ending. Running out of room is the agent's own failure."""

    def __init__(self, model: Model) -> None:
        self._model, self.name, self.window = model, model.name, model.window
        self.fault: NightdeskError | None = None

    @property
    def compact_at(self) -> int | None:
        return self._model.compact_at

    async def summariser(self) -> Model:
        return self

    async def complete(self, request: Request, emit: Sink) -> Reply:
        try:
            return await self._model.complete(request, emit)
        except NightdeskError as error:
            is_first = bool(request.tools) and len(request.messages) == 1
            if is_first or not isinstance(error, ContextOverflowError):
                self.fault = error
            raise
        finally:
            self.window = self._model.window


def _request(ready: Ready, skill: Skill | None, support: Path) -> Message:
    """The task, with the skill. Its other files are copied to `support`."""
    if not skill:
        return Message(role="user", text=ready.task.prompt)
    given = f"The skill {skill.name} applies to this task:\n\n{skill.body}"
    if skill.files:
        support.mkdir()
        copy_files(skill.path.parent, support, skill.files)
        given += f"\n\nIts other files are in {support.name}/."
    return Message(role="user", text=ready.task.prompt, appended=given, skills={skill.name: skill.body})


def _story(ready: Ready, transcript: Transcript, role: Role, judgement: Judgement) -> str:
    results = {message.call_id: message for message in transcript.messages}
    calls = [
        f"{call.name} {describe(call, role.tools).title} -> {one_line(results[call.id].text[-300:], 160)}"
        for message in transcript.messages
        for call in message.calls
        if call.id in results
    ]
    steps = clip("\n".join(calls), 1_400) or "(none)"
    task, check = clip(ready.task.prompt, 600), clip(judgement.output, 800)
    return f"Task: {task}\nThe agent's calls:\n{steps}\nThe check's output: {check}"
