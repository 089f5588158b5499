"""The parts of one workspace.

This is one of the few places that load lazily: each part is imported and built on first use, so that
a command pays only for what it touches.
"""

import logging
from contextlib import AsyncExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from ..context.ledger import Ledger
from ..core.events import Event, Spent
from ..core.places import Places
from ..core.ports import Frontend, Model
from ..core.settings import Settings
from ..core.tasks import Tasks
from ..models import Models

if TYPE_CHECKING:
    from ..context.log import SessionLog
    from ..context.search import SessionSearch
    from ..context.search.semantic import SemanticSessions
    from ..skills.library import Library
    from ..skills.lookup import SkillLookup
    from ..skills.ranking import Ranking
    from ..skills.semantic import SemanticSkills
    from ..skills.usage import SkillUsage
    from .runtime import Runtime
    from .semantic import Semantic

log = logging.getLogger(__name__)


class Closeable(Protocol):
    async def close(self) -> None: ...


Part = TypeVar("Part", bound=Closeable)


class App:
    def __init__(
        self, places: Places, settings: Settings, frontend: Frontend, overrides: dict[str, Any] | None = None
    ) -> None:
        self.places, self.settings, self.frontend = places, settings, frontend
        self.overrides = {} if overrides is None else overrides
        """The settings that came from flags or from the editor."""
        self.one_shot = False
        """The process ends with its operation, so work that is left for later is never done."""
        places.notices.sink = self.emit
        self.tasks = Tasks()
        """They are cancelled, and waited for, before any part closes."""
        self._semantic: dict[str, Semantic] = {}
        self._parts = AsyncExitStack()
        self.ledger, self._models = self.own(Ledger(places)), self.own(Models())

    def emit(self, event: Event) -> None:
        if isinstance(event, Spent):
            self.ledger.record(event)
        self.frontend.emit(event)

    async def model(self, settings: Settings | None = None, *, aux: bool = False) -> Model:
        """The model of a session's settings, or of the user's."""
        settings = settings or self.settings
        return await self.frontend.supply_model(settings.model) or await self._models.get(settings, aux=aux)

    def own(self, part: Part) -> Part:
        self._parts.push_async_callback(part.close)
        return part

    async def close(self) -> None:
        await self.tasks.close()
        try:
            await self._parts.aclose()
        except Exception:
            log.exception("Closing failed")

    @cached_property
    def log(self) -> "SessionLog":
        from ..context.log import SessionLog

        return self.own(SessionLog(self.places))

    @cached_property
    def search(self) -> "SessionSearch":
        from ..context.search import SessionSearch

        async def by_meaning() -> "SemanticSessions | None":
            return await semantic.sessions() if (semantic := self.semantic) else None

        return self.own(SessionSearch(self.places, by_meaning))

    @cached_property
    def library(self) -> "Library":
        from ..skills.library import Library

        return Library(self.places)

    @cached_property
    def lookup(self) -> "SkillLookup":
        from ..skills.lookup import SkillLookup

        return SkillLookup(self.library)

    @cached_property
    def skill_usage(self) -> "SkillUsage":
        from ..skills.usage import SkillUsage

        return self.own(SkillUsage(self.places))

    @cached_property
    def ranking(self) -> "Ranking":
        from ..skills.ranking import Ranking

        async def by_meaning(wait: bool) -> "SemanticSkills | None":
            return await semantic.library(wait=wait) if (semantic := self.semantic) else None

        return Ranking(self.library, self.skill_usage, by_meaning)

    @property
    def semantic(self) -> "Semantic | None":
        """None while the setting is off. Asking starts to load the model."""
        if not self.settings.semantic.enabled:
            return None
        from .semantic import Semantic

        model = self.settings.semantic.model
        if model not in self._semantic:
            made = Semantic(model, self.library, self.tasks, self.emit, one_shot=self.one_shot)
            self._semantic[model] = self.own(made)
        return self._semantic[model]

    @cached_property
    def runtime(self) -> "Runtime":
        """All that takes part in a turn."""
        from .runtime import Runtime

        runtime = Runtime(
            frontend=self.frontend,
            emit=self.emit,
            one_shot=self.one_shot,
            settings=lambda: self.settings,
            model=self.model,
            semantic=lambda: self.semantic,
            ledger=self.ledger,
            log=self.log,
            search=self.search,
            library=self.library,
            lookup=self.lookup,
            usage=self.skill_usage,
            ranking=self.ranking,
        )
        return self.own(runtime)
