"""One model: encode the request, stream the reply, and retry in the open."""

import asyncio

from ..core.errors import ContextOverflowError
from ..core.events import Notice, Retry, Sink, Spent
from ..core.messages import Usage
from ..core.ports import Reply, Request
from .anthropic_messages import AnthropicMessages
from .chat_completions import ChatCompletions
from .choice import Choice
from .concessions import IMAGES_LEFT_OUT, concede
from .draft import PartialReply
from .endpoint import Endpoint
from .facts import Facts
from .failures import AttemptError, Kind
from .fit import check_reply, check_request, small_window_notice
from .history import repair
from .openai_responses import OpenAIResponses
from .prices import Bill, estimate_notice
from .retries import Retries
from .wire import Wire

TELL_OF_WAIT_AFTER = 30.0

_WIRES: dict[str, type[Wire]] = {
    "anthropic": AnthropicMessages,
    "openai": OpenAIResponses,
    "openai-compatible": ChatCompletions,
}


class StreamingModel:
    def __init__(self, choice: Choice, endpoint: Endpoint, facts: Facts) -> None:
        self.name = choice.model
        self._choice, self._endpoint, self.facts = choice, endpoint, facts
        self._wire = _WIRES[choice.protocol](choice)
        self._told: set[str] = set()

    @property
    def window(self) -> int:
        return self.facts.window

    @window.setter
    def window(self, tokens: int) -> None:
        self.facts.lower_window(tokens)

    @property
    def compact_at(self) -> int | None:
        return self.facts.compact_at

    async def complete(self, request: Request, emit: Sink) -> Reply:
        messages, used_ids = repair(request.messages)
        request = request._replace(messages=messages)
        self._prepare(request, emit)
        bills: list[Bill] = []
        try:
            draft = await self._attempt_until_whole(request, emit, bills)
            self.facts.note_answer()
            if self.facts.loaded:
                check_reply(request, draft.usage, self.facts.loaded)
            if self._choice.base_url:
                draft.take_written_calls(request.tools)
            message = draft.message(self._wire.owner, used_ids)
            usage = await self._total(bills)
        except (Exception, asyncio.CancelledError):
            if bills:
                await self._tell_of_unanswered(bills, emit)
            raise
        if usage.estimated_cost and request.tools:
            self._tell_once(estimate_notice(self.name), emit)
        return Reply(message, usage, draft.finish or "done")

    def _prepare(self, request: Request, emit: Sink) -> None:
        if loaded := self.facts.loaded:
            if not loaded.sees_images and self._wire.leave_out("images", request.messages):
                emit(Notice(message=IMAGES_LEFT_OUT.format(model=self.name)))
            check_request(request, loaded)
            if request.tools:
                self._tell_once(small_window_notice(loaded), emit)

    def _tell_once(self, notice: str, emit: Sink) -> None:
        if notice and notice not in self._told:
            self._told.add(notice)
            emit(Notice(message=notice))

    async def _attempt_until_whole(self, request: Request, emit: Sink, bills: list[Bill]) -> PartialReply:
        """However it ends, `bills` has gained each attempt that the provider will charge for."""
        retries = Retries(slow=bool(self.facts.loaded))
        while True:
            if self._wire.has_new_images(request.messages):
                body = await asyncio.to_thread(self._wire.encode, request, self.window)
            else:
                body = self._wire.encode(request, self.window)
            draft = self._wire.draft(emit)
            try:
                await self._read(body, draft, retries, emit)
            except asyncio.CancelledError:
                if draft.heard:
                    bills.append(draft.bill(request, body))
                raise
            except AttemptError as error:
                # A stream may open only to say that the request is refused.
                if draft.usage.tokens or draft.written:
                    bills.append(draft.bill(request, body))
                wait = self._recover(error, request, retries, emit)
                emit(Retry(reason=error.cause(self._choice), attempt=retries.count, wait_seconds=wait))
                await asyncio.sleep(wait)
            else:
                bills.append(draft.bill(request, body))
                return draft

    async def _tell_of_unanswered(self, bills: list[Bill], emit: Sink) -> None:
        usage = sum((bill.usage for bill in bills), Usage())
        try:
            usage = await self._total(bills)
        finally:  # A second cancel may come while the prices load.
            emit(Spent(role="", model=self.name, usage=usage, context_window=self.window, answered=False))

    async def _total(self, bills: list[Bill]) -> Usage:
        first, *others = [await self.facts.priced(bill) for bill in bills]
        return sum(others, first)

    async def _read(self, body: bytes, draft: PartialReply, retries: Retries, emit: Sink) -> None:
        def tell_of_wait() -> None:
            if not draft.started:
                emit(Notice(message=f"Still waiting for {self.name} at {self._choice.server}."))

        reminder = asyncio.get_running_loop().call_later(TELL_OF_WAIT_AFTER, tell_of_wait)
        try:
            await self._endpoint.stream(self._wire.path, body, draft.feed, lambda: retries.patience(draft))
        except AttemptError as error:
            if not (draft.finish and error.kind in (Kind.CUT, Kind.STALLED)):
                raise
        finally:
            reminder.cancel()
        draft.check()

    def _recover(self, error: AttemptError, request: Request, retries: Retries, emit: Sink) -> float:
        """The seconds to wait before the next attempt. Raises if there should be none."""
        retries.count += 1
        if error.kind is Kind.OVERFLOW:
            if error.window:
                self.window = error.window
            raise ContextOverflowError(error.explain(self._choice)) from None
        if error.kind in (Kind.INVALID, Kind.NOT_FOUND):
            notice = concede(self._wire, error, request.messages)
            if notice:
                emit(Notice(message=notice))
            if notice is not None:
                return 0.0
        if (wait := retries.wait_after(error)) is None:
            raise error.final(self._choice) from None
        return wait
