"""Starts runs of `learn`: on request, and after turns if the setting `keep_learning` is on."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from ...agent.tool import Role
from ...agent.turn import FinishedTurn
from ...core.budget import Budget
from ...core.events import Notice
from ...workspace.secret_files import SecretFiles
from ..runs import Ran
from ..schedule import Reviews
from .plan import Findings, survey
from .study import Study

_PAUSE_SECONDS = 3_600


@dataclass
class Onboarding:
    reviews: Reviews
    role: Callable[[], Awaitable[Role]]
    runs: Callable[[], Awaitable[Sequence[Ran]]]
    """The run record, newest first."""
    secrets: SecretFiles

    async def prepare(self, found: Findings, max_cost: float, *, background: bool = False) -> Study:
        """Choose the model. Nothing is imported or sent until the study is run."""
        role = replace(await self.role(), budget=Budget(found.most_calls, max_cost))
        await self.secrets.refresh()
        return Study(self.reviews, role, found, self.runs, self.secrets.masker.mask, background)

    async def turn_ended(self, turn: FinishedTurn) -> None:
        settings = turn.settings
        if (
            turn.answered
            and settings.keep_learning
            and settings.review_interval
            and settings.approval != "plan"
        ):
            self.reviews.in_background(self._catch_up())

    async def _catch_up(self) -> None:
        if not (
            await asyncio.to_thread(self._is_time) and (allowance := await self.reviews.daily_allowance())
        ):
            return
        found = await survey(self.reviews.library.places, self.reviews.log)
        if found.most_calls:
            study = await self.prepare(found, allowance, background=True)
            await study.run()
            if problems := [
                *(f"{p.file}: {p.message}" for p in study.imported.problems[:3]),
                *study.problems,
            ]:
                self.reviews.emit(Notice(message="\n".join(["Learning left something out.", *problems])))

    def _is_time(self) -> bool:
        stamp = self.reviews.library.places.private / "kept-learning"
        if stamp.exists() and time.time() - stamp.stat().st_mtime < _PAUSE_SECONDS:
            return False
        stamp.touch()
        return True
