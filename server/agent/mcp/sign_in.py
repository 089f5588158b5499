"""OAuth for remote servers. Only the user starts a sign-in; after that the SDK renews the tokens."""

import asyncio
import subprocess
import sys
import threading
from subprocess import DEVNULL

from mcp.client.oauth import OAuthError, PreRegistrationRequiredError, UserAuth, authorize_in_browser

from ...core.errors import NightdeskError
from ...core.events import Notice, Sink
from ...core.places import Places
from ...core.text import one_line
from .config import ServerConfig
from .connection import McpConnection
from .transports import user_auth


async def login(name: str, config: ServerConfig, places: Places, emit: Sink) -> None:
    """Opens the browser, and waits up to five minutes for the user."""
    auth = await _auth(name, config, places)
    # The server's refusal says where to sign in, and for which scopes.
    probe = McpConnection(name, config, places, {})
    try:
        await probe.settled.wait()
    finally:
        await asyncio.wait(probe.stop())

    async def open_url(url: str) -> None:
        emit(Notice(message=f"Sign in with your browser. If it does not open, go to {url}"))
        threading.Thread(target=_open_browser, args=(url,), daemon=True).start()

    try:
        await authorize_in_browser(
            auth, probe.refused.challenge if probe.refused else None, open_url=open_url
        )
    except PreRegistrationRequiredError as error:
        raise NightdeskError(
            f"{name} signs in only apps that it knows. Give it a token in `headers`."
        ) from error
    except OAuthError as error:
        raise NightdeskError(
            f"Signing in to {name} failed: {one_line(str(error), 300).rstrip('.')}."
        ) from error


async def logout(name: str, config: ServerConfig, places: Places) -> None:
    """Deletes the tokens, and has them revoked if the server can do that."""
    try:
        await (await _auth(name, config, places)).delete_tokens()
    except OAuthError as error:
        raise NightdeskError(
            f"Signing out of {name} failed: {one_line(str(error), 300).rstrip('.')}."
        ) from error


async def _auth(name: str, config: ServerConfig, places: Places) -> UserAuth:
    if auth := await asyncio.to_thread(user_auth, config, places):
        return auth
    raise NightdeskError(f"{name} has no sign-in: it runs on this machine, or its `headers` give a key.")


def _open_browser(url: str) -> None:
    """In a process of its own, since a browser may print, and our output may be a protocol."""
    command = (sys.executable, "-I", "-m", "webbrowser", "-t", url)
    subprocess.run(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)
