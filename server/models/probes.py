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
# llama.cpp, Ollama, LM Studio.
_LOCAL_PAGES = ("/props", "/api/ps", "/api/v0/models")


async def ask_window(choice: Choice, endpoint: Endpoint) -> int | None:
    paths = ["models" if choice.base_url else f"models/{quote(choice.model, safe='')}"]
    for path in [*paths, *_LOCAL_PAGES] if choice.local else paths:
        with suppress(AttemptError):
            page = await endpoint.get(path)
            models = listed_models(page)
            entry = models.get(choice.model) or models.get(f"{choice.model}:latest") or page
            if window := _window_in(entry):
                return window
    return None


def listed_models(page: Any) -> dict[str, dict[str, Any]]:
    entries = (page.get("data") or page.get("models")) if isinstance(page, dict) else page
    if not isinstance(entries, list):
        return {}
    return {
        printable(str(name)): entry
        for entry in entries
        if isinstance(entry, dict) and (name := entry.get("id") or entry.get("name"))
    }


def _window_in(entry: Any) -> int | None:
    if not isinstance(entry, dict):
        return None
    for name in _WINDOW_FIELDS:
        if isinstance(tokens := entry.get(name), int) and tokens >= 256:
            return tokens
    return _window_in(entry.get("meta")) or _window_in(entry.get("default_generation_settings"))
