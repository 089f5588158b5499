"""Builds the parts that take part in a turn, and joins the learning loop to them."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..agent.after_edits import Formatter, NewErrors
from ..agent.approval import Approvals
from ..agent.command_output import recorded
from ..agent.hints import Hints
from ..agent.rules import Rules
from ..agent.situation import Situation
from ..agent.tool import Role, Tool
from ..agent.tools import workspace_tools
from ..agent.tools.session_search import session_search_tool
from ..agent.tools.skills import skill_view_tool
from ..agent.tools.symbol import symbol_tool
from ..agent.turn import Activity
from ..context.ledger import Ledger
from ..context.log import SessionLog
from ..context.search import SessionSearch
from ..core.events import Sink
from ..core.ports import Frontend, LanguageServices
from ..core.settings import Settings
from ..review.curator import Curator
from ..review.feedback.log import FeedbackLog
from ..review.onboarding.upkeep import Onboarding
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
from ..workspace.index import CodeIndex
from ..workspace.runs import RunRecord
from ..workspace.secret_files import SecretFiles
from .briefing import Briefer
from .extras import ExtraTools
from .healing import prepare_library
from .indexing import Indexing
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
        self._parts = AsyncExitStack()
        self._open_workspace()
        self._equip_agent()
        self._join_learning()

    def _open_workspace(self) -> None:
        places, frontend = self.library.places, self.frontend
        self.secrets, self.runs, self.index = SecretFiles(places), RunRecord(places), CodeIndex(places)
        documents, edits = Documents(places, frontend, self.secrets.masker), EditDatabase(places)
        self.feedback = FeedbackLog(edits if self.settings().feedback else EditDatabase(None), documents)
        # An editor that reports on every file is asked once for a reply's edits, and not after each.
        self.files = Files(
            documents, LanguageServices() if frontend.has_language_servers else frontend, edits, self.feedback
        )
        self._commands = Commands(places, frontend, sandbox=lambda: sandbox_for(self.settings(), places.root))
        for part in (self.secrets, self.runs, self.files, self._commands):
            self._parts.push_async_callback(part.close)

    def _equip_agent(self) -> None:
        places, frontend, log, library, files = (
            self.library.places,
            self.frontend,
            self.log,
            self.library,
            self.files,
        )
        self.options, self._repairs = SessionOptions(log, self.settings), Repairs(library)
        self._situation, hints = (
            Situation(places, self.settings),
            Hints(places.root, self.lookup, self.ranking),
        )
        self._rules = Rules(places, self.secrets.masker.mask)
        on_files = [
            recorded(tool, files, self.secrets, self.runs) if tool.kind == "execute" else tool
            for tool in workspace_tools(files, self._commands)
        ]
        tools: list[Tool[Any]] = [
            *map(hints.wrap, on_files),
            *([symbol_tool(files, frontend)] if frontend.has_language_servers else []),
            skill_view_tool(library, self.ranking),
            *learning_tools(library, self._repairs, self.runs.runs, mask=self.secrets.masker.mask),
            session_search_tool(log, self.search, self.secrets.masker.mask),
        ]
        watchers = (
            Formatter(files, self._commands, lambda: self.settings().formatter),
            NewErrors(files, frontend),
            self._rules,
            self._situation,
        )
        extra = ExtraTools(places, self.settings)
        self._parts.push_async_callback(extra.close)
        gate = Approvals(places, frontend, self.emit, lambda session: self.options.now(session).approval)
        self.roles = Roles(
            tools,
            extra,
            gate,
            self._rules,
            self._situation,
            watchers,
            self.model,
            log,
            library,
            self.ranking,
            self.lookup,
        )
        self.sessions = Sessions(places, log, self.roles)

    def _join_learning(self) -> None:
        log, library, settings, emit = self.log, self.library, self.settings, self.emit
        activity, recall = Activity(emit), Recall(log, settings, self.semantic, emit)
        indexing = Indexing(self.index, settings, one_shot=self.one_shot)
        curator = partial(Curator, library, self.usage, self.model, emit)
        self.outcomes = Outcomes(log, self.usage, self.feedback)
        self.reviews = Reviews(
            log,
            library,
            self.ranking,
            self.ledger,
            self._repairs,
            activity,
            self._learning_role,
            curator,
            settings,
            emit,
        )
        self.onboarding = Onboarding(
            self.reviews, lambda: self.roles.agent(settings(), may_learn=True), self.runs.runs, self.secrets
        )
        self.briefer = Briefer(
            self.files, library, self.lookup, self.ranking, self.index, self.runs, settings
        )
        self.turns = Turns(
            self.sessions,
            self.options,
            self.roles,
            Prompting(
                self.files,
                self.secrets,
                library,
                self.briefer,
                self._situation,
                self._rules,
                recall,
                self.feedback,
            ),
            activity,
            preparations=(
                self.secrets.start,
                recall.prepare,
                self.files.tidy,
                partial(prepare_library, library, emit),
                indexing.turn_started,
            ),
            listeners=(
                self.outcomes.turn_ended,
                recall.turn_ended,
                indexing.turn_ended,
                self.reviews.turn_ended,
                self.onboarding.turn_ended,
            ),
            emit=emit,
            one_shot=self.one_shot,
        )
        for part in (recall, indexing):
            self._parts.push_async_callback(part.close)

    async def close(self) -> None:
        await self.turns.tasks.close()
        await self.reviews.tasks.close()
        await self._parts.aclose()

    async def _learning_role(self, session_id: str) -> Role:
        return await self.roles.agent(await self.options.load(session_id), may_learn=True)
