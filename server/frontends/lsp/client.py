"""The editor at the other end, and the one workspace that it opened."""

import asyncio
import re
from pathlib import Path
from typing import Any

from lsprotocol import types

from ...app.app import App
from ...core.places import Places
from ...core.ports import Frontend
from ...core.settings import load_settings
from ...core.tasks import Tasks
from .buffers import Buffers, path_of
from .connection import Connection
from .frontend import Editor, RichEditor


class Client:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.buffers = Buffers()
        self.frontend = Frontend()
        self._root = Path()
        self._overrides: dict[str, Any] = {}
        self._app: App | None = None
        self._tasks = Tasks()

    def initialize(self, params: types.InitializeParams) -> None:
        uris = [params.root_uri, *(folder.uri for folder in params.workspace_folders or ())]
        self._root = next(
            (path for uri in uris if uri and (path := path_of(uri))), Path(params.root_path or "")
        )
        # Settings come only from here. What `workspace/configuration` gives may be a file in the workspace.
        if isinstance(options := params.initialization_options, dict):
            self._overrides = {_setting_name(name): value for name, value in options.items()}
        experimental = params.capabilities.experimental
        is_ours = isinstance(experimental, dict) and experimental.get("nightdesk", False) not in (False, None)
        self.frontend = (RichEditor if is_ours else Editor)(self.connection, self.buffers)
        if isinstance(experimental, dict) and is_ours:
            self.frontend.has_language_servers = bool(experimental.get("nightdeskLanguageServers"))

    async def app(self) -> App:
        """With the settings as they are now, so that mending config.toml needs no restart."""
        settings = await asyncio.to_thread(load_settings, self._overrides)
        self._app = self._app or App(Places(self._root), settings, self.frontend, self._overrides)
        self._app.settings = settings
        return self._app

    def saved(self, uri: str) -> None:
        """A file that the user saves while a command runs is not that command's work."""
        if self._app and "runtime" in vars(self._app) and (path := path_of(uri)):
            self._tasks.spawn(self._app.runtime.files.saved_by_user(path.resolve()))

    async def close(self) -> None:
        self.connection.stop_asking()
        await self._tasks.close()
        if self._app:
            await self._app.close()


def _setting_name(name: str) -> str:
    return name if name == "mcpServers" else re.sub(r"[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
