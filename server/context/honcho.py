"""Honcho as a `MemoryProvider`: turns go in, and what it has concluded about the user comes back."""

import hashlib
import re

from honcho import Honcho, Peer, Session
from honcho.api_types import SessionPeerConfig

from ..core.settings import HonchoSettings
from ..core.text import clip

_AGENT = "nightdesk"
_LONGEST_MESSAGE = 24_000  # Honcho refuses more than 25,000 characters.
_LONGEST_QUERY = 1_000
_MOST_CONCLUSIONS = 12


class HonchoMemory:
    def __init__(self, settings: HonchoSettings) -> None:
        # No retries: a write whose answer was lost would be stored twice.
        self._client = Honcho(
            api_key=settings.api_key,
            base_url=settings.base_url,
            workspace_id=_identifier(settings.workspace),
            max_retries=0,
        )
        self._user, self._agent = Peer(_identifier(settings.peer), self._client), Peer(_AGENT, self._client)
        self._http = self._client._async_http_client  # The SDK offers no way to close it.
        self._user_exists = False
        self._sessions: dict[str, Session] = {}

    async def recall(self, prompt: str) -> str:
        if not self._user_exists:
            await self._client.aio.peer(self._user.id)
            self._user_exists = True
        query = clip(prompt, _LONGEST_QUERY)
        return str(await self._user.aio.representation(search_query=query, max_conclusions=_MOST_CONCLUSIONS))

    async def record(self, session_id: str, prompt: str, reply: str) -> None:
        if session_id not in self._sessions:
            self._sessions[session_id] = await self._client.aio.session(
                _identifier(session_id),
                peers=[self._user.id, (self._agent.id, SessionPeerConfig(observe_me=False))],
            )
        said = ((self._user, prompt), (self._agent, reply))
        if messages := [peer.message(clip(text, _LONGEST_MESSAGE)) for peer, text in said if text.strip()]:
            await self._sessions[session_id].aio.add_messages(messages)

    async def close(self) -> None:
        await self._http.close()


def _identifier(name: str) -> str:
    """Honcho takes only letters, digits, hyphens and underscores."""
    valid = re.sub(r"[^a-zA-Z0-9_-]", "-", name)[:90]
    return name if name and valid == name else f"{valid}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
