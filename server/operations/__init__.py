"""Everything that a user can ask for, written once for the command line and the editors.

An operation is `async def verb(app: App, params: SomeShape) -> result`. Over LSP it is the command
`nightdesk.<name>`, whose one argument is `params`. Modules load on first use.
"""

from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any, NamedTuple, get_type_hints

from ..core.importing import lasting_imports
from ..core.shape import Shape

OPERATIONS = {
    "ask": "turns:ask",
    "plan.accept": "turns:accept_plan",
    "brief": "briefing:brief",
    "cancel": "turns:cancel",
    "undo": "changes:undo",
    "redo": "changes:redo",
    "rewind": "rewind:rewind",
    "changes": "changes:changes",
    "changes.revert": "changes:revert",
    "review": "turns:review",
    "compact": "turns:compact",
    "configure": "status:configure",
    "status": "status:status",
    "usage": "status:usage",
    "complete": "completion:complete",
    "doctor": "doctor:doctor",
    "models.local": "doctor:local_models",
    "models.list": "doctor:list_models",
    "index": "sessions:index",
    "sessions.list": "sessions:list_sessions",
    "sessions.search": "sessions:search",
    "sessions.show": "sessions:show",
    "sessions.locate": "sessions:locate",
    "sessions.import": "sessions:import_sessions",
    "sessions.delete": "sessions:delete",
    "skills.list": "skill_list:list_skills",
    "skills.log": "skill_history:log",
    "skills.diff": "skill_history:diff",
    "skills.revert": "skills:revert",
    "skills.pin": "skills:pin",
    "skills.archive": "skills:archive",
    "skills.erase": "skills:erase",
    "skills.restore": "skills:restore",
    "skills.proposals": "skill_history:proposals",
    "skills.accept": "skills:accept",
    "skills.reject": "skills:reject",
    "skills.check": "anchors:check",
    "skills.fix": "anchors:fix",
    "skills.install": "hub:install",
    "skills.update": "hub:update",
    "skills.search": "hub:search",
    "skills.sync": "sync:sync",
    "skills.promote": "sync:promote",
    "learn": "learn:learn",
    "curate": "turns:curate",
    "skills.find": "skill_list:find",
    "skills.scan": "guard:scan",
    "skills.allow": "guard:allow",
    "mcp.adopt": "mcp:adopt",
    "mcp.login": "mcp:login",
    "mcp.logout": "mcp:logout",
    "rules.list": "rules:list_rules",
    "rules.remove": "rules:remove",
    "trajectories.export": "trajectories:export",
    "trajectories.compress": "trajectories:compress",
    "trial": "trial:trial",
    "evolve": "evolve:evolve",
}


class NoParams(Shape):
    pass


class Operation(NamedTuple):
    run: Callable[[Any, Any], Awaitable[Any]]
    params: Any
    result: Any


def load(name: str) -> Operation:
    module, _, function = OPERATIONS[name].partition(":")
    with lasting_imports():
        run = getattr(import_module(f".{module}", __package__), function)
    hints = get_type_hints(run)
    return Operation(run, hints["params"], hints["return"])
