"""A model's window and prices. Only a local server's are waited for before the first request."""

import asyncio

from msgspec.structs import replace

from ..core.messages import Usage
from .choice import Choice
from .endpoint import Endpoint
from .local import LoadedModel, loaded_model
from .prices import Bill, Tariff, is_hosted, look_up
from .probes import ask_window

LOCAL_WINDOW = 32_768
HOSTED_WINDOW = 128_000
_UNTIL_LOOKED_UP = 1_000_000
"""Too high a guess costs one refused request. Too low a one would compact a resumed session for nothing."""


class Facts:
    def __init__(self, choice: Choice, endpoint: Endpoint) -> None:
        self._choice, self._endpoint = choice, endpoint
        self._listed_window: int | None = None
        self._ceiling: int | None = None
        self._tariff: Tariff | None = None
        self._look_up_pending = is_hosted(choice) or bool(choice.price)
        self._asked = self._answered = False
        self.compact_at: int | None = None
        self.loaded: LoadedModel | None = None
        """What Ollama, LM Studio or llama.cpp last said."""
        self._probe = asyncio.create_task(self._ask()) if choice.base_url and not choice.cloud else None

    @property
    def window(self) -> int:
        running = self.loaded and self.loaded.window
        listed = self._listed_window or (self._tariff and self._tariff.window)
        if window := self._choice.window or running or listed:
            return min(window, running or window, self._ceiling or window)
        guess = LOCAL_WINDOW if self._choice.local else HOSTED_WINDOW
        return self._ceiling or (
            _UNTIL_LOOKED_UP if self._look_up_pending and is_hosted(self._choice) else guess
        )

    def lower_window(self, tokens: int) -> None:
        self._ceiling = min(tokens, self._ceiling or tokens)

    async def refresh(self) -> None:
        """Wait for a local server's window. It is asked each time, as the user may have changed it."""
        if self._probe and self._choice.local:
            if self._probe.done() and self._asked and (self.loaded or not self._answered):
                self._probe = asyncio.create_task(self._ask())
            await asyncio.shield(self._probe)
            self._asked = True

    def note_answer(self) -> None:
        # LM Studio knows the window only once a request has loaded the model.
        unloaded = self.loaded and not self.loaded.window
        anthropic = self._choice.provider == "anthropic" and not self._choice.base_url
        if not self._answered and (unloaded or anthropic) and (not self._probe or self._probe.done()):
            self._probe = asyncio.create_task(self._ask())
        self._answered = True

    async def priced(self, bill: Bill) -> Usage:
        if self._look_up_pending:
            self._tariff = await asyncio.to_thread(look_up, self._choice)
            self._look_up_pending, self.compact_at = False, self._tariff.compact_at()
        if not self._tariff or (bill.cost is not None and not self._choice.price):
            return replace(bill.usage, cost=bill.cost or 0.0)
        cost = self._tariff.cost(bill)
        return replace(bill.usage, cost=cost, estimated_cost=cost if self._tariff.estimated else 0.0)

    async def close(self) -> None:
        if self._probe:
            self._probe.cancel()
            await asyncio.gather(self._probe, return_exceptions=True)

    async def _ask(self) -> None:
        loaded = await loaded_model(self._choice.model, self._endpoint) if self._choice.local else None
        if loaded and loaded != self.loaded:
            self.loaded, self._ceiling = loaded, None
        if not (self._choice.window or self._listed_window or (loaded and loaded.window)):
            self._listed_window = await ask_window(self._choice, self._endpoint)
