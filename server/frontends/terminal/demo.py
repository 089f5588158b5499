"""`nightdesk demo`: the whole learning loop, on a sample project in a temporary folder."""

import asyncio
import json
import os
import shutil
import sys
import tempfile
from functools import cached_property
from pathlib import Path

import click
from msgspec.structs import replace

from ...app.app import App
from ...app.shapes import Answer, AskParams
from ...core.errors import ModelError, NightdeskError
from ...core.events import Sink, Text
from ...core.git import git
from ...core.messages import Message, ToolCall, Usage
from ...core.places import Places
from ...core.ports import Model, Reply, Request
from ...core.settings import Settings, load_settings
from ...models import choose
from ...operations import turns
from .shared import say, yes_option
from .terminal import Terminal

_SAMPLE = Path(__file__).with_name("sample")
_FIRST_TASK = "A test of this project fails. Find it and fix the cause."
_SECOND_TASK = "Raise the shipping rate of the europe zone to 950 cents."
_REPLAY_NOTICE = (
    "No model is configured, so this demo REPLAYS recorded, model-written replies.\n"
    "The loop, the tools and git are real; it shows nothing of a model's ability.\n"
    "`nightdesk doctor` tells how to set a model."
)


@click.command()
@yes_option
def demo(yes: bool) -> None:
    """Fix a test in a sample project, learn a skill from that, and use it."""
    settings = replace(load_settings(), mcp_servers={}, honcho=None)
    folder = Path(tempfile.mkdtemp(prefix="nightdesk-demo-"))
    project = folder / "project"
    shutil.copytree(_SAMPLE / "project", project, ignore=shutil.ignore_patterns("__pycache__"))
    os.environ["NIGHTDESK_HOME"] = str(folder / "home")
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # edits within one second would otherwise run stale bytecode
    os.environ.pop("PYTHONSAFEPATH", None)
    try:
        choice = choose(settings)
    except ModelError:
        if settings.provider or settings.base_url:
            raise
        say(_REPLAY_NOTICE, fg="yellow")
        app = App(Places(project), Settings(approval="edits"), ReplayTerminal(yes=True, quiet=False))
    else:
        say(f"Using {choice.model or 'the model'} at {choice.server}.")
        app = App(Places(project), replace(settings, approval="auto"), Terminal(yes=yes, quiet=False))
    asyncio.run(_show(app))
    say(f"\nThe project is kept in {project}.")


async def _show(app: App) -> None:
    try:
        _heading(f"1. A task: {_FIRST_TASK}")
        answer = await _ask(app, _FIRST_TASK)
        if not (await app.log.get_state(answer.session_id)).get("reviewed_through"):
            await turns.review(app, turns.SessionParams(answer.session_id))
        _heading("2. What it learned: git -C .nightdesk log -p")
        store = app.places.store
        history = (
            await asyncio.to_thread(
                git, store, "log", "-p", "--", "*.md", env={"GIT_LITERAL_PATHSPECS": "0"}, check=False
            )
            if store.is_dir()
            else b""
        )
        say(history.decode(errors="replace").strip() or "This model's review found nothing worth keeping.")
        _heading(f"3. A second task, in a new session: {_SECOND_TASK}")
        if app.settings.briefing:  # A turn does not wait for the code index, and the demo allows it no time.
            await app.runtime.briefer.index.refresh()
        await _ask(app, _SECOND_TASK)
    finally:
        await app.close()


async def _ask(app: App, prompt: str) -> Answer:
    answer = await turns.ask(app, AskParams(prompt))
    if answer.stop in ("error", "cancelled"):
        raise NightdeskError("The demo did not finish.")
    await app.runtime.reviews.tasks.finish()
    return answer


def _heading(text: str) -> None:
    say(f"\n{text}\n", bold=True)


class Recording:
    name, window, compact_at = "recorded-replies", 200_000, None

    def __init__(self) -> None:
        text = (_SAMPLE / "replies.json").read_text("utf-8").replace("PYTHON", Path(sys.executable).name)
        self._replies = enumerate(json.loads(text)["replies"])

    async def complete(self, request: Request, emit: Sink) -> Reply:
        number, reply = next(self._replies, (0, None))
        if reply is None:
            raise ModelError("The run went differently from the recording, which has no more replies.")
        calls = (
            ToolCall(f"call_{number}_{n}", name, json.dumps(arguments))
            for n, (name, arguments) in enumerate(reply.get("calls", ()))
        )
        message = Message(role="assistant", text=reply.get("text", ""), calls=tuple(calls))
        emit(Text(text=message.text))
        return Reply(message, Usage(), "done")


class ReplayTerminal(Terminal):
    @cached_property
    def _recording(self) -> Recording:
        return Recording()

    async def supply_model(self, name: str | None) -> Model:
        return self._recording
