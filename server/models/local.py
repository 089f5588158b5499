"""Ollama, LM Studio and llama.cpp: finding them, and asking what window they really run a model with."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..core.settings import Settings
from .choice import LocalServer, choose
from .endpoint import Endpoint
from .failures import AttemptError
from .probes import entry_of, listed_models, window_in

_ASK_SECONDS = 3
_LOAD_SECONDS = 600


@dataclass(frozen=True)
class Engine:
    name: str
    page: str
    """Tells the window of the loaded model."""
    field: str
    """What only this engine has on that page, or in the page's list of models."""
    cuts_silently: bool
    how_to_widen: str


OLLAMA = Engine(
    "Ollama",
    "/api/ps",
    "models",
    True,
    "Restart it with OLLAMA_CONTEXT_LENGTH=32768, or raise Context length in its app's settings. "
    "A num_ctx in the model's Modelfile outranks both.",
)
LM_STUDIO = Engine(
    "LM Studio", "/api/v0/models", "state", True, "Load the model again with a Context Length of 32768."
)
LLAMA_CPP = Engine(
    "llama.cpp", "/props", "default_generation_settings", False, "Restart it with --ctx-size 32768."
)


class LoadedModel(NamedTuple):
    engine: Engine
    window: int | None
    sees_images: bool = True


async def find_local_servers(settings: Settings) -> list[LocalServer]:
    """The model servers that answer on this machine's `local_ports`. Loads no model, and sends no key."""
    found = await asyncio.gather(*(_server_at(port) for port in settings.local_ports if port))
    return [server for server in found if server]


async def loaded_model(name: str, endpoint: Endpoint) -> LoadedModel | None:
    """None if the server is none of the three. Ollama settles the window as it loads, so it is made to."""
    if not (identified := await _identify(endpoint)):
        return None
    engine, page = identified
    if engine is not OLLAMA:
        return LoadedModel(engine, window_in(entry_of(name, page)))
    capabilities = None
    with suppress(AttemptError, AttributeError):
        if not window_in(entry_of(name, page)):
            await endpoint.ask("/api/generate", {"model": name}, _LOAD_SECONDS)  # No prompt: it only loads.
            page = await endpoint.get(engine.page)
        capabilities = (await endpoint.ask("/api/show", {"model": name}, _ASK_SECONDS)).get("capabilities")
    return LoadedModel(engine, window_in(entry_of(name, page)), not capabilities or "vision" in capabilities)


async def _identify(endpoint: Endpoint) -> tuple[Engine, Any] | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_ASK_SECONDS):
            for engine in (OLLAMA, LLAMA_CPP, LM_STUDIO):
                with suppress(AttemptError):
                    page = await endpoint.get(engine.page)
                    if isinstance(page, dict) and any(
                        engine.field in part for part in (page, *listed_models(page).values())
                    ):
                        return engine, page
    return None


async def _server_at(port: int) -> LocalServer | None:
    base_url = f"http://127.0.0.1:{port}/v1"
    endpoint = await asyncio.to_thread(Endpoint, choose(Settings(base_url=base_url)))
    try:
        with suppress(AttemptError):
            if identified := await _identify(endpoint):
                names = [name for name in listed_models(await endpoint.get("models")) if "embed" not in name]
                return LocalServer(identified[0].name, base_url, names)
        return None
    finally:
        await endpoint.close()
