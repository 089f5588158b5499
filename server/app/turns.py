"""A turn, from the user's message to the reply. A second message to a busy session steers it."""

import asyncio
import logging
from dataclasses import dataclass, field

from ..agent import loop
from ..agent.tool import Role
from ..core.errors import NightdeskError
from ..core.events import (
    Event,
    Failure,
    Retry,
    SkillsOffered,
    Spent,
    Status,
    Steered,
    Text,
    TurnEnd,
    TurnStart,
)
from ..core.messages import Message, Usage
from ..core.transcript import Transcript
from . import App
from .prompting import check_prompt, user_message
from .shapes import Answer, AskParams

log = logging.getLogger(__name__)

_CLEAN_UP_SECONDS = 2


@dataclass(eq=False)
class Turn:
    app: App
    session_id: str
    task: asyncio.Task[Answer] = field(init=False)
    steerable: tuple[Role, Transcript] | None = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once it is known whether the turn can be steered."""
    usage: Usage = field(default_factory=Usage)
    offered: list[str] = field(default_factory=list)
    streamed: list[str] = field(default_factory=list)
    """The text of the reply that is under way."""
    cancelled: bool = False

    def emit(self, event: Event) -> None:
        event.session_id = self.session_id
        match event:
            case Text():
                self.streamed.append(event.text)
            case Spent():
                self.usage += event.usage
                if event.answered:
                    self.streamed.clear()
            case Retry():
                self.streamed.clear()
            case SkillsOffered():
                self.offered += [skill.name for skill in event.skills]
        self.app.emit(event)

    async def answer(self) -> Answer:
        """Cancelling this wait cancels the turn."""
        try:
            await asyncio.wait([self.task])
        except asyncio.CancelledError:
            await self.cancel()
        if self.task.cancelled():  # before its first step; later ones answer for themselves
            return Answer(self.session_id, "", "cancelled", self.usage)
        return self.task.result()

    async def cancel(self) -> None:
        """A second cancel would cut the clean-up short, so it is sent only if the first has no effect."""
        if not self.cancelled:
            self.cancelled = True
            self.task.cancel()
        while not (await asyncio.wait([self.task], timeout=_CLEAN_UP_SECONDS))[0]:
            self.task.cancel()


class Turns:
    def __init__(self, app: App) -> None:
        self._app = app
        self.running: list[Turn] = []
        self.idle = asyncio.Event()
        self.idle.set()

    async def ask(self, params: AskParams) -> Answer:
        check_prompt(params)
        while params.session_id and (busy := self._find(params.session_id)):
            if await self._steer(busy[0], params):
                return await busy[0].answer()
            await asyncio.wait([busy[0].task])
        turn = Turn(self._app, params.session_id or "")
        self.running.append(turn)
        turn.task = self._app.spawn(self._take(turn, params))
        turn.task.add_done_callback(lambda _: self._forget(turn))
        self.idle.clear()
        self.announce()
        return await turn.answer()

    async def cancel(self, session_id: str | None) -> int:
        return len(await asyncio.gather(*(turn.cancel() for turn in self._find(session_id))))

    def announce(self) -> None:
        reviewing = self._app.reviews.active
        self._app.emit(Status(state="working" if self.running else "reviewing" if reviewing else "idle"))

    def _find(self, session_id: str | None) -> list[Turn]:
        return [turn for turn in self.running if not session_id or turn.session_id == session_id]

    def _forget(self, turn: Turn) -> None:
        self.running.remove(turn)
        turn.settled.set()
        if not self.running:
            self.idle.set()
        self.announce()

    async def _steer(self, turn: Turn, params: AskParams) -> bool:
        await turn.settled.wait()
        if turn.cancelled or not turn.steerable:
            return False
        message = await user_message(self._app, params, *turn.steerable, turn.emit, steering=True)
        if turn.cancelled or not turn.steerable:
            return False
        turn.steerable[1].inbox.append(message)
        turn.emit(Steered(prompt=params.prompt))
        return True

    async def _take(self, turn: Turn, params: AskParams) -> Answer:
        try:
            ending = await self._run(turn, params)
        except asyncio.CancelledError:
            ending = loop.Ending("cancelled", "".join(turn.streamed))
        except Exception as error:
            expected = isinstance(error, NightdeskError | OSError)
            if not expected:
                log.exception("The turn failed")
            ending = loop.Ending(
                "error", str(error) if expected else f"Nightdesk failed unexpectedly: {error!r}."
            )
            turn.emit(Failure(message=ending.text))
        turn.emit(TurnEnd(stop=ending.stop))
        return Answer(turn.session_id, ending.text, ending.stop, turn.usage)

    async def _run(self, turn: Turn, params: AskParams) -> loop.Ending:
        app = self._app
        await app.roles.refresh(turn.emit)  # first, so that optional parts load while the SDK does
        model = await app.model()
        turn.session_id = await (
            app.sessions.choose(turn.session_id) if turn.session_id else app.sessions.start(model)
        )
        async with app.sessions.hold(turn.session_id) as transcript:
            turn.emit(TurnStart(prompt=params.prompt, model=model.name))
            await app.sessions.equip(transcript, model)
            role = app.roles.agent(model)
            await transcript.answer_open_calls()
            await app.files.tidy()
            message = await user_message(app, params, role, transcript, turn.emit)
            await transcript.append(message)
            ending = loop.Ending("cancelled", "")
            try:
                turn.steerable = role, transcript
                turn.settled.set()
                ending = await loop.run(role, transcript, turn.emit, turn=message.id)
            except asyncio.CancelledError:
                # The user has read it, and the next message may refer to it.
                if (said := "".join(turn.streamed)).strip():
                    await transcript.append(Message(role="assistant", text=said))
                raise
            finally:
                turn.steerable = None
                await transcript.take_inbox()
                await self._record(turn, message, ending)
            if ending.stop != "error":
                app.extras.turn_ended(turn.session_id, params.prompt, ending.text)
                app.reviews.consider(transcript)
            return ending

    async def _record(self, turn: Turn, first: Message, ending: loop.Ending) -> None:
        app, first_id = self._app, first.id
        history = await app.log.history(turn.session_id, after=first_id - 1)
        loaded = [name for message in history for name in message.skills]
        try:
            await app.log.set_state(turn.session_id, stop=ending.stop)
            if first.proof:  # Feedback is handed out once, and this turn may start no review.
                await app.reviews.keep_due(turn.session_id)
            await app.skill_usage.record_turn(turn.session_id, first_id, turn.offered, loaded, ending.stop)
            if loaded and any(message.outcome == "rejected" for message in history):
                await app.lessons.mark_harm(turn.session_id)
        except NightdeskError as error:  # the reply matters more than the counts
            log.warning("The turn's outcome is not recorded: %s", error)
