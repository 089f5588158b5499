"""Mode, model and effort belong to a session."""

import json

import pytest

from tools.drivers.commands import nightdesk
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import Say
from tools.scripted.scripts import call


async def test_a_session_keeps_its_options_across_a_restart_and_others_keep_theirs(workspace, model):
    env = model.env() | {"NIGHTDESK_APPROVAL": "edits"}
    async with editor_on(workspace, env, rich=True) as editor:
        planning, other = [(await editor.ask("Hello."))["sessionId"] for _ in range(2)]
        await editor.command("configure", sessionId=planning, approval="plan", effort="low")
    async with editor_on(workspace, env, rich=True) as editor:
        status = await editor.command("status", sessionId=planning)
        assert (status["approval"], status["effort"]) == ("plan", "low")
        for session in (planning, other):
            model.script = [call("write_file", path=session, content="x"), Say("Done.")]
            await editor.ask("Write it.", sessionId=session)
    assert not (workspace / planning).exists() and (workspace / other).exists()


@pytest.mark.parametrize(
    ("first", "then", "writes"),
    [
        ("flag auto", "", True),
        ("variable edits", "", True),
        ("flag auto", "variable plan", False),
        ("file edits", "file ask", False),
        ("flag plan", "flag edits", True),
    ],
)
def test_the_later_word_on_the_mode_wins(workspace, home, model, first, then, writes):
    def run(how, *more):
        place, _, mode = how.partition(" ")
        if place == "file":
            home.mkdir(exist_ok=True)
            (home / "config.toml").write_text(f'approval = "{mode}"')
        env = model.env() | ({"NIGHTDESK_APPROVAL": mode} if place == "variable" else {})
        flags = ["--approval", mode] if place == "flag" else []
        return json.loads(nightdesk(workspace, "run", "Go.", "--json", *flags, *more, env=env).stdout)

    session = run(first)["sessionId"]
    model.script = [call("write_file", path="new.txt", content="x"), Say("Done.")]
    run(then, "--session", session)
    assert (workspace / "new.txt").exists() == writes


async def test_subagents_draw_on_the_budget_of_their_turn(workspace, model):
    tasks = ("delegate_task", {"tasks": [{"description": "Look."}]})
    reads = (Say(calls=[("search", {"pattern": str(n)})]) for n in range(1_000))
    model.script = lambda seen: Say(calls=[tasks] * 4) if len(model.requests) == 1 else next(reads)
    async with editor_on(
        workspace, model.env("anthropic"), options={"maxTurnCost": 0.02, "model": "claude-sonnet-5-6"}
    ) as editor:
        answer = await editor.ask("Look around.")
        dearest = max(event["usage"]["cost"] for event in editor.of("usage"))
    assert answer["stop"] == "budget" and 0.02 < answer["usage"]["cost"] <= 0.02 + dearest
