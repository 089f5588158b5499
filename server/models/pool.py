"""Hands out models, and keeps what is costly to make: clients, connections and known windows."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from ..core.errors import ModelError
from ..core.importing import lasting_imports
from ..core.ports import Model
from ..core.settings import Settings
from .choice import SET_UP_MODEL, Choice, choose

if TYPE_CHECKING:
    from .endpoint import Endpoint
    from .facts import Facts
    from .model import StreamingModel


class Models:
    def __init__(self) -> None:
        self._models: dict[Choice, StreamingModel] = {}
        self._endpoints: dict[tuple[object, ...], Endpoint] = {}
        self._facts: dict[Choice, Facts] = {}
        self._making = asyncio.Lock()

    async def get(self, settings: Settings, *, aux: bool = False) -> Model:
        choice = choose(settings, aux=aux)
        if choice not in self._models:
            async with self._making:
                if choice not in self._models:
                    self._models[choice] = await self._make(choice, settings)
        model = self._models[choice]
        await model.facts.refresh()
        return model

    async def close(self) -> None:
        facts, endpoints = self._facts, self._endpoints
        self._models, self._facts, self._endpoints = {}, {}, {}
        for known in facts.values():
            await known.close()
        for endpoint in endpoints.values():
            await endpoint.close()

    async def _make(self, choice: Choice, settings: Settings) -> "StreamingModel":
        address = (choice.provider, choice.base_url, choice.api_key, choice.headers)
        if address not in self._endpoints:
            self._endpoints[address] = await asyncio.to_thread(_open_endpoint, choice)
        endpoint = self._endpoints[address]

        from .facts import Facts
        from .model import StreamingModel

        if not choice.model:
            name = await _only_model(choice, endpoint)
            choice = replace(choice, model=name, price=settings.prices.get(name))
        at_any_effort = replace(choice, effort=None)
        if at_any_effort not in self._facts:
            self._facts[at_any_effort] = Facts(choice, endpoint)
        facts = self._facts[at_any_effort]
        await asyncio.to_thread(endpoint.load_sdk)
        return StreamingModel(choice, endpoint, facts)


async def model_names(settings: Settings) -> list[str]:
    """The models that the server lists, which checks its address and key. Raises `ModelError`."""
    choice = choose(settings)
    endpoint = await asyncio.to_thread(_open_endpoint, choice)

    from .failures import AttemptError, Kind
    from .probes import listed_models

    try:
        if not choice.base_url:
            await asyncio.to_thread(endpoint.load_sdk)
        return [] if choice.cloud else sorted(listed_models(await endpoint.get("models")))
    except AttemptError as error:
        if error.kind is Kind.NOT_FOUND:
            return []
        raise ModelError(error.cause(choice)) from None
    finally:
        await endpoint.close()


@lasting_imports()
def _open_endpoint(choice: Choice) -> "Endpoint":
    from . import model  # noqa: F401 (loaded here so that the event loop does not have to)
    from .endpoint import Endpoint

    return Endpoint(choice)


async def _only_model(choice: Choice, endpoint: "Endpoint") -> str:
    from .failures import AttemptError
    from .probes import listed_models

    try:
        names = sorted(listed_models(await endpoint.get("models")))
    except AttemptError as error:
        raise ModelError(
            f"NIGHTDESK_MODEL is not set, and no list of models came. {error.explain(choice)}",
            remedy=SET_UP_MODEL,
        ) from None
    if len(names) == 1:
        return names[0]
    offer = f"Set NIGHTDESK_MODEL to one of: {', '.join(names[:30])}{', …' if len(names) > 30 else '.'}"
    raise ModelError(
        f"No model is chosen, and {choice.server} lists {len(names)} models. "
        + (offer if names else "Load one there, or give its name."),
        remedy=SET_UP_MODEL,
    )
