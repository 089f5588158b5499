"""A model's window and prices, found without holding up its first request."""

import asyncio

from msgspec.structs import replace

from ..core.messages import Usage
from .choice import Choice
from .endpoint import Endpoint
from .prices import ModelPrice, look_up, may_be_listed
from .probes import ask_window

LOCAL_WINDOW = 32_768
HOSTED_WINDOW = 128_000
_UNTIL_LOOKED_UP = 1_000_000
"""Too high a guess costs one refused request. Too low a one would compact a resumed session for nothing."""
_BRIEFLY = 0.1


class Facts:
    def __init__(self, choice: Choice, endpoint: Endpoint) -> None:
        self._choice, self._endpoint = choice, endpoint
        self._known_window = choice.window
        self._ceiling: int | None = None
        self._listing: ModelPrice | None = None
        self._look_up_pending = may_be_listed(choice)
        self._answered = False
        self._probes: list[asyncio.Task[None]] = []
        if choice.base_url:
            self._probe()

    @property
    def window(self) -> int:
        window = self._known_window or (self._listing and self._listing.window)
        if window:
            return min(window, self._ceiling or window)
        guess = LOCAL_WINDOW if self._choice.local else HOSTED_WINDOW
        return self._ceiling or (_UNTIL_LOOKED_UP if self._look_up_pending else guess)

    def lower_window(self, tokens: int) -> None:
        self._ceiling = min(tokens, self._ceiling or tokens)

    async def wait_briefly(self) -> None:
        """A local server has answered by the time the SDK is loaded, unless that was loaded already."""
        if self._choice.local and self._probes:
            await asyncio.wait(self._probes, timeout=_BRIEFLY)

    def note_answer(self) -> None:
        if not self._answered:
            self._answered = True
            # Ollama knows the window only once a request has loaded the model.
            if self._choice.local or (self._choice.provider == "anthropic" and not self._choice.base_url):
                self._probe()

    async def priced(self, usage: Usage) -> Usage:
        if self._look_up_pending:
            self._listing = await asyncio.to_thread(look_up, self._choice)
            self._look_up_pending = False
        return replace(usage, cost=self._listing.cost(usage)) if self._listing and not usage.cost else usage

    async def close(self) -> None:
        for probe in self._probes:
            probe.cancel()
        await asyncio.gather(*self._probes, return_exceptions=True)

    def _probe(self) -> None:
        async def ask() -> None:
            self._known_window = await ask_window(self._choice, self._endpoint) or self._known_window

        if not self._known_window:
            self._probes.append(asyncio.create_task(ask()))
