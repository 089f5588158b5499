"""Wiring for one workspace. Each part is imported and built on first use."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TYPE_CHECKING

from ..core.events import Event
from ..core.places import Places
from ..core.ports import Frontend, Model, Writer
from ..core.settings import Settings

if TYPE_CHECKING:
    from ..context.log import SessionLog
    from ..context.search import SessionSearch
    from ..models import Models
    from ..skills.library import Library
    from ..skills.ranking import Ranking
    from ..skills.usage import SkillUsage


class App:
    def __init__(self, places: Places, settings: Settings, frontend: Frontend) -> None:
        self.places, self.settings, self.frontend = places, settings, frontend
        self._closers: list[Callable[[], Awaitable[None]]] = []

    def emit(self, event: Event) -> None:
        self.frontend.emit(event)

    @cached_property
    def models(self) -> "Models":
        from ..models import Models

        models = Models()
        self._closers.append(models.close)
        return models

    async def model(self, *, aux: bool = False) -> Model:
        return await self.models.get(self.settings, aux=aux)

    async def writer(self, role_name: str, *, aux: bool = False) -> Writer:
        from ..agent.loop import writer

        return writer(role_name, await self.model(aux=aux), self.emit)

    @cached_property
    def log(self) -> "SessionLog":
        from ..context.log import SessionLog

        log = SessionLog(self.places)
        self._closers.append(log.close)
        return log

    @cached_property
    def search(self) -> "SessionSearch":
        from ..context.search import SessionSearch

        search = SessionSearch(self.places)
        self._closers.append(search.close)
        return search

    @cached_property
    def library(self) -> "Library":
        from ..skills.library import Library

        return Library(self.places)

    @cached_property
    def skill_usage(self) -> "SkillUsage":
        from ..skills.usage import SkillUsage

        usage = SkillUsage(self.places)
        self._closers.append(usage.close)
        return usage

    @cached_property
    def ranking(self) -> "Ranking":
        from ..skills.ranking import Ranking

        return Ranking(self.library, self.skill_usage)

    async def close(self) -> None:
        while self._closers:
            await self._closers.pop()()
