"""Makes the SDK client for a provider. Each cloud's client finds its own credentials and signs requests."""

import asyncio
import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import httpx2

from ..core.errors import ModelError, needs_extra
from ..core.importing import lasting_imports
from .choice import Choice
from .deferred import defer

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic, AsyncAnthropicBedrock, AsyncAnthropicVertex
    from openai import AsyncOpenAI

Errors = tuple[type[Exception], ...]


class SdkClient(NamedTuple):
    client: "AsyncAnthropic | AsyncAnthropicBedrock | AsyncAnthropicVertex | AsyncOpenAI"
    errors: Errors
    sign_in_errors: Errors = ()


@lasting_imports()
def open_client(choice: Choice, options: dict[str, Any]) -> SdkClient:
    """Blocks while the SDK loads."""
    if "httpx" in sys.modules:  # The SDKs look into it unasked, and another thread may still be loading it.
        import_module("httpx")
    # With a base URL, a stand-in keeps the SDK from looking for credentials of its own.
    key = choice.api_key or ("none" if choice.base_url else None)
    opener = {"anthropic": _anthropic, "bedrock": _bedrock, "vertex": _vertex, "azure": _azure}
    try:
        return opener.get(choice.provider, _openai)(key, options)
    except ModuleNotFoundError as error:
        raise ModelError(f"The provider {choice.provider} {needs_extra(choice.provider)}") from error


def _anthropic(key: str | None, options: dict[str, Any]) -> SdkClient:
    for package in ("anthropic", "anthropic.types", "anthropic.lib"):
        defer(package)
    # Tracing and the classes for each error code import every type of the API: 2,700 modules.
    defer("anthropic._error_classes", "make_status_error")
    defer("anthropic.lib._tracing", "finish_api_call_span")
    from anthropic.lib._tracing._config import OpenTelemetryConfig

    vars(sys.modules["anthropic.lib._tracing"])["OpenTelemetryConfig"] = OpenTelemetryConfig
    from anthropic._client import AsyncAnthropic
    from anthropic._exceptions import AnthropicError

    client = AsyncAnthropic(api_key=key, open_telemetry=False, **options)
    vars(client)["_make_status_error"] = _status_error
    return SdkClient(client, (AnthropicError,))


def _status_error(message: str, *, body: object, response: httpx2.Response) -> Exception:
    """The SDK's own errors would load its types, and on the event loop."""
    return httpx2.HTTPStatusError(message, request=response.request, response=response)


def _openai(key: str | None, options: dict[str, Any]) -> SdkClient:
    for package in ("openai", "openai.types", "openai.lib"):
        defer(package)
    from openai._client import AsyncOpenAI
    from openai._exceptions import OpenAIError

    return SdkClient(AsyncOpenAI(api_key=key, **options), (OpenAIError,))


def _bedrock(key: str | None, options: dict[str, Any]) -> SdkClient:
    from anthropic import AnthropicError, AsyncAnthropicBedrock
    from botocore.exceptions import BotoCoreError, ClientError  # type: ignore[import-untyped]

    async def unchanged(request: Any, call_next: Any) -> Any:
        """With any middleware, the client turns AWS's binary frames into server-sent events."""
        return await call_next(request)

    try:
        client = AsyncAnthropicBedrock(api_key=key, middleware=[unchanged], open_telemetry=False, **options)
    except ValueError:
        raise ModelError("The provider bedrock needs AWS_REGION, or a region in your AWS profile.") from None
    except BotoCoreError as error:
        raise ModelError(f"Your AWS settings cannot be used: {error}.") from None
    return SdkClient(client, (AnthropicError,), (BotoCoreError, ClientError, RuntimeError))


def _vertex(key: str | None, options: dict[str, Any]) -> SdkClient:
    from anthropic import AnthropicError, AsyncAnthropicVertex
    from google.auth.exceptions import GoogleAuthError

    client = AsyncAnthropicVertex(
        access_token=key,
        project_id=_variable("vertex", "ANTHROPIC_VERTEX_PROJECT_ID"),
        region=os.environ.get("CLOUD_ML_REGION") or "global",
        open_telemetry=False,
        **options,
    )
    return SdkClient(client, (AnthropicError,), (GoogleAuthError,))


def _azure(key: str | None, options: dict[str, Any]) -> SdkClient:
    from openai import AsyncAzureOpenAI, OpenAIError

    if not options["base_url"]:
        endpoint = _variable("azure", "AZURE_OPENAI_ENDPOINT").rstrip("/")
        options = options | {"base_url": f"{endpoint.removesuffix('/v1').removesuffix('/openai')}/openai/v1"}
    if key or os.environ.get("AZURE_OPENAI_API_KEY") or os.environ.get("AZURE_OPENAI_AD_TOKEN"):
        return SdkClient(AsyncAzureOpenAI(api_key=key, api_version="v1", **options), (OpenAIError,))

    from azure.core.exceptions import AzureError
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    fetch = get_bearer_token_provider(
        DefaultAzureCredential(), "https://cognitiveservices.azure.com/.default"
    )

    async def token() -> str:
        return await asyncio.to_thread(fetch)

    client = AsyncAzureOpenAI(azure_ad_token_provider=token, api_version="v1", **options)
    return SdkClient(client, (OpenAIError,), (AzureError,))


def _variable(provider: str, name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise ModelError(f"The provider {provider} needs {name}.")
    return value
