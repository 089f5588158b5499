"""Wiring for one workspace. Each part is imported and built on first use."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from ..core.events import Event, Sink, Spent
from ..core.places import Places
from ..core.ports import Frontend, Model, Writer
from ..core.settings import Settings

if TYPE_CHECKING:
    from ..context.log import SessionLog
    from ..context.search import SessionSearch
    from ..context.search.semantic import SemanticSessions
    from ..models import Models
    from ..review.schedule import Reviews
    from ..skills.library import Library
    from ..skills.ranking import Ranking
    from ..skills.semantic import SemanticSkills
    from ..skills.usage import SkillUsage
    from ..workspace.files import Files
    from .extras import Extras
    from .ledger import Ledger
    from .lessons import Lessons
    from .roles import Roles
    from .semantic import Semantic
    from .sessions import Sessions
    from .turns import Turns

log = logging.getLogger(__name__)


class Closeable(Protocol):
    async def close(self) -> None: ...


Part = TypeVar("Part", bound=Closeable)
T = TypeVar("T")


class App:
    def __init__(
        self, places: Places, settings: Settings, frontend: Frontend, overrides: dict[str, Any] | None = None
    ) -> None:
        self.places, self.settings, self.frontend = places, settings, frontend
        self.overrides = {} if overrides is None else overrides
        """The settings that came from flags or from the editor."""
        self.one_shot = False
        """The process ends with its operation, so work that is left for later is never done."""
        self._semantic: dict[str, Semantic] = {}
        self._parts = AsyncExitStack()
        self._tasks: set[asyncio.Task[Any]] = set()

    def emit(self, event: Event) -> None:
        if isinstance(event, Spent):
            self.ledger.record(event)
        self.frontend.emit(event)

    async def model(self, *, aux: bool = False) -> Model:
        return await self.models.get(self.settings, aux=aux)

    async def writer(self, role_name: str, *, aux: bool = False, emit: Sink | None = None) -> Writer:
        from ..agent.loop import writer

        return writer(role_name, await self.model(aux=aux), emit or self.emit)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """A task that is cancelled, and waited for, before any part closes."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def own(self, part: Part) -> Part:
        self._parts.push_async_callback(part.close)
        return part

    async def close(self) -> None:
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)
        try:
            await self._parts.aclose()
        except Exception:
            log.exception("Closing failed")

    @cached_property
    def models(self) -> "Models":
        from ..models import Models

        return self.own(Models())

    @cached_property
    def ledger(self) -> "Ledger":
        from .ledger import Ledger

        return self.own(Ledger(self.places))

    @cached_property
    def log(self) -> "SessionLog":
        from ..context.log import SessionLog

        return self.own(SessionLog(self.places))

    @cached_property
    def search(self) -> "SessionSearch":
        from ..context.search import SessionSearch

        async def meaning() -> "SemanticSessions | None":
            return await semantic.sessions() if (semantic := self.semantic) else None

        return self.own(SessionSearch(self.places, meaning))

    @cached_property
    def library(self) -> "Library":
        from ..skills.library import Library

        return Library(self.places)

    @cached_property
    def skill_usage(self) -> "SkillUsage":
        from ..skills.usage import SkillUsage

        return self.own(SkillUsage(self.places))

    @cached_property
    def ranking(self) -> "Ranking":
        from ..skills.ranking import Ranking

        async def meaning(wait: bool) -> "SemanticSkills | None":
            return await semantic.library(wait=wait) if (semantic := self.semantic) else None

        return Ranking(self.library, self.skill_usage, meaning)

    @property
    def semantic(self) -> "Semantic | None":
        """None while the setting is off. Asking starts to load the model."""
        if not self.settings.semantic.enabled:
            return None
        from .semantic import Semantic

        model = self.settings.semantic.model
        if model not in self._semantic:
            self._semantic[model] = self.own(Semantic(self, model))
        return self._semantic[model]

    @cached_property
    def lessons(self) -> "Lessons":
        from .lessons import Lessons

        return Lessons(self)

    @cached_property
    def extras(self) -> "Extras":
        from .extras import Extras

        return self.own(Extras(self))

    @cached_property
    def files(self) -> "Files":
        from ..workspace.files import Files

        return self.own(Files(self.places, self.frontend, feedback=self.settings.feedback))

    @cached_property
    def roles(self) -> "Roles":
        from .roles import Roles

        return Roles(self)

    @cached_property
    def sessions(self) -> "Sessions":
        from .sessions import Sessions

        return Sessions(self)

    @cached_property
    def turns(self) -> "Turns":
        from .turns import Turns

        return Turns(self)

    @cached_property
    def reviews(self) -> "Reviews":
        from ..review.schedule import Reviews

        return Reviews(self)
