"""The one loop: ask the model, run its calls, repeat."""

import asyncio
from dataclasses import dataclass

from ..core.budget import Budget, BudgetSpentError
from ..core.errors import ContextOverflowError, ModelError, NightdeskError
from ..core.events import Event, Failure, Notice, Sink, Spent, Stop
from ..core.messages import Message
from ..core.ports import Model, Reply, Request, Writer
from ..core.transcript import Transcript
from .dispatch import Dispatcher
from .tool import Role

_OVERFLOW_RETRIES = 3


@dataclass(frozen=True)
class Ending:
    stop: Stop
    text: str
    """The last reply, or why there is none."""
    error: NightdeskError | None = None


async def run(
    role: Role, transcript: Transcript, emit: Sink, *, session_id: str = "", turn: int = 0
) -> Ending:
    """Work until the model has no more calls. Cancelling the task leaves the transcript valid."""
    dispatcher = Dispatcher(role, transcript, emit, session_id or transcript.session_id, turn)
    try:
        ending = await _work(role, transcript, emit, dispatcher)
    except asyncio.CancelledError:
        await transcript.answer_open_calls()
        raise
    except BudgetSpentError as error:
        spent, limit = role.budget.usage.cost, role.budget.max_cost
        text = f"Stopped after ${spent:.2f}; the limit is ${limit:.2f}." if spent > limit else str(error)
        ending = Ending("budget", text, error)
    except NightdeskError as error:
        emit(Failure(message=str(error), remedy=error.remedy))
        return Ending("error", str(error), error)
    if ending.stop == "budget":
        emit(Notice(message=ending.text))
    return ending


async def _work(role: Role, transcript: Transcript, emit: Sink, dispatcher: Dispatcher) -> Ending:
    await transcript.answer_open_calls()
    for _ in range(role.steps):
        role.budget.check()
        await transcript.take_inbox()
        reply = await _complete(role, transcript, emit)
        if reply.finish == "refusal":
            raise ModelError(f"The model refused to go on. {reply.message.text}".strip())
        await transcript.append(reply.message)
        if reply.message.calls:
            succeeded = await dispatcher.answer(reply.message.calls, truncated=reply.finish == "length")
            if succeeded and role.last_word and reply.message.text.rstrip(" .*\n").endswith(role.last_word):
                return Ending("done", reply.message.text)
        elif not transcript.inbox:
            if reply.finish == "length":
                emit(Notice(message="The reply was cut off at the model's output limit."))
            return Ending("done", reply.message.text)
        if dispatcher.stuck:
            return Ending("budget", f"Stopped: the same {dispatcher.stuck} call kept giving the same result.")
    return Ending("budget", f"Stopped at the limit of {role.steps} steps.")


async def _complete(role: Role, transcript: Transcript, emit: Sink) -> Reply:
    if role.make_room:
        await role.make_room(transcript, role, emit, False)
    for _ in range(_OVERFLOW_RETRIES):
        try:
            return await complete(role.name, role.model, transcript.request(), emit, role.budget)
        except ContextOverflowError:
            if not (role.make_room and await role.make_room(transcript, role, emit, True)):
                raise
    return await complete(role.name, role.model, transcript.request(), emit, role.budget)


async def complete(role_name: str, model: Model, request: Request, emit: Sink, budget: Budget) -> Reply:
    """Make one model call. Every call passes here, so none goes unmetered."""

    def metered(event: Event) -> None:
        if isinstance(event, Spent):
            event.role = role_name
            budget.record(event.usage)
        emit(event)

    budget.claim()
    reply = await model.complete(request, metered)
    metered(Spent(role=role_name, model=model.name, usage=reply.usage, context_window=model.window))
    return reply


def writer(
    role_name: str, model: Model, emit: Sink, budget: Budget | None = None, *, whole: bool = False
) -> Writer:
    """One-shot text with no tools. Only its cost is reported. With `whole`, a reply that is cut off fails."""

    def quietly(event: Event) -> None:
        if isinstance(event, Spent):
            emit(event)

    async def write(system: str, prompt: str) -> str:
        request = Request(system, (), [Message(role="user", appended=prompt)], role_name)
        reply = await complete(role_name, model, request, quietly, budget or Budget())
        if reply.finish == "refusal":
            raise ModelError(f"The model refused. {reply.message.text}".strip())
        if whole and reply.finish == "length":
            raise ModelError("The model's reply was cut off at its output limit.")
        return reply.message.text

    return Writer(write, model.window)
