"""Builds the parts that take part in a turn, and joins the learning loop to them."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..agent.approval import Approvals
from ..agent.hints import Hints
from ..agent.tool import Role, Tool
from ..agent.tools import workspace_tools
from ..agent.tools.session_search import session_search_tool
from ..agent.tools.skills import skill_view_tool
from ..agent.turn import Activity
from ..context.ledger import Ledger
from ..context.log import SessionLog
from ..context.search import SessionSearch
from ..core.events import Sink
from ..core.ports import Frontend
from ..core.settings import Settings
from ..review.curator import Curator
from ..review.feedback.log import FeedbackLog
from ..review.outcomes import Outcomes
from ..review.repairs import Repairs
from ..review.schedule import Reviews
from ..review.tools import learning_tools
from ..skills.library import Library
from ..skills.lookup import SkillLookup
from ..skills.ranking import Ranking
from ..skills.usage import SkillUsage
from ..workspace.commands import Commands, sandbox_for
from ..workspace.files import Files
from ..workspace.files.database import EditDatabase
from ..workspace.files.documents import Documents
from .extras import ExtraTools
from .options import SessionOptions
from .prompting import Prompting
from .recall import Recall
from .roles import ModelSource, Roles
from .semantic import Semantic
from .sessions import Sessions
from .turns import Turns


@dataclass(kw_only=True)
class Runtime:
    frontend: Frontend
    emit: Sink
    one_shot: bool
    settings: Callable[[], Settings]
    model: ModelSource
    semantic: Callable[[], Semantic | None]
    ledger: Ledger
    log: SessionLog
    search: SessionSearch
    library: Library
    lookup: SkillLookup
    usage: SkillUsage
    ranking: Ranking

    def __post_init__(self) -> None:
        places, frontend, log, library = self.library.places, self.frontend, self.log, self.library
        documents, edits = Documents(places, frontend), EditDatabase(places)
        self.feedback = FeedbackLog(edits if self.settings().feedback else EditDatabase(None), documents)
        self.files = Files(documents, frontend, edits, self.feedback)
        commands = Commands(places, frontend, sandbox=lambda: sandbox_for(self.settings(), places.root))
        self.options = SessionOptions(log, self.settings)
        extra_tools, repairs = ExtraTools(places, self.settings), Repairs(library)
        hints = Hints(places.root, self.lookup, self.ranking)
        tools: list[Tool[Any]] = [
            *map(hints.wrap, workspace_tools(self.files, commands)),
            skill_view_tool(library, self.ranking),
            *learning_tools(library, repairs),
            session_search_tool(log, self.search),
        ]
        gate = Approvals(places, frontend, self.emit, lambda session: self.options.now(session).approval)
        self.roles = Roles(tools, extra_tools, gate, self.model, log, library, self.ranking, self.lookup)
        self.sessions = Sessions(places, log, self.roles)

        activity, recall = Activity(self.emit), Recall(log, self.settings, self.semantic, self.emit)
        curator = partial(Curator, library, self.usage, self.model, self.emit)
        self.outcomes = Outcomes(log, self.usage, self.feedback)
        self.reviews = Reviews(
            log,
            library,
            self.ledger,
            repairs,
            activity,
            self._learning_role,
            curator,
            self.settings,
            self.emit,
        )
        prompting = Prompting(self.files, library, self.ranking, recall, self.feedback)
        listeners = (self.outcomes.turn_ended, recall.turn_ended, self.reviews.turn_ended)
        self.turns = Turns(
            self.sessions, self.options, self.roles, prompting, activity, listeners, self.emit, self.one_shot
        )

        self._parts = AsyncExitStack()
        for part in (self.files, commands, extra_tools, recall):
            self._parts.push_async_callback(part.close)

    async def close(self) -> None:
        await self.turns.tasks.close()
        await self.reviews.tasks.close()
        await self._parts.aclose()

    async def _learning_role(self, session_id: str) -> Role:
        return await self.roles.agent(await self.options.load(session_id), may_learn=True)
