"""One server: its connections, its SDK client, and the bytes that pass."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import anyio.lowlevel
import httpx2

from ..core.errors import ModelError
from .choice import Choice
from .clients import SdkClient, open_client
from .event_stream import EventSplitter
from .failures import AttemptError, Kind, from_response

_ANTHROPIC_VERSION = "2023-06-01"
"""For other servers that speak Anthropic's protocol: the one version that all of them know."""
_TIMEOUT = httpx2.Timeout(None, connect=8)
_LIMITS = httpx2.Limits(max_connections=64, keepalive_expiry=120)
_GET_SECONDS = 10


class Endpoint:
    """Making one and `load_sdk` both block, so call them in a thread."""

    def __init__(self, choice: Choice) -> None:
        self._choice = choice
        self._sdk: SdkClient | None = None
        anyio.run(anyio.lowlevel.checkpoint)  # The first request would load its backend on the event loop.
        url = httpx2.URL(choice.base_url or "")
        self._root, self._query = str(url.copy_with(query=None)), dict(url.params)
        try:
            self._http = httpx2.AsyncClient(
                timeout=_TIMEOUT,
                limits=_LIMITS,
                # Plain HTTP needs no certificates, and a proxy cannot reach this machine or its network.
                verify=url.scheme != "http" or not choice.local,
                mounts={f"all://{url.netloc.decode()}": None} if choice.local else None,
                trust_env=url.scheme != "http" or not choice.local,
                event_hooks={"request": [self._set_own_headers] if choice.base_url else []},
            )
        except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:
            raise ModelError(f"The proxy or certificate variables cannot be used: {error}") from error
        if choice.base_url:
            self._http.headers.clear()

    def load_sdk(self) -> None:
        options = {
            "base_url": self._root or None,
            "default_query": self._query,
            "default_headers": dict(self._choice.headers),
            "http_client": self._http,
            "timeout": _TIMEOUT,
            "max_retries": 0,
        }
        self._sdk = self._sdk or open_client(self._choice, options)

    async def stream(
        self, path: str, body: bytes, on_data: Callable[[bytes], None], patience: Callable[[], float]
    ) -> None:
        """Post `body` and hand over each event's data. `patience` gives the seconds of silence to allow."""
        clock = asyncio.get_running_loop().time
        with self._failures():
            async with asyncio.timeout(patience()) as silence:
                response = await self._post(path, body)
                try:
                    events = EventSplitter(on_data)
                    # Reading to the very end is what returns the connection to the pool.
                    async for chunk in response.aiter_bytes():
                        events.feed(chunk)
                        silence.reschedule(clock() + patience())
                    events.end()
                finally:
                    await response.aclose()

    async def get(self, path: str) -> Any:
        """A JSON page. A path with a leading slash starts at the server's top, not at the API's."""
        return await self.ask(path, None, _GET_SECONDS)

    async def ask(self, path: str, question: dict[str, str] | None, seconds: float) -> Any:
        """Like `get`, but posts the question if there is one."""
        with self._failures():
            async with asyncio.timeout(seconds):
                if self._root:
                    method, url = "POST" if question else "GET", httpx2.URL(f"{self._root}/").join(path)
                    response = await self._http.request(method, url, params=self._query, json=question)
                    response.raise_for_status()
                else:
                    assert self._sdk
                    response = await self._sdk.client.get(self._path(path), cast_to=httpx2.Response)
        try:
            return json.loads(response.content)
        except ValueError:
            raise AttemptError(Kind.NOT_AN_API, response.text) from None

    async def close(self) -> None:
        await self._http.aclose()

    async def _post(self, path: str, body: bytes) -> httpx2.Response:
        assert self._sdk
        post = self._sdk.client.post
        if self._choice.provider in ("bedrock", "vertex"):
            # These clients move the model from the body into the address.
            parsed = await asyncio.to_thread(json.loads, body)
            return await post(f"/v1/{path}", cast_to=httpx2.Response, body=parsed, stream=True)
        return await post(self._path(path), cast_to=httpx2.Response, content=body, stream=True)

    def _path(self, path: str) -> str:
        if self._root:
            return f"{self._root}/{path}"  # A whole URL spares the SDK joining one on every step.
        return f"v1/{path}" if self._choice.provider == "anthropic" else path

    async def _set_own_headers(self, request: httpx2.Request) -> None:
        """The SDKs add keys, organisations and headers from the environment. A base URL gets none of them."""
        headers = {
            "host": request.url.netloc.decode(),
            "user-agent": "nightdesk",
            "accept": "application/json, text/event-stream",
        }
        if request.method == "POST":
            headers |= {"content-type": "application/json", "content-length": str(len(request.content))}
        if key := self._choice.api_key:
            headers["authorization"] = f"Bearer {key}"
        if request.url.userinfo:
            headers["authorization"] = request.headers["authorization"]
        if self._choice.provider == "anthropic":
            headers |= {"anthropic-version": _ANTHROPIC_VERSION} | ({"x-api-key": key} if key else {})
        if key and (self._choice.provider == "azure" or request.url.host.endswith(".azure.com")):
            del headers["authorization"]
            headers["api-key"] = key
        request.headers = httpx2.Headers(headers | dict(self._choice.headers))

    @contextmanager
    def _failures(self) -> Iterator[None]:
        errors, sign_in_errors = (self._sdk.errors, self._sdk.sign_in_errors) if self._sdk else ((), ())
        failures: tuple[type[Exception], ...] = (httpx2.HTTPError, OSError, *errors)
        try:
            yield
        except TimeoutError:
            raise AttemptError(Kind.STALLED) from None
        except sign_in_errors as error:
            raise AttemptError(Kind.NO_CREDENTIALS, str(error)) from None
        except failures as error:
            if (response := getattr(error, "response", None)) is not None:
                raise from_response(response.status_code, response.headers, response.text) from None
            cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__ or error
            unreachable = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
            kind = Kind.UNREACHABLE if unreachable else Kind.CUT
            raise AttemptError(kind, str(cause) or type(cause).__name__) from None
