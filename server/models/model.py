"""One model: encode the request, stream the reply, and retry in the open."""

import asyncio
import random
import re
from collections import Counter

from ..core.errors import ContextOverflowError, ModelError
from ..core.events import Notice, Retry, Sink, Spent
from ..core.messages import Usage
from ..core.ports import Reply, Request
from .anthropic_messages import AnthropicMessages
from .chat_completions import ChatCompletions
from .choice import Choice
from .draft import PartialReply
from .endpoint import Endpoint
from .facts import Facts
from .failures import AttemptError, Kind
from .history import repair
from .openai_responses import OpenAIResponses
from .wire import Wire

FIRST_WAIT = 0.5
MAX_TOTAL_WAIT = 60.0
MAX_RETRIES = 5
SILENCE_BEFORE_OUTPUT = 600.0
"""Reading a long prompt, or hidden reasoning, can take minutes."""
SILENCE_IN_OUTPUT = 30.0
SILENCE_AFTER_END = 2.0
TELL_OF_WAIT_AFTER = 30.0

_WIRES: dict[str, type[Wire]] = {
    "anthropic": AnthropicMessages,
    "openai": OpenAIResponses,
    "openai-compatible": ChatCompletions,
}
_ABOUT_REASONING = re.compile(
    r"thinking\W+block|signature|encrypted|different conversation|reasoning[_ ](item|content|details)"
    r"|(type|property) 'reasoning'|item with id",
    re.IGNORECASE,
)


class StreamingModel:
    def __init__(self, choice: Choice, endpoint: Endpoint, facts: Facts) -> None:
        self.name = choice.model
        self._choice, self._endpoint, self._facts = choice, endpoint, facts
        self._wire = _WIRES[choice.provider](choice)
        self._silence_in_output = SILENCE_IN_OUTPUT

    @property
    def window(self) -> int:
        return self._facts.window

    @window.setter
    def window(self, tokens: int) -> None:
        self._facts.lower_window(tokens)

    async def complete(self, request: Request, emit: Sink) -> Reply:
        messages, used_ids = repair(request.messages)
        billed: list[Usage] = []
        try:
            draft = await self._attempt_until_whole(request._replace(messages=messages), emit, billed)
            self._facts.note_answer()
            message = draft.message(self._wire.owner, used_ids)
            return Reply(message, await self._total(billed), draft.finish or "done")
        except (Exception, asyncio.CancelledError):
            if billed:
                await self._tell_of_unanswered(billed, emit)
            raise

    async def _attempt_until_whole(self, request: Request, emit: Sink, billed: list[Usage]) -> PartialReply:
        """However it ends, `billed` has gained each attempt that the provider will charge for."""
        failures: Counter[Kind] = Counter()
        waited = 0.0
        while True:
            body = self._wire.encode(request, self.window)
            draft = self._wire.draft(emit)
            try:
                await self._read(body, draft, emit)
            except asyncio.CancelledError:
                if draft.heard:
                    billed.append(draft.billed(request, body))
                raise
            except AttemptError as error:
                # A stream may open only to say that the request is refused.
                if draft.usage.tokens or draft.written:
                    billed.append(draft.billed(request, body))
                failures[error.kind] += 1
                if error.kind is Kind.STALLED and not draft.started:  # that wait was long enough for all
                    raise ModelError(error.explain(self._choice)) from None
                wait = self._plan_retry(error, request, failures, waited)
                emit(Retry(reason=error.cause(self._choice), attempt=failures.total(), wait_seconds=wait))
                waited += wait
                await asyncio.sleep(wait)
            else:
                billed.append(draft.billed(request, body))
                return draft

    async def _tell_of_unanswered(self, billed: list[Usage], emit: Sink) -> None:
        usage = sum(billed, Usage())
        try:
            usage = await self._total(billed)
        finally:  # A second cancel may come while the prices load.
            emit(Spent(role="", model=self.name, usage=usage, context_window=self.window, answered=False))

    async def _total(self, billed: list[Usage]) -> Usage:
        first, *others = [await self._facts.priced(usage) for usage in billed]
        return sum(others, first)

    async def _read(self, body: bytes, draft: PartialReply, emit: Sink) -> None:
        def patience() -> float:
            if draft.finish:
                return SILENCE_AFTER_END
            return self._silence_in_output if draft.started else SILENCE_BEFORE_OUTPUT

        def tell_of_wait() -> None:
            if not draft.started:
                emit(Notice(message=f"Still waiting for {self.name} at {self._choice.server}."))

        reminder = asyncio.get_running_loop().call_later(TELL_OF_WAIT_AFTER, tell_of_wait)
        try:
            await self._endpoint.stream(self._wire.path, body, draft.feed, patience)
        except AttemptError as error:
            if not (draft.finish and error.kind in (Kind.CUT, Kind.STALLED)):
                raise
        finally:
            reminder.cancel()
        draft.check()

    def _plan_retry(
        self, error: AttemptError, request: Request, failures: Counter[Kind], waited: float
    ) -> float:
        """The seconds to wait before the next attempt. Raises if there should be none."""
        if error.kind is Kind.OVERFLOW:
            if error.window:
                self.window = error.window
            raise ContextOverflowError(error.explain(self._choice)) from None
        if error.kind in (Kind.INVALID, Kind.NOT_FOUND) and self._give_way(error, request):
            return 0.0
        if error.kind is Kind.STALLED:
            # Some servers are silent for as long as a tool call takes to write. They must get through.
            self._silence_in_output = min(self._silence_in_output * 4, SILENCE_BEFORE_OUTPUT)
        backoff = FIRST_WAIT * 2 ** (failures.total() - 1) * random.uniform(0.75, 1)
        wait = error.retry_after or backoff
        spent = failures[error.kind] > error.kind.retries or failures.total() > MAX_RETRIES
        if spent or waited + wait > MAX_TOTAL_WAIT:
            raise ModelError(error.explain(self._choice)) from None
        return round(wait, 3)

    def _give_way(self, error: AttemptError, request: Request) -> bool:
        """Leave out what the server objects to, if the request can do without it."""
        return self._wire.drop_option_named_in(error.body) or bool(
            _ABOUT_REASONING.search(error.detail) and self._wire.drop_reasoning(request.messages)
        )
