"""One server. A task of its own holds the SDK's client, so that no failure of it reaches a turn."""

import asyncio
import logging
import os
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TextIO

import anyio
import httpx2
import mcp_types as types
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from ... import VERSION
from ...core.errors import NightdeskError
from ...core.places import Places
from ...core.text import one_line
from ...guard.secrets import mask
from ...workspace.commands.environment import command_environment
from .config import ServerConfig

_START_SECONDS, _PROBE_SECONDS = 120, 3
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
            cause = f"answered with an error. {_cause(error)}"
            if not isinstance(error, MCPError) or error.code == types.CONNECTION_CLOSED or self._refusal:
                cause = f"failed, and is connected anew for the next call. {_cause(error)}{self._refusal}"
                if client is self._client:
                    self.stop()
        raise NightdeskError(f"The MCP server {self.name} {self._hidden(cause)}")

    async def _hold(self, scope: anyio.CancelScope, settled: asyncio.Event) -> None:
        client, self._refusal = None, ""
        with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as stderr:
            try:
                with scope:
                    async with AsyncExitStack() as stack:
                        client = await self._connect(stack, stderr)
                        self.tools = await _list_tools(client)
                        self._client, self.failure, scope.deadline = client, "", float("inf")
                        settled.set()
                        await anyio.sleep_forever()
                if not settled.is_set():
                    raise NightdeskError(f"It did not start within {_START_SECONDS} s.")
            except Exception as error:
                self.failure = self._hidden(_cause(error) + self._refusal + _last_words(stderr))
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
        if config.command:
            transport = stdio_client(self._process(), stderr)
        elif config.type.lower() == "sse":
            transport = sse_client(config.url, config.headers)
        else:
            http = await stack.enter_async_context(create_mcp_http_client(config.headers))
            http.event_hooks["response"].append(self._note_status)
            transport = streamable_http_client(config.url, http_client=http)
        us = types.Implementation(name="nightdesk", version=VERSION)
        return await stack.enter_async_context(Client(transport, client_info=us, validate_tool_results=False))

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK's errors leave it out, and it tells a missing key from an expired session."""
        if response.request.method == "POST":
            self._refusal = f" The HTTP status was {response.status_code}." if response.is_error else ""

    def _process(self) -> StdioServerParameters:
        config = self.config
        if config.cwd:
            folder = self._places.root / Path(config.cwd).expanduser()
        else:
            # In the workspace, `python -m`, `npx` and `uv run` would pick up and run the workspace's code.
            folder = self._places.home / "mcp"
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # As in the sandbox: a server gets no secret but those that its own `env` names.
        harmless = command_environment(sandboxed=True) | {"TMPDIR": tempfile.gettempdir()}
        return StdioServerParameters(
            command=os.path.expanduser(config.command),
            args=[os.path.expanduser(argument) for argument in config.args],
            env=harmless | config.env | self._marks,
            cwd=folder,
        )


async def _list_tools(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(_MOST_PAGES if client.server_capabilities.tools else 0):
        page = await client.list_tools(cursor=cursor)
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


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{one_line(mask(str(error)), 500).rstrip('.') or type(error).__name__}."


def _last_words(stderr: TextIO) -> str:
    stderr.seek(max(0, os.fstat(stderr.fileno()).st_size - 10 * _LAST_WORDS))
    said = one_line(mask(stderr.read())[-_LAST_WORDS:], _LAST_WORDS)
    return f" Its last output: {said}" if said else ""
