"""Asks a server about its models. Each kind of server tells the window in a place of its own."""

from contextlib import suppress
from typing import Any
from urllib.parse import quote

from ..core.text import printable
from .choice import Choice
from .endpoint import Endpoint
from .failures import AttemptError

# vLLM, LM Studio, OpenRouter and Ollama, Groq, Anthropic, llama.cpp.
_WINDOW_FIELDS = (
    "max_model_len",
    "loaded_context_length",
    "context_length",
    "context_window",
    "max_input_tokens",
    "n_ctx",
)


async def ask_window(choice: Choice, endpoint: Endpoint) -> int | None:
    with suppress(AttemptError):
        page = await endpoint.get("models" if choice.base_url else f"models/{quote(choice.model, safe='')}")
        return window_in(entry_of(choice.model, page))
    return None


def entry_of(model: str, page: Any) -> Any:
    """The model's part of a page that lists several, or else the page."""
    models = {name.lower(): entry for name, entry in listed_models(page).items()}
    return models.get(model.lower()) or models.get(f"{model.lower()}:latest") or page


def listed_models(page: Any) -> dict[str, dict[str, Any]]:
    entries = (page.get("data") or page.get("models")) if isinstance(page, dict) else page
    if not isinstance(entries, list):
        return {}
    return {
        printable(str(name)): entry
        for entry in entries
        if isinstance(entry, dict) and (name := entry.get("id") or entry.get("name"))
    }


def window_in(entry: Any) -> int | None:
    if not isinstance(entry, dict):
        return None
    for name in _WINDOW_FIELDS:
        if isinstance(tokens := entry.get(name), int) and tokens >= 256:
            return tokens
    return window_in(entry.get("meta")) or window_in(entry.get("default_generation_settings"))
