"""A turn, from the user's message to the reply. A second message to a busy session steers it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from ..agent import loop
from ..agent.tool import Call
from ..agent.turn import Activity, FinishedTurn, TurnListener
from ..core.budget import Budget
from ..core.errors import NightdeskError
from ..core.events import Event, Failure, Sink, Steered, TurnEnd, TurnStart
from ..core.messages import Message
from ..core.tasks import Tasks
from .options import SessionOptions
from .prompting import Prompting, check_fits, check_prompt
from .roles import Roles
from .sessions import Sessions
from .shapes import Answer, AskParams
from .stream import ReplyStream

log = logging.getLogger(__name__)

_CLEAN_UP_SECONDS = 2


@dataclass(eq=False)
class Turn:
    sink: Sink
    session_id: str
    task: asyncio.Task[Answer] = field(init=False)
    steerable: Call | None = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once it is known whether the turn can be steered."""
    budget: Budget = field(default_factory=Budget)
    stream: ReplyStream = field(default_factory=ReplyStream)
    message_id: int = 0
    cancelled: bool = False

    def emit(self, event: Event) -> None:
        event.session_id = self.session_id
        self.stream.annotate(event)
        self.sink(event)

    async def answer(self) -> Answer:
        """Cancelling this wait cancels the turn."""
        try:
            await asyncio.wait([self.task])
        except asyncio.CancelledError:
            await self.cancel()
        if self.task.cancelled():  # before its first step; later ones answer for themselves
            return Answer(self.session_id, "", "cancelled", self.budget.usage)
        return self.task.result()

    async def cancel(self) -> None:
        """A second cancel would cut the clean-up short, so it is sent only if the first has no effect."""
        if not self.cancelled:
            self.cancelled = True
            self.task.cancel()
        while not (await asyncio.wait([self.task], timeout=_CLEAN_UP_SECONDS))[0]:
            self.task.cancel()


@dataclass
class Turns:
    sessions: Sessions
    options: SessionOptions
    roles: Roles
    prompting: Prompting
    activity: Activity
    preparations: Sequence[Callable[[], Awaitable[None]]]
    listeners: Sequence[TurnListener]
    emit: Sink
    one_shot: bool
    running: list[Turn] = field(default_factory=list)
    tasks: Tasks = field(default_factory=Tasks)

    async def ask(self, params: AskParams) -> Answer:
        check_prompt(params)
        while params.session_id and (busy := self._find(params.session_id)):
            if await self._steer(busy[0], params):
                return await busy[0].answer()
            await asyncio.wait([busy[0].task])
        turn = Turn(self.emit, params.session_id or "")
        self.running.append(turn)
        turn.task = self.tasks.spawn(self._take(turn, params))
        turn.task.add_done_callback(lambda _: self._forget(turn))
        self.activity.count_turns(len(self.running))
        return await turn.answer()

    async def cancel(self, session_id: str | None) -> int:
        return len(await asyncio.gather(*(turn.cancel() for turn in self._find(session_id))))

    def _find(self, session_id: str | None) -> list[Turn]:
        return [turn for turn in self.running if not session_id or turn.session_id == session_id]

    def _forget(self, turn: Turn) -> None:
        self.running.remove(turn)
        turn.settled.set()
        self.activity.count_turns(len(self.running))

    async def _steer(self, turn: Turn, params: AskParams) -> bool:
        await turn.settled.wait()
        if turn.cancelled or not turn.steerable:
            return False
        message = await self.prompting.message(params, turn.steerable, steering=True)
        if turn.cancelled or not turn.steerable:
            return False
        turn.steerable.transcript.inbox.append(message)
        turn.emit(Steered(prompt=params.prompt))
        return True

    async def _take(self, turn: Turn, params: AskParams) -> Answer:
        try:
            ending = await self._run(turn, params)
        except asyncio.CancelledError:
            ending = loop.Ending("cancelled", turn.stream.text)
        except Exception as error:
            expected = isinstance(error, NightdeskError | OSError)
            if not expected:
                log.exception("The turn failed")
            ending = loop.Ending(
                "error", str(error) if expected else f"Nightdesk failed unexpectedly: {error!r}."
            )
            turn.emit(Failure(message=ending.text, remedy=getattr(error, "remedy", None)))
        plan = ending.stop == "done" and self.options.now(turn.session_id).approval == "plan"
        changes = await self.prompting.files.end_turn(turn.session_id, turn.message_id)
        turn.emit(TurnEnd(stop=ending.stop, message_id=turn.message_id, plan=plan, changes=tuple(changes)))
        return Answer(turn.session_id, ending.text, ending.stop, turn.budget.usage)

    async def _run(self, turn: Turn, params: AskParams) -> loop.Ending:
        for prepare in self.preparations:  # first, so that optional parts load while the SDK does
            await prepare()
        await self.roles.refresh(turn.emit)
        settings = await self.options.load(turn.session_id, params)
        role = await self.roles.agent(settings)
        check_fits(params.prompt, role.model.window)
        turn.budget = role.budget
        rules = None
        if not turn.session_id:
            turn.session_id, rules = await self.sessions.start(role.model, settings.approval)
        async with self.sessions.hold(turn.session_id) as transcript:
            transcript.may_pause = not self.one_shot
            await self.options.keep(turn.session_id, settings)
            turn.emit(TurnStart(prompt=params.prompt, model=role.model.name, approval=settings.approval))
            if rules := await self.sessions.equip(transcript, role.model) or rules:
                rules.announce(turn.emit)
            await transcript.answer_open_calls()
            reader = Call("mention", role, transcript, turn.emit, turn.session_id, 0)
            moved_from = await self.sessions.begin_turn(turn.session_id)
            message = await self.prompting.message(params, reader, moved_from=moved_from)
            await transcript.append(message)
            turn.message_id = message.id
            ending = loop.Ending("cancelled", "")
            try:
                turn.steerable = reader
                turn.settled.set()
                ending = await loop.run(role, transcript, turn.emit, turn=message.id)
            except asyncio.CancelledError:
                if turn.stream.text.strip():  # The user has read it, and the next message may refer to it.
                    await transcript.append(Message(role="assistant", text=turn.stream.text))
                raise
            finally:
                turn.steerable = None
                await transcript.take_inbox()
                await self._tell(FinishedTurn(transcript, message, ending, settings))
            return ending

    async def _tell(self, finished: FinishedTurn) -> None:
        for listener in (self.sessions.turn_ended, *self.listeners):
            try:
                await listener(finished)
            except NightdeskError as error:  # the reply matters more than the records
                log.warning("The turn's outcome is not recorded: %s", error)
