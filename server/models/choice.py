"""From settings to a provider, an endpoint and a model. Needs no SDK and no network."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ..core.errors import ModelError, Remedy
from ..core.settings import Effort, Price, Provider, Settings
from ..core.shape import Shape

NO_MODEL = (
    "No model is set. There are three ways to set one: export ANTHROPIC_API_KEY for Claude; export "
    "OPENAI_API_KEY for OpenAI; or set NIGHTDESK_BASE_URL and NIGHTDESK_MODEL for Ollama, llama.cpp, vLLM, "
    "OpenRouter and the like (with NIGHTDESK_API_KEY if the server needs a key)."
)
SET_UP_MODEL = Remedy("Set Up Model", "setUpModel")
_KEY_VARIABLES: dict[Provider, str] = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
_DEFAULT_MODELS = {
    "anthropic": "claude-sonnet-5-6",
    "openai": "gpt-6.2-sol",
    "bedrock": "global.anthropic.claude-sonnet-5-6",
    "vertex": "claude-sonnet-5-6",
}
_CLOUD_PROTOCOLS = {"bedrock": "anthropic", "vertex": "anthropic", "azure": "openai"}
_CLOUD_CREDENTIALS = {
    "bedrock": "your AWS credentials and their access to this model",
    "vertex": "your Google credentials (gcloud auth application-default login)",
    "azure": "AZURE_OPENAI_API_KEY, or your Azure sign-in (az login)",
}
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
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    price: Price | None = None
    """The user's own figures."""

    @property
    def cloud(self) -> bool:
        return self.provider in _CLOUD_PROTOCOLS

    @property
    def protocol(self) -> str:
        """`anthropic`, `openai` or `openai-compatible`."""
        return _CLOUD_PROTOCOLS.get(self.provider, self.provider)

    @property
    def server(self) -> str:
        """A name for messages, free of the credentials that a URL can hold."""
        if not self.base_url:
            return "OpenAI" if self.provider == "openai" else self.provider.capitalize()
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


class LocalServer(Shape):
    """A model server that runs on this machine."""

    name: str
    base_url: str
    models: list[str]


def choose(settings: Settings, *, aux: bool = False) -> Choice:
    """Raises `ModelError` if the settings name no usable model."""
    provider = settings.provider or _infer_provider(settings)
    model, key, variable = (settings.model or "").strip(), settings.api_key or "", "NIGHTDESK_API_KEY"
    aux_model, base_url = (settings.aux_model or "").strip(), None
    if settings.base_url:
        base_url = _api_root(settings.base_url.strip(), provider)
    elif provider == "openai-compatible":
        raise ModelError(
            "The provider openai-compatible needs NIGHTDESK_BASE_URL, the server's address.",
            remedy=SET_UP_MODEL,
        )
    elif provider in _CLOUD_CREDENTIALS:
        variable = variable if key else _CLOUD_CREDENTIALS[provider]
    else:
        if not key:
            variable = _KEY_VARIABLES[provider]
            key = os.environ.get(variable, "")
        if not key.strip():
            raise ModelError(f"The provider {provider} needs a key. Set {variable}.", remedy=SET_UP_MODEL)
        if not model:
            model, aux_model = _DEFAULT_MODELS[provider], aux_model or _DEFAULT_AUX_MODELS[provider]
    if provider in _CLOUD_PROTOCOLS and not (model := model or _DEFAULT_MODELS.get(provider, "")):
        raise ModelError(f"The provider {provider} needs NIGHTDESK_MODEL, the name of your deployment.")
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds a line break or another character that no key has.")
    for name, value in settings.headers.items():
        if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and value.isascii() and value.isprintable()):
            raise ModelError(f"The header {name!r} in [headers] holds a character that HTTP does not allow.")
    headers = tuple((name.lower(), value.strip()) for name, value in settings.headers.items())
    effort, window = settings.effort, settings.context_window
    if aux and aux_model and aux_model != model:
        model, effort = aux_model, None
    return Choice(
        provider, model, base_url, key, variable, effort, window, headers, settings.prices.get(model)
    )


def _infer_provider(settings: Settings) -> Provider:
    if settings.base_url:
        return "openai-compatible"
    for provider, variable in _KEY_VARIABLES.items():
        if os.environ.get(variable, "").strip():
            return provider
    raise ModelError(NO_MODEL, remedy=SET_UP_MODEL)


def _api_root(given: str, provider: Provider) -> str:
    """The URL that `/models` is under, however much of the path the user typed."""
    try:
        url = urlsplit(given)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid or " " in given or not given.isprintable():
        raise ModelError(
            "The server's address is not a valid URL, such as http://localhost:11434/v1. "
            "Check NIGHTDESK_BASE_URL.",
            remedy=SET_UP_MODEL,
        )
    path = re.sub(r"/(chat/completions|responses|messages)$", "", url.path.rstrip("/"))
    if provider == "azure":
        path = f"{path.partition('/openai')[0]}/openai/v1"
    elif provider != "bedrock" and (not path or (provider == "anthropic" and not path.endswith("/v1"))):
        path += "/v1"
    return url._replace(path=path, fragment="").geturl()
