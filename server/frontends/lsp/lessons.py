"""Keeps the editor's view of the skills current: the catalog behind hovers, and the diagnostics."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ...app.app import App
from ...core.errors import NightdeskError
from ...skills.anchors import Catalog
from .buffers import is_page
from .client import Client
from .code_lessons import CodeLessons
from .skill_pages import SkillPages

log = logging.getLogger(__name__)

_TYPING_SECONDS, _STORM_SECONDS = 0.15, 1
_MOST_FILES_READ = 50


class EditorLessons:
    def __init__(self, client: Client, app: App) -> None:
        self._app, self._connection, self._buffers = app, client.connection, client.buffers
        self.pages = SkillPages(app, self._connection.workspace.position_encoding or "utf-16")
        self.code = CodeLessons(self._connection, self.pages.encoding)
        self._catalog = Catalog(app.places.root, [], [])
        self._catalogued = asyncio.Event()
        self._changed: set[Path] | None = set()
        self._is_due = self._is_running = self._skills_changed = False
        self._open: set[Path] = set()
        self._published: dict[Path, tuple[str, list[types.Diagnostic]]] = {}
        self._typing: asyncio.TimerHandle | None = None
        app.tasks.spawn(self._ask_for_file_events())

    async def catalog(self) -> Catalog:
        await self._catalogued.wait()
        return self._catalog

    def recheck(self, files: Iterable[Path] | None, *, skills_changed: bool = False) -> None:
        """`files` is None if anything may have changed. Calls during a check make one more."""
        self._changed = None if files is None or self._changed is None else {*self._changed, *files}
        self._is_due = True
        if skills_changed:
            self._skills_changed = True
            self._catalogued.clear()
        if not self._is_running:
            self._is_running = True
            self._app.tasks.spawn(self._run())

    def typed(self, page: Path) -> None:
        self._open.add(page)
        if self._typing:
            self._typing.cancel()
        self._typing = asyncio.get_running_loop().call_later(_TYPING_SECONDS, self.recheck, ())

    async def _run(self) -> None:
        while self._is_due:
            changed, self._changed, self._is_due = self._changed, set(), False
            try:
                await self._check(changed if changed is None or len(changed) <= _MOST_FILES_READ else None)
            except (NightdeskError, OSError) as error:
                log.warning("The skills are not checked: %s", error)
            except Exception:
                log.exception("Checking the skills failed")
            if self._is_due and changed and len(changed) > _MOST_FILES_READ:
                self._catalogued.set()
                await asyncio.sleep(_STORM_SECONDS)  # A build is writing files.
        self._is_running = False
        self._catalogued.set()

    async def _check(self, changed: set[Path] | None) -> None:
        lookup, anchors = self._app.lookup, self._app.library.anchors
        if self._skills_changed:
            self._skills_changed = False
            self._adopt(await asyncio.to_thread(lookup.survey, check=False))
        if touched := {found.page for file in changed or () for found in self._catalog.about_file(str(file))}:
            # What a saved file shows is said at once. The other skills, and where things went, come after.
            self._catalog.revise(touched, await asyncio.to_thread(anchors.check, [*touched], search=False))
            await self._publish()
        await asyncio.to_thread(anchors.note_changes, changed)
        self._adopt(await asyncio.to_thread(lookup.survey, check=True))
        await self._publish()

    def _adopt(self, catalog: Catalog) -> None:
        previous, self._catalog = self._catalog, catalog
        if not self._skills_changed:
            self._catalogued.set()
        workspace = self._connection.client_capabilities.workspace
        refreshes = workspace and workspace.code_lens and workspace.code_lens.refresh_support
        if refreshes and (previous.pages, previous.files) != (catalog.pages, catalog.files):
            self._app.tasks.spawn(self._request(types.WORKSPACE_CODE_LENS_REFRESH, None))

    async def _publish(self) -> None:
        catalog = self._catalog
        self._open = {path for path in self._open if self._buffers.by_path(path)}
        for path in {*self._open, *self._published, *(found.page.path for found in catalog.broken)}:
            if (document := self._buffers.by_path(path)) and is_page(document.uri):
                uri, found = document.uri, await asyncio.to_thread(self.pages.examine, document, catalog)
            else:
                uri, found = path.as_uri(), self.pages.stale(path, catalog)
            old_uri, old = self._published.pop(path, (uri, None))
            if found or document:
                self._published[path] = uri, found
            if old_uri != uri:
                self._send(old_uri, [])
            if (old_uri, old) != (uri, found):
                self._send(uri, found)

    def _send(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        params = types.PublishDiagnosticsParams(uri, diagnostics)
        self._connection.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    async def _ask_for_file_events(self) -> None:
        workspace = self._connection.client_capabilities.workspace
        if workspace and (offer := workspace.did_change_watched_files) and offer.dynamic_registration:
            method = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
            watch = types.Registration("nightdesk-files", method, {"watchers": [{"globPattern": "**/*"}]})
            await self._request(types.CLIENT_REGISTER_CAPABILITY, types.RegistrationParams([watch]))

    async def _request(self, method: str, params: object) -> None:
        with suppress(JsonRpcException):
            await self._connection.ask(method, params)
