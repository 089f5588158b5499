"""Decides when a transcript is compacted and how small, and checks what the engine gives back."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from ..context.compaction import Compaction, load_engine
from ..context.compaction.default import THRESHOLD
from ..context.compaction.exchanges import exchanges, pairing_fault
from ..context.compaction.gauge import Gauge, calibrate, next_request_tokens
from ..core.errors import NightdeskError
from ..core.events import Compacted, Failure, Notice, Sink
from ..core.messages import Message
from ..core.ports import Model, Writer
from ..core.tokens import estimate_messages
from ..core.transcript import Transcript
from . import loop
from .tool import Role

log = logging.getLogger(__name__)

_FILL = 0.7
"""The share of the room below the threshold that a new view may take."""
_SMALLEST_BUDGET = 400
_GENTLE_BUDGET = 4_000
_PAUSE_SECONDS = 120


class Compactor:
    def __init__(self, engine_name: str, summariser: Callable[[], Awaitable[Model]]) -> None:
        self._engine, self._summariser = load_engine(engine_name), summariser
        self._paused: dict[str, tuple[int, float]] = {}
        """Sessions whose compaction failed, with the size and the time at which to try again."""

    async def make_room(self, transcript: Transcript, role: Role, emit: Sink, force: bool) -> bool:
        """Compact if it is due, or if the provider refused the request. Tells whether it did."""
        tokens = next_request_tokens(transcript, role.model.window)
        if not force and not self._engine.should_compress(tokens, _economic_window(role.model)):
            return False
        size, moment = self._paused.get(transcript.session_id, (0, 0.0))
        if not force and tokens < size and time.monotonic() < moment:
            return False
        try:
            return await self._compact(transcript, role, emit, "overflow" if force else "due") is not None
        except NightdeskError as error:
            halfway = (tokens + role.model.window) // 2
            self._paused[transcript.session_id] = (halfway, time.monotonic() + _PAUSE_SECONDS)
            emit(Failure(message=str(error)))
            return False

    async def compact(self, transcript: Transcript, role: Role, emit: Sink, focus: str = "") -> Compacted:
        """Compact on request. Raises `NightdeskError`, with nothing dropped, if that fails."""
        await transcript.answer_open_calls()
        if done := await self._compact(transcript, role, emit, "request", focus):
            return done
        emit(Notice(message="The conversation is too short to compact."))
        tokens = next_request_tokens(transcript, role.model.window)
        return Compacted(tokens_before=tokens, tokens_after=tokens)

    async def _compact(
        self, transcript: Transcript, role: Role, emit: Sink, cause: str, focus: str = ""
    ) -> Compacted | None:
        messages = [*transcript.messages]
        gauge = await asyncio.to_thread(calibrate, transcript)
        tokens = next_request_tokens(transcript, role.model.window)
        if not messages or (cause == "due" and _is_futile(gauge, tokens, _economic_window(role.model))):
            return None
        budgets = _budgets(gauge, role.model.window, cause, any(m.context_tokens for m in messages))
        if role.model.compact_at:  # A view near the threshold would soon have to be paid for again.
            budgets = [min(budget, role.model.compact_at // 3) for budget in budgets]
        history = await transcript.history()

        async def writer() -> Writer:
            return loop.writer("summary", await self._summariser(), emit, role.budget, whole=True)

        for budget in budgets:
            view = await self._ask(
                Compaction(transcript.session_id, messages, history, budget, writer, focus)
            )
            if view != messages:
                break
        else:
            return None
        # Reasoning is bound to the messages before it, and the counts are of a history that is gone.
        view = [replace(m, native=None, context_tokens=0) for m in view if _says_something(m)]
        size = await asyncio.to_thread(estimate_messages, view)
        if fault := _fault(view, messages, size >= gauge.messages and gauge.tokens(size) > role.model.window):
            raise _failed(f"The context engine gave a view in which {fault}.")
        if cause == "request" and size >= gauge.messages:
            return None  # The summary is longer than what it would replace.
        share = gauge.tokens(size) / max(1, gauge.tokens(gauge.messages))
        done = Compacted(tokens_before=tokens, tokens_after=min(gauge.tokens(size), round(tokens * share)))
        await transcript.compact(view + transcript.messages[len(messages) :])
        self._paused.pop(transcript.session_id, None)
        emit(done)
        if messages[-1].role == "user" and all(message.text != messages[-1].text for message in view):
            emit(
                Notice(
                    message="Your message was too long for the model's window, so its middle was left out."
                )
            )
        return done

    async def _ask(self, job: Compaction) -> list[Message]:
        try:
            view = await self._engine.compress(job)
        except NightdeskError as error:
            raise _failed(str(error)) from error
        except Exception as error:
            log.exception("The context engine failed")
            raise _failed(f"The context engine raised {error!r}.") from error
        if not isinstance(view, list) or not all(isinstance(message, Message) for message in view):
            raise _failed("The context engine gave something other than a list of messages.")
        return view


def _economic_window(model: Model) -> int:
    """A window of a million tokens is too dear to fill, so an engine is shown the part that pays."""
    return min(model.window, int(model.compact_at / THRESHOLD)) if model.compact_at else model.window


def _budgets(gauge: Gauge, window: int, cause: str, counted: bool) -> list[int]:
    """The sizes to aim at, each tried only if the one before changed nothing."""
    room = gauge.room(window)
    budget = max(_SMALLEST_BUDGET, int(room * _FILL))
    if cause == "overflow":
        # The window or the estimate is wrong, so go by the size that was refused.
        floors = [_GENTLE_BUDGET, _SMALLEST_BUDGET] if counted else [_SMALLEST_BUDGET]
        return [min(budget, max(floor, gauge.messages // 2)) for floor in floors]
    return [budget]


def _is_futile(gauge: Gauge, tokens: int, window: int) -> bool:
    """The prompt takes most of the window and explains the count, while the messages are still few."""
    few = gauge.messages <= max(gauge.room(window), 2 * _SMALLEST_BUDGET)
    return few and gauge.tokens(0) > window / 2 and gauge.tokens(gauge.messages) > tokens * 0.9


def _says_something(message: Message) -> bool:
    """A reply that was all reasoning is empty without it, and providers refuse that."""
    return message.role != "assistant" or bool(message.content or message.calls)


def _fault(view: list[Message], previous: list[Message], overflows: bool) -> str:
    if not view or view[0].role != "user":
        return "the first message is not the user's"
    if view[-1].role == "assistant" and previous[-1].role != "assistant":
        return "nothing is left for the model to answer"
    return "the messages still overflow the window" if overflows else pairing_fault(exchanges(view))


def _failed(cause: str) -> NightdeskError:
    return NightdeskError(f"The conversation could not be compacted, and nothing was dropped. {cause}")
