"""The loop and its subagents, through the command line."""

import json
import threading

import pytest

from tools.drivers.commands import nightdesk
from tools.scripted.model import PROVIDERS, Say, ScriptedModel
from tools.scripted.scripts import CHECK, LESSON, call, is_review, looks


def run(workspace, model, *flags, provider="openai-compatible", status=0):
    done = nightdesk(workspace, "run", "Work.", "--json", *flags, env=model.env(provider), status=status)
    return json.loads(done.stdout)


def test_the_prompt_and_all_eleven_schemas_are_small(workspace):
    with ScriptedModel() as model:
        run(workspace, model)
    (seen,) = model.requests
    assert len(seen.tools) == 11
    assert len(seen.raw) < 8_600


@pytest.mark.parametrize("provider", PROVIDERS)
def test_broken_calls_do_not_spoil_their_siblings(workspace, provider):
    calls = [
        ("read_file", '{"path": '),
        ("read_file", {"path": "calc.py"}),
        ("fly", {}),
        ("read_file", {"path": []}),
    ]
    with ScriptedModel([Say(calls=calls)]) as model:
        assert run(workspace, model, provider=provider)["stop"] == "done"
    broken, good, unknown, mistyped = model.requests[1].results
    assert "not valid" in broken
    assert "def add" in good
    assert "not available" in unknown
    assert "path" in mistyped


def test_a_call_cut_off_by_the_output_limit_is_not_run(workspace):
    with ScriptedModel(
        [Say(calls=[("write_file", {"path": "half.py", "content": "def"})], finish="length")]
    ) as model:
        run(workspace, model, "--yes")
    assert "output limit" in model.requests[1].results[0]
    assert not (workspace / "half.py").exists()


def test_going_in_circles_is_pointed_out_and_then_stopped(workspace, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_REVIEW_INTERVAL", "0")
    with ScriptedModel(lambda seen: call("search", pattern="add")) as model:
        assert run(workspace, model, status=3)["stop"] == "budget"
    assert len(model.requests) == 12
    assert "repeated this call 3 times" in model.requests[3].results[-1]


@pytest.mark.parametrize(("setting", "requests"), [("max_steps = 4", 4), ("max_turn_cost = 0.0001", 1)])
def test_budgets_end_a_turn(workspace, home, setting, requests):
    home.mkdir()
    (home / "config.toml").write_text(setting)
    with ScriptedModel(looks(9)) as model:
        answer = run(workspace, model, "--model", "claude-sonnet-5-6", provider="anthropic", status=3)
    assert (answer["stop"], len(model.requests)) == ("budget", requests)


@pytest.mark.parametrize("say", [Say("Bad key.", status=401), Say("No.", finish="refusal")])
def test_a_lasting_failure_is_an_error_and_not_a_reply(workspace, say):
    with ScriptedModel([say]) as model:
        assert run(workspace, model, status=1)["stop"] == "error"


def test_with_nobody_to_ask_the_answer_is_no(workspace):
    with ScriptedModel(
        [call("write_file", path="new.py", content="x"), call("shell", command="touch y")]
    ) as model:
        run(workspace, model)
    assert sorted(path.name for path in workspace.iterdir()) == [".git", "calc.py"]


def test_subagents_run_three_at_a_time_and_one_failure_sinks_no_other(workspace):
    together, active, most = threading.Barrier(3, timeout=20), set(), [0]

    def script(seen):
        if "subagent" not in seen.last_user:
            tasks = [{"description": f"Job {n}", "tools": ["write_file", "memory"]} for n in range(7)]
            return Say("Done.") if seen.results else call("delegate_task", tasks=tasks)
        number = int(seen.last_user[-1])
        if number == 4:
            return Say("Bad request.", status=400)
        if seen.results:
            active.discard(number)
            return Say(f"Report {number}.")
        active.add(number)
        most[0] = max(most[0], len(active))
        if number < 3:
            together.wait()
        assert (seen.tools, len(seen.messages)) == (["write_file"], 1)
        return Say(calls=[("write_file", {"path": f"{number}.txt", "content": "x"}), ("delegate_task", {})])

    with ScriptedModel(script) as model:
        session = run(workspace, model, "--yes")["sessionId"]
    (report,) = model.requests[-1].results
    assert most == [3]
    assert report.count("Report") == len(list(workspace.glob("*.txt"))) == 6
    assert "## Task 5\nNot finished." in report
    assert len(json.loads(nightdesk(workspace, "sessions", "list", "--json").stdout)) == 1

    nightdesk(workspace, "undo", session)
    assert not list(workspace.glob("*.txt"))


def test_the_reviewer_can_cite_a_subagents_command_but_not_its_task(workspace):
    task = "Compile the calculator module"
    reviewer = [call("skill_manage", **LESSON | {"evidence": task}), call("skill_manage", **LESSON)]

    def script(seen):
        if is_review(seen):
            return reviewer.pop(0) if reviewer else Say("DONE")
        if seen.results:
            return Say("Done.")
        if task in seen.last_user:
            return call("shell", command=CHECK)
        return call("delegate_task", tasks=[{"description": task}])

    with ScriptedModel(script) as model:
        run(workspace, model, "--yes")
        assert "1 change" in nightdesk(workspace, "review", env=model.env()).stdout
    report, refused, _ = model.requests[-1].results
    assert f"$ {CHECK}" in report
    assert refused.startswith("Error")


@pytest.mark.parametrize(
    ("name", "arguments", "named"),
    [
        ("write_file", {"path": "calc.py", "content": "x", "append": True}, "`append`"),
        ("shell", {"command": "rm calc.py", "cwd": "web"}, "`cwd`"),
        ("delegate_task", {"tasks": [{"description": "Look.", "model": "small"}]}, "`model`"),
    ],
)
def test_an_argument_that_a_tool_lacks_is_refused_by_name(workspace, name, arguments, named):
    before = (workspace / "calc.py").read_text()
    with ScriptedModel([Say(calls=[(name, arguments)]), Say("Done.")]) as model:
        nightdesk(workspace, "run", "Go.", "--yes", env=model.env())
    assert model.requests[1].results == [f"Error: Not run: {name} has no argument {named}."]
    assert (workspace / "calc.py").read_text() == before
