"""From settings to a provider, an endpoint and a model. Needs no SDK and no network."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ..core.errors import ModelError
from ..core.settings import Effort, Provider, Settings

NO_MODEL = (
    "No model is set. There are three ways to set one: export ANTHROPIC_API_KEY for Claude; export "
    "OPENAI_API_KEY for OpenAI; or set NIGHTDESK_BASE_URL and NIGHTDESK_MODEL for Ollama, llama.cpp, vLLM, "
    "OpenRouter and the like (with NIGHTDESK_API_KEY if the server needs a key)."
)
_KEY_VARIABLES: dict[Provider, str] = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
_DEFAULT_MODELS = {"anthropic": "claude-sonnet-5-6", "openai": "gpt-6.2-sol"}
_DEFAULT_AUX_MODELS = {"anthropic": "claude-haiku-5-5", "openai": "gpt-6-luna"}
_LOCAL_SUFFIXES = (".localhost", ".local", ".internal", ".lan", ".home.arpa", ".ts.net")


@dataclass(frozen=True)
class Choice:
    provider: Provider
    model: str
    """Empty when the server has to be asked."""
    base_url: str | None
    api_key: str = field(repr=False)
    key_variable: str
    """Where the key comes from, or would have to."""
    effort: Effort | None
    window: int | None

    @property
    def server(self) -> str:
        """A name for messages, free of the credentials that a URL can hold."""
        if not self.base_url:
            return "Anthropic" if self.provider == "anthropic" else "OpenAI"
        url = urlsplit(self.base_url)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"

    @property
    def local(self) -> bool:
        """On this machine or its private network."""
        host = urlsplit(self.base_url or "").hostname
        if not host:
            return False
        try:
            return not ipaddress.ip_address(host).is_global
        except ValueError:
            return "." not in host or host.endswith(_LOCAL_SUFFIXES)


def choose(settings: Settings, *, aux: bool = False) -> Choice:
    """Raises `ModelError` if the settings name no usable model."""
    provider = settings.provider or _infer_provider(settings)
    model, key, variable = (settings.model or "").strip(), settings.api_key or "", "NIGHTDESK_API_KEY"
    aux_model, base_url = (settings.aux_model or "").strip(), None
    if settings.base_url:
        base_url = _api_root(settings.base_url.strip(), provider)
    elif provider == "openai-compatible":
        raise ModelError("The provider openai-compatible needs NIGHTDESK_BASE_URL, the server's address.")
    else:
        if not key:
            variable = _KEY_VARIABLES[provider]
            key = os.environ.get(variable, "")
        if not key.strip():
            raise ModelError(f"The provider {provider} needs a key. Set {variable}.")
        if not model:
            model, aux_model = _DEFAULT_MODELS[provider], aux_model or _DEFAULT_AUX_MODELS[provider]
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds a line break or another character that no key has.")
    if aux and aux_model and aux_model != model:
        return Choice(provider, aux_model, base_url, key, variable, None, settings.context_window)
    return Choice(provider, model, base_url, key, variable, settings.effort, settings.context_window)


def _infer_provider(settings: Settings) -> Provider:
    if settings.base_url:
        return "openai-compatible"
    for provider, variable in _KEY_VARIABLES.items():
        if os.environ.get(variable, "").strip():
            return provider
    raise ModelError(NO_MODEL)


def _api_root(given: str, provider: Provider) -> str:
    """The URL that `/models` is under, however much of the path the user typed."""
    try:
        url = urlsplit(given)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid or " " in given or not given.isprintable():
        raise ModelError(
            "NIGHTDESK_BASE_URL is not a valid URL. It should look like http://localhost:11434/v1."
        )
    path = re.sub(r"/(chat/completions|responses|messages)$", "", url.path.rstrip("/"))
    if not path or (provider == "anthropic" and not path.endswith("/v1")):
        path += "/v1"
    return url._replace(path=path, fragment="").geturl()
