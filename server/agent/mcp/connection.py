"""One server. A task of its own holds the SDK's client, so that no failure of it reaches a turn."""

import asyncio
import logging
import os
import tempfile
from contextlib import AsyncExitStack, suppress
from typing import Any, TextIO, cast

import anyio
import httpx2
import mcp_types as types
from mcp import Client, MCPError
from mcp.client.oauth import AuthorizationRequiredError
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ListenNotSupportedError
from mcp.shared._httpx_utils import create_mcp_http_client

from ... import VERSION
from ...core.errors import NightdeskError
from ...core.places import Places
from ...core.text import one_line
from ...guard.secrets import mask
from .config import ServerConfig
from .transports import process, user_auth

_START_SECONDS, _PROBE_SECONDS, _LISTEN_AGAIN_SECONDS = 120, 3, 10
_MOST_PAGES = 50
_LAST_WORDS = 300
_SHORTEST_SECRET = 8

# The SDK logs a traceback for each stray line that a server prints. We tell of failures ourselves.
logging.getLogger("mcp").setLevel(logging.CRITICAL)


class McpConnection:
    def __init__(self, name: str, config: ServerConfig, places: Places, marks: dict[str, str]) -> None:
        """`marks` are variables by which the server's processes are found when they have to end."""
        self.name, self.config, self._places, self._marks = name, config, places, marks
        self.tools: list[types.Tool] = []
        self.failure = self._refusal = ""
        self.refused: AuthorizationRequiredError | None = None
        """Set from when the server wants a sign-in until it next lets us in."""
        self._outdated = False
        self._client: Client | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self.start()

    def start(self) -> None:
        self.settled = asyncio.Event()
        """Set once the server has listed its tools, or has failed."""
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + _START_SECONDS)
        self._tasks = [task for task in self._tasks if not task.done()]
        self._tasks.append(asyncio.create_task(self._hold(self._scope, self.settled)))

    def stop(self) -> list[asyncio.Task[None]]:
        """Gives the tasks that are winding down."""
        self._client = None
        self._scope.cancel()
        return self._tasks

    @property
    def is_down(self) -> bool:
        return self.settled.is_set() and not self._client

    async def call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        """A server that has gone is started again. A call is never repeated, as it may have had effects."""
        if self.is_down:
            self.start()
        client = None
        try:
            async with asyncio.timeout(self.config.timeout):
                await self.settled.wait()
                if client := self._client:
                    return await client.call_tool(tool, arguments)
            cause = f"is not running. {self.failure}"
        except TimeoutError:
            cause = f"did not answer within {self.config.timeout:g} s. The call may still take effect."
            if client and not await _answers(client) and client is self._client:
                self.stop()
        except Exception as error:
            why = self._explain(error)
            cause = f"answered with an error. {why}"
            if not isinstance(error, MCPError) or error.code == types.CONNECTION_CLOSED or self._refusal:
                cause = f"failed, and is connected anew for the next call. {why}{self._refusal}"
                if client is self._client:
                    self.stop()
        raise NightdeskError(f"The MCP server {self.name} {self._hidden(cause)}")

    async def refresh(self) -> None:
        """List the tools again if the server has said that they changed."""
        if self._outdated and (client := self._client):
            self._outdated = False
            try:
                listed = await asyncio.wait_for(_list_tools(client), _PROBE_SECONDS)
                self.tools = self.tools if listed == self.tools else listed
            except Exception:
                self._outdated = True

    async def _note_message(self, message: object) -> None:
        self._outdated |= isinstance(message, types.ToolListChangedNotification)

    async def _listen(self, client: Client) -> None:
        """Since the protocol of 2026, a server tells of changes only to a client that subscribes."""
        tools = client.server_capabilities.tools
        while tools and tools.list_changed:
            with suppress(Exception):
                try:
                    async with client.listen(tools_list_changed=True) as changes:
                        self._outdated = True  # What happened before is not told.
                        async for _ in changes:
                            self._outdated = True
                except ListenNotSupportedError:
                    return
            await anyio.sleep(_LISTEN_AGAIN_SECONDS)

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, AuthorizationRequiredError):
            self.refused, self._refusal = error, ""
            return "It wants the user to sign in."
        return f"{one_line(mask(str(error)), 500).rstrip('.') or type(error).__name__}."

    async def _hold(self, scope: anyio.CancelScope, settled: asyncio.Event) -> None:
        client, self._refusal = None, ""
        with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as file:
            stderr = cast(TextIO, file)  # On Windows it is a wrapper around one.
            try:
                with scope:
                    async with AsyncExitStack() as stack:
                        client = await self._connect(stack, stderr)
                        self.tools = await _list_tools(client)
                        self._client, self.failure, scope.deadline = client, "", float("inf")
                        self.refused = None
                        settled.set()
                        await self._listen(client)
                        await anyio.sleep_forever()
                if not settled.is_set():
                    raise NightdeskError(f"It did not start within {_START_SECONDS} s.")
            except Exception as error:
                self.failure = self._hidden(self._explain(error) + self._refusal + _last_words(stderr))
            finally:
                if client is self._client:
                    self._client = None
                settled.set()

    def _hidden(self, failure: str) -> str:
        """Errors quote settings, in which a key may have any shape, and they go to the model."""
        config = self.config
        for name, value in {"url": config.url, **config.headers, **config.env}.items():
            if len(value.strip()) >= _SHORTEST_SECRET:
                failure = failure.replace(value.strip(), f"[its {name}]")
        return failure

    async def _connect(self, stack: AsyncExitStack, stderr: TextIO) -> Client:
        config = self.config
        auth = await asyncio.to_thread(user_auth, config, self._places)
        if config.command:
            transport = stdio_client(process(config, self._places, self._marks), stderr)
        elif config.type.lower() == "sse":
            transport = sse_client(config.url, config.headers, auth=auth)
        else:
            http = await stack.enter_async_context(create_mcp_http_client(config.headers, auth=auth))
            http.event_hooks["response"].append(self._note_status)
            transport = streamable_http_client(config.url, http_client=http)
        us = types.Implementation(name="nightdesk", version=VERSION)
        client = Client(
            transport, client_info=us, validate_tool_results=False, message_handler=self._note_message
        )
        return await stack.enter_async_context(client)

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK's errors leave it out, and it tells a missing key from an expired session."""
        if response.request.method == "POST":
            self._refusal = f" The HTTP status was {response.status_code}." if response.is_error else ""


async def _list_tools(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(_MOST_PAGES if client.server_capabilities.tools else 0):
        page = await client.list_tools(cursor=cursor, cache_mode="bypass")
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


async def _answers(client: Client) -> bool:
    """Tells a slow tool, whose server may hold state worth keeping, from a server that is stuck."""
    try:
        await asyncio.wait_for(client.list_tools(cache_mode="bypass"), _PROBE_SECONDS)
    except Exception:
        return False
    return True


def _last_words(stderr: TextIO) -> str:
    stderr.seek(max(0, os.fstat(stderr.fileno()).st_size - 10 * _LAST_WORDS))
    said = one_line(mask(stderr.read())[-_LAST_WORDS:], _LAST_WORDS)
    return f" Its last output: {said}" if said else ""
