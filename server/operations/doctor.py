"""Checks of the set-up. None of them creates a file, and only `ping` calls a model."""

import asyncio
import os
import re
import shlex
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from .. import VERSION
from ..agent import loop
from ..agent.rules import Rules
from ..app.app import App
from ..core import ripgrep
from ..core.budget import Budget
from ..core.errors import NightdeskError, needs_extra
from ..core.events import Event, Notice, Spent
from ..core.git import git
from ..core.places import config_file
from ..core.settings import Provider, Settings
from ..core.shape import Shape
from ..core.text import counted, one_line
from ..models import LocalServer, choose, model_names
from ..models.ping import ping
from ..workspace.commands.environment import bash
from ..workspace.commands.sandbox import sandbox_problem
from . import NoParams
from .storage_checks import check_storage

_PING_OUTCOMES = {
    "used": ", calls a tool and uses its result",
    "ignored": " and calls a tool, but its next reply did not use the result",
    "no call": ", but it called no tool, and Nightdesk needs one that does",
}


class DoctorParams(Shape):
    ping: bool = False


class ListModelsParams(Shape):
    provider: Provider | None = None
    base_url: str | None = None
    api_key: str | None = None


class Check(Shape):
    name: str
    state: Literal["ok", "warning", "error"]
    detail: str


async def doctor(app: App, params: DoctorParams) -> list[Check]:
    checks = await asyncio.to_thread(_local_checks, app, await _model_checks(app))
    try:
        sessions = await app.log.recent(1)
        checks.append(Check("sessions", "ok", f"last used {sessions[0].updated}" if sessions else "none yet"))
    except NightdeskError as error:
        checks.append(Check("sessions", "error", str(error)))
    try:
        checks.append(Check("checkpoints", "ok", await app.runtime.files.check_checkpoints()))
    except (NightdeskError, OSError) as error:
        checks.append(Check("checkpoints", "error", str(error)))
    if params.ping:
        checks += await _ping(app)
    return checks


async def local_models(app: App, params: NoParams) -> list[LocalServer]:
    """The model servers that run on this machine, for a set-up to offer."""
    local = await asyncio.to_thread(import_module, "..models.local", __package__)
    servers: list[LocalServer] = await local.find_local_servers(app.settings)
    return servers


async def list_models(app: App, params: ListModelsParams) -> list[str]:
    """Check an address and a key before they are saved. Nothing of the saved settings goes along."""
    return await model_names(
        Settings(provider=params.provider, base_url=params.base_url, api_key=params.api_key)
    )


async def _model_checks(app: App) -> list[Check]:
    try:
        if supplied := await app.frontend.supply_model(app.settings.model):
            model = f"{supplied.name}, from the editor"
        else:
            choice = choose(app.settings)
            model = f"{choice.model or 'the only model'} at {choice.server}"
    except NightdeskError as error:
        return [Check("model", "error", str(error)), *map(_offer, await local_models(app, NoParams()))]
    return [Check("model", "ok", f"{model}; approval mode {app.settings.approval}")]


def _offer(server: LocalServer) -> Check:
    if not server.models:
        return Check("local", "warning", f"{server.name} runs at {server.base_url}, but has no model yet")
    variables = f"NIGHTDESK_BASE_URL={server.base_url} NIGHTDESK_MODEL={shlex.quote(server.models[0])}"
    listed = ", ".join(server.models[:10])
    return Check("local", "ok", f"{server.name} runs here with {listed}. To use it: export {variables}")


async def _ping(app: App) -> list[Check]:
    notices: list[Check] = []

    def emit(event: Event) -> None:
        if isinstance(event, Notice):
            notices.append(Check("ping", "warning", event.message))
        elif isinstance(event, Spent):
            app.emit(event)

    try:
        model = await app.model()
        outcome = await ping(lambda request: loop.complete("doctor", model, request, emit, Budget()))
    except NightdeskError as error:
        return [*notices, Check("ping", "error", str(error))]
    detail = f"the model answers{_PING_OUTCOMES[outcome]}; its window is {model.window:,} tokens"
    return [Check("ping", "ok" if outcome == "used" else "warning", detail), *notices]


def _local_checks(app: App, model: list[Check]) -> list[Check]:
    root, config = app.places.root, config_file()
    sandbox = sandbox_problem()
    return [
        Check("nightdesk", "ok", f"{VERSION}, on Python {sys.version.split()[0]}"),
        Check("settings", "ok", str(config) if config.exists() else f"defaults (there is no {config})"),
        *model,
        _check("git", lambda: _git(root)),
        _check("ripgrep", ripgrep.executable),
        _check("shell", lambda: str(bash())),
        _check("sqlite", _sqlite),
        _check("home", lambda: _writable(app.places.home)),
        Check("sandbox", "warning" if sandbox else "ok", f"none: {sandbox}" if sandbox else "bubblewrap"),
        *_semantic(app),
        *(Check(*found) for found in check_storage(app.library)),
        _check(
            "skills",
            lambda: f"{counted(len(app.library.skills()), 'skill')}; the store is {app.places.store}",
        ),
        *(Check("skills", "warning", str(problem)) for problem in app.library.problems()),
        *_rules(app),
    ]


def _rules(app: App) -> list[Check]:
    """The instruction files that a new session would get, and those that are cut or refused."""
    found = Rules(app.places).for_prompt(app.settings.context_window)
    names = one_line(", ".join(found.loaded + found.later), 2_000) or "no instruction file, such as AGENTS.md"
    return [
        Check("rules", "ok", names),
        *(Check("rules", "warning", one_line(p, 400)) for p in found.problems),
    ]


def _check(name: str, describe: Callable[[], str]) -> Check:
    try:
        return Check(name, "ok", describe())
    except (NightdeskError, OSError, sqlite3.Error) as error:
        return Check(name, "error", str(error))


def _git(root: Path) -> str:
    version = git(root, "version").decode().strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < (2, 32):
        raise NightdeskError(
            f"{version} is too old: it ignores the settings that keep a repository's hooks and filters "
            "from running. Install git 2.32 or later."
        )
    return version


def _semantic(app: App) -> list[Check]:
    """It takes both the extra and the setting, and either is easy to miss."""
    settings = app.settings.semantic
    installed = all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers")))
    if installed and not settings.enabled:
        advice = f"put `enabled = true` under [semantic] in {config_file()}"
        return [Check("semantic", "warning", f"installed but off: {advice}")]
    if settings.enabled and not installed:
        return [Check("semantic", "error", f"enabled, but it {needs_extra('semantic')}")]
    return [Check("semantic", "ok", settings.model)] if installed else []


def _sqlite() -> str:
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript("CREATE VIRTUAL TABLE a USING fts4(x); CREATE VIRTUAL TABLE b USING fts5(x)")
    return f"{sqlite3.sqlite_version}, with full-text search"


def _writable(folder: Path) -> str:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise NightdeskError(f"Cannot write to {nearest}. Fix that, or set NIGHTDESK_HOME.")
    return str(folder)
