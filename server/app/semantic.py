"""Semantic recall: loads the model and builds its indexes in the background. Lookups use what is ready."""

import asyncio
import logging
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ..core.errors import NightdeskError, needs_extra
from ..core.events import Notice, Progress, Sink
from ..core.tasks import Tasks
from ..core.text import counted
from ..skills.library import Library

if TYPE_CHECKING:
    from ..context.search.semantic import SemanticSessions
    from ..core.embeddings import Embedder
    from ..skills.semantic import SemanticSkills

log = logging.getLogger(__name__)

Part = Literal["sessions", "library"]
_LOAD_SECONDS, _INDEX_SECONDS, _IMPORT_SECONDS = 3, 1, 60
"""What a command waits, as it has no later moment at which to use them."""
_FEW_MESSAGES = 100
"""A search waits for no longer a backlog than the last command may have left."""
_REPORT_SECONDS = 2
_BLAS_THREADS = "OPENBLAS_NUM_THREADS"


class Semantic:
    def __init__(self, model: str, skills: Library, tasks: Tasks, emit: Sink, *, one_shot: bool) -> None:
        self._model, self._skills, self._tasks, self._emit = model, skills, tasks, emit
        self.one_shot = one_shot
        self._sessions: SemanticSessions | None = None
        self._library: SemanticSkills | None = None
        self._failure = ""
        self._has_turns = False
        self._indexing: dict[Part, asyncio.Task[None]] = {}
        self._behind: set[Part] = set()
        self._downloading: asyncio.Future[None] = asyncio.Future()
        self._loading = tasks.spawn(self._guarded(self._load))

    async def sessions(self) -> "SemanticSessions | None":
        await self._use("sessions", wait=True)
        return self._sessions

    async def library(self, *, wait: bool = False) -> "SemanticSkills | None":
        await self._use("library", wait=wait)
        return self._library

    async def turn_started(self) -> None:
        """A command's only message needs its skills. After that, the turn gives indexing time to catch up."""
        self.wake("sessions")
        await self._use("library", wait=True)
        self._has_turns = True

    def wake(self, *parts: Part) -> None:
        for part in parts:
            self._behind.add(part)
            if part not in self._indexing or self._indexing[part].done():
                self._indexing[part] = self._tasks.spawn(self._guarded(partial(self._follow, part)))

    async def index_all(self) -> None:
        """In the foreground, with progress."""
        await asyncio.shield(self._loading)
        if not (self._sessions and self._library):
            raise NightdeskError(f"Nothing was indexed by meaning. {self._failure}")
        clock = asyncio.get_running_loop().time
        due = clock() + _REPORT_SECONDS

        def report(left: int) -> None:
            nonlocal due
            if clock() > due:
                due = clock() + _REPORT_SECONDS
                self._emit(Progress(operation="index", message=f"{counted(left, 'message')} to index"))

        await self._sessions.index.catch_up(report)
        await self._library.catch_up()

    async def imported(self) -> None:
        """The import itself is complete and searchable, whatever happens here."""
        self.wake("sessions")
        if self.one_shot:
            await asyncio.wait([self._loading], timeout=_IMPORT_SECONDS)
            await self._wait("sessions", _IMPORT_SECONDS if self._sessions else 0)

    async def close(self) -> None:
        if self._sessions and self._library:
            await self._sessions.index.close()
            await self._library.close()

    async def _use(self, part: Part, *, wait: bool) -> None:
        self.wake(part)
        if wait and self.one_shot and not self._has_turns:
            await asyncio.wait(
                [self._loading, self._downloading], timeout=_LOAD_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            is_near = self._sessions and (
                part == "library" or await self._sessions.index.backlog() <= _FEW_MESSAGES
            )
            await self._wait(part, _INDEX_SECONDS if is_near else 0)

    async def _wait(self, part: Part, seconds: float) -> None:
        _, behind = await asyncio.wait([self._indexing[part]], timeout=seconds)
        if behind and not self._failure:
            self._emit(Notice(message="The index by meaning is behind. `nightdesk index` completes it."))

    async def _follow(self, part: Part) -> None:
        await asyncio.shield(self._loading)
        while part in self._behind and self._sessions and self._library:
            self._behind.remove(part)
            await (self._sessions.index if part == "sessions" else self._library).catch_up()

    async def _load(self) -> None:
        try:
            embedder = await self._embedder()
        except ImportError as error:
            raise NightdeskError(f"It {needs_extra('semantic')}") from error
        from ..context.search.passages import PassageIndex
        from ..context.search.semantic import SemanticSessions
        from ..skills.semantic import SemanticSkills

        self._sessions = SemanticSessions(PassageIndex(self._skills.places, embedder))
        self._library = SemanticSkills(self._skills.places, self._skills, embedder)

    async def _embedder(self) -> "Embedder":
        await asyncio.to_thread(_import_libraries)
        from ..core.embeddings import Embedder, downloaded_files, local_files

        files = await asyncio.to_thread(local_files, self._model)
        if not files:
            self._emit(Notice(message=f"Downloading {self._model} from Hugging Face, this once."))
            self._downloading.set_result(None)
            files = await _abandonable(lambda: downloaded_files(self._model))
        return await asyncio.to_thread(Embedder, *files)

    async def _guarded(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            await work()
        except Exception as error:
            if not isinstance(error, NightdeskError | OSError):
                log.exception("Semantic recall failed")
            if str(error) != self._failure:
                self._failure = str(error)
                self._emit(Notice(message=f"Search by meaning is not working. {error}"))


def _import_libraries() -> None:
    """numpy's threads would spin on every core after each small product. Commands must not inherit this."""
    chosen = _BLAS_THREADS in os.environ
    os.environ.setdefault(_BLAS_THREADS, "1")
    try:
        import_module("..core.embeddings", __package__)
    finally:
        if not chosen:
            del os.environ[_BLAS_THREADS]


async def _abandonable(download: Callable[[], tuple[Path, Path]]) -> tuple[Path, Path]:
    """In a thread that the process does not wait for when it exits, as it does for a pool's."""
    result: Future[tuple[Path, Path]] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(download())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)
