"""A session's own mode, model and effort. They are stored with it, so that it resumes as it was left."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from ..context.log import SessionLog
from ..core.errors import ModelError
from ..core.settings import Settings
from ..models import choose
from .shapes import SessionChoices

_NAMES = SessionChoices.__struct_fields__


class _Stored(Struct):
    values: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    """What the user's settings said then. One that they have changed since is their later word."""
    temporary: list[str] = []
    """The settings that held only for that process, so that their absence is no change."""
    server: str = ""
    """Where the model's name means something."""


class SessionOptions:
    def __init__(self, log: SessionLog, settings: Callable[[], Settings]) -> None:
        self._log, self._settings = log, settings
        self._stored: dict[str, _Stored] = {}
        self.configured: set[str] = set()
        """The settings that a front end has changed for as long as this process lasts."""

    def now(self, session_id: str) -> Settings:
        """The user's settings, with the options of a session that was loaded."""
        settings, stored = self._settings(), self._stored.get(session_id, _Stored())
        own = {
            name: value
            for name, value in stored.values.items()
            if getattr(settings, name) == stored.settings[name]
            or (name in stored.temporary and not self._is_temporary(name))
        }
        if own.get("model") not in (None, "", settings.model) and stored.server != _server(settings):
            del own["model"]
        return msgspec.structs.replace(settings, **own)

    async def load(self, session_id: str, choices: SessionChoices | None = None) -> Settings:
        """A session's settings as they would be with `choices`. An empty id is a session yet to start."""
        if session_id:
            state = await self._log.get_state(session_id)
            self._stored[session_id] = msgspec.convert(state.get("options", {}), _Stored)
        chosen = {name: value for name in _NAMES if (value := getattr(choices, name, None))}
        return msgspec.structs.replace(self.now(session_id), **chosen)

    async def keep(self, session_id: str, own: Settings) -> None:
        settings = self._settings()
        values, then = ({name: getattr(each, name) for name in _NAMES} for each in (own, settings))
        temporary = [name for name in _NAMES if self._is_temporary(name)]
        if (stored := _Stored(values, then, temporary, _server(settings))) != self._stored.get(session_id):
            self._stored[session_id] = stored
            await self._log.set_state(session_id, options=stored)

    def _is_temporary(self, name: str) -> bool:
        return name in self.configured or bool(os.environ.get(f"NIGHTDESK_{name.upper()}"))


def _server(settings: Settings) -> str:
    with suppress(ModelError):
        return choose(settings).server
    return ""
