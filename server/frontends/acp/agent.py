"""The requests that an ACP client makes. Each session has its own workspace, buffers and MCP servers."""

import asyncio
import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import acp
from acp import RequestError, schema

from ... import VERSION
from ...app.app import App
from ...core.errors import NightdeskError
from ...core.places import Places
from ...core.ports import Frontend
from ...core.settings import load_settings
from ...core.stdio import claim_stdio
from ...operations import sessions
from .session import AcpSession

_PAGE = 100
_CAPABILITIES = schema.AgentCapabilities(
    load_session=True,
    prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
    mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
    session_capabilities=schema.SessionCapabilities(
        list=schema.SessionListCapabilities(), close=schema.SessionCloseCapabilities()
    ),
)


async def serve() -> None:
    sys.stdin, sys.stdout = (io.TextIOWrapper(stream) for stream in claim_stdio())
    agent = AcpAgent()
    if (task := asyncio.current_task()) and sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    try:
        await acp.run_agent(cast(acp.Agent, agent))  # The SDK refuses the methods that are left out.
    finally:
        await asyncio.gather(*(session.close() for session in agent.open.values()))


class AcpAgent:
    def __init__(self) -> None:
        self.open: dict[str, AcpSession] = {}
        self._files = schema.FileSystemCapabilities()

    def on_connect(self, client: acp.Client) -> None:
        self._client = client

    async def initialize(
        self, client_capabilities: schema.ClientCapabilities | None = None, **_: Any
    ) -> schema.InitializeResponse:
        self._files = (client_capabilities and client_capabilities.fs) or self._files
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_capabilities=_CAPABILITIES,
            agent_info=schema.Implementation(name="nightdesk", title="Nightdesk", version=VERSION),
            auth_methods=[],
        )

    async def new_session(self, cwd: str, mcp_servers: Any = None, **_: Any) -> schema.NewSessionResponse:
        session = await self._begin(cwd, None, mcp_servers)
        return schema.NewSessionResponse(session_id=session.id, modes=await session.modes())

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Any = None, **_: Any
    ) -> schema.LoadSessionResponse:
        await self.close_session(session_id)
        session = await self._begin(cwd, session_id, mcp_servers)
        return schema.LoadSessionResponse(modes=await session.modes())

    async def close_session(self, session_id: str, **_: Any) -> schema.CloseSessionResponse:
        if session := self.open.pop(session_id, None):
            await session.close()
        return schema.CloseSessionResponse()

    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> schema.ListSessionsResponse:
        if cursor and not (cursor.isdecimal() and len(cursor) < 7):
            raise RequestError.invalid_params({"cursor": cursor})
        folder, start = cwd or str(Path.cwd()), int(cursor or 0)
        with _as_request_error():
            app = App(_places(folder), load_settings({}), Frontend())
            try:
                found = await sessions.list_sessions(app, sessions.ListSessionsParams(start + _PAGE + 1))
            finally:
                await app.close()
        return schema.ListSessionsResponse(
            sessions=[
                schema.SessionInfo(session_id=s.session_id, cwd=folder, title=s.title, updated_at=s.updated)
                for s in found[start : start + _PAGE]
            ],
            next_cursor=str(start + _PAGE) if len(found) > start + _PAGE else None,
        )

    async def set_session_mode(
        self, session_id: str, mode_id: str, **_: Any
    ) -> schema.SetSessionModeResponse:
        with _as_request_error():
            await self._find(session_id).set_mode(mode_id)
        return schema.SetSessionModeResponse()

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> schema.PromptResponse:
        with _as_request_error():
            return await self._find(session_id).prompt(prompt)

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self.open.get(session_id):
            await session.cancel()

    async def _begin(self, cwd: str, session_id: str | None, mcp_servers: Any) -> AcpSession:
        with _as_request_error():
            session = AcpSession(self._client, self._files, _places(cwd))
            try:
                await session.begin(session_id, mcp_servers or [])
            except BaseException:
                await session.close()
                raise
        self.open[session.id] = session
        if request := asyncio.current_task():  # A client knows the session only once it has the answer.
            request.add_done_callback(lambda _: session.app.tasks.spawn(session.announce_commands()))
        return session

    def _find(self, session_id: str) -> AcpSession:
        if session_id not in self.open:
            raise RequestError.session_not_found(session_id)
        return self.open[session_id]


def _places(cwd: str) -> Places:
    if not Path(cwd).is_absolute():
        raise NightdeskError(f"The folder {cwd!r} is not an absolute path.")
    return Places(Path(cwd))


@contextmanager
def _as_request_error() -> Iterator[None]:
    """Clients show an error's message, which the SDK would replace by "Internal error"."""
    try:
        yield
    except (NightdeskError, OSError) as error:
        raise RequestError(RequestError.internal_error().code, str(error)) from None
