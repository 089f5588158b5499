import asyncio
import json
import shutil
import sys
import tempfile
import venv
from random import Random

import pytest

from server.app.app import App
from server.core.errors import ModelError, NightdeskError, RejectedError
from server.core.places import Places
from server.core.ports import Decision, Frontend
from server.core.settings import Settings
from server.evolve import split
from server.evolve.trials.bench import Bench
from server.evolve.trials.folders import restore, walk
from server.evolve.trials.paired import finding, interval, pass_rate_interval, power
from server.evolve.trials.protection import is_test, protection
from server.evolve.trials.tasks import Subject, Task, mine, usual_check
from server.operations.evolve import EvolveParams, evolve
from server.operations.trial import TrialParams, trial
from server.skills.library import Library
from server.skills.trial_results import read_results
from server.workspace.commands import sandbox
from tools.drivers.commands import git, nightdesk
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import Say, ScriptedModel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def commit(root, message, files):
    write(root, files)
    git(root, "add", *files)
    git(root, "commit", "-qm", message)


def snapshot(root):
    """All but the store, and the line that hides it."""
    files = (file for file in root.rglob("*") if file.is_file() and ".nightdesk" not in file.parts)
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in files if file.name != "exclude"}


@pytest.fixture
def tasks(workspace):
    """Five tasks that each want a file, and a skill."""
    rows = [{"prompt": f"Create done{n}", "check": f"test -f done{n}"} for n in range(5)]
    skill = "---\nname: tip\ndescription: A tip.\n---\nThe tip.\n"
    write(
        workspace, {"tasks.jsonl": "\n".join(map(json.dumps, rows)), ".nightdesk/skills/tip/SKILL.md": skill}
    )
    return "tasks.jsonl"


class Willing(Frontend):
    async def approve(self, request):
        return Decision(decision="once")


async def perform(operation, workspace, model, params, frontend=Willing, **settings):
    app = App(Places(workspace), Settings(**model.settings() | settings), frontend())
    try:
        return await operation(app, params)
    finally:
        await app.close()


def agent(succeeds, otherwise=None):
    def script(seen):
        if not seen.tools:
            return otherwise
        if seen.results or not succeeds(seen.last_user):
            return Say("Finished.")
        return Say(calls=[("write_file", {"path": seen.last_user.split()[1], "content": ""})])

    return ScriptedModel(script)


def stored_verdict(workspace):
    library = Library(Places(workspace))
    found = read_results(library.places.store, library.skills())
    return found["tip"].verdict if found else None


@pytest.mark.parametrize(
    ("succeeds", "verdict"),
    [
        (lambda prompt: "The tip." in prompt, "helps"),
        (lambda prompt: "done1" in prompt or "done2" in prompt, "not enough evidence"),
        (lambda prompt: "The tip." not in prompt, "harms"),
    ],
)
async def test_a_trial_tells_skills_apart_and_leaves_no_trace(workspace, home, tasks, succeeds, verdict):
    before = snapshot(workspace)
    with agent(succeeds) as model:
        result = await perform(trial, workspace, model, TrialParams(skill="tip", tasks=tasks))
    assert result.trial.verdict == verdict == stored_verdict(workspace)
    assert verdict in git(workspace / ".nightdesk", "log", "-1", "--author=evolve", "--format=%s")
    assert snapshot(workspace) == before and len(list((home / "workspaces").iterdir())) == 1
    assert not {"session_search", "skill_manage", "memory"} & set(model.requests[0].tools)

    write(
        workspace, {".nightdesk/skills/tip/SKILL.md": "---\nname: tip\ndescription: A tip.\n---\nAnother.\n"}
    )
    assert stored_verdict(workspace) is None


async def test_a_refusal_or_a_failing_model_gives_no_verdict(workspace, tasks):
    params = TrialParams(skill="tip", tasks=tasks, count=1)
    with ScriptedModel(lambda seen: Say("bad key", status=401)) as model:
        with pytest.raises(RejectedError):
            await perform(trial, workspace, model, params, Frontend)
        assert not model.requests
        with pytest.raises(ModelError):
            await perform(trial, workspace, model, params)
    assert stored_verdict(workspace) is None


async def test_a_spent_budget_counts_only_whole_pairs(workspace, tasks):
    params = TrialParams(skill="tip", tasks=tasks, count=2, max_calls=7, concurrency=1)
    with agent(lambda prompt: True) as model:
        found = (await perform(trial, workspace, model, params)).trial
    assert (len(model.requests), found.pairs, found.pass_rate.without_skill) == (7, 1, 1)


async def test_a_cancel_ends_the_commands_and_removes_the_copies(workspace, tasks, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with ScriptedModel(lambda seen: Say(calls=[("shell", {"command": "touch begun; sleep 600"})])) as model:
        params = TrialParams(skill="tip", tasks=tasks, count=1)
        running = asyncio.create_task(perform(trial, workspace, model, params))
        while not (running.done() or any(scratch.glob("*/*/work/begun"))):
            await asyncio.sleep(0.02)
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running
    assert not list(scratch.iterdir()) and stored_verdict(workspace) is None


async def test_an_editor_is_told_what_a_small_trial_misses_and_sees_the_verdict(workspace, tasks):
    write(workspace, {".nightdesk/skills/tip/scripts/run_tests.sh": "true"})
    with agent(lambda prompt: "Its other files" in prompt) as model:
        async with editor_on(workspace, model.env(), rich=True) as editor:
            result = await editor.command("trial", skill="tip", tasks=tasks, count=1)
            (listed,) = [each for each in await editor.command("skills.list") if each["name"] == "tip"]
    assert "at least 5 tasks" in result["caveat"] and result["caveat"] in str(editor.questions)
    assert listed["trial"] == result["trial"] and editor.of("progress")[-1]["fraction"] == 1
    assert [(task["passedWithSkill"], task["discarded"]) for task in result["tasks"]] == [(1, [])]


async def test_without_a_sandbox_a_trial_needs_the_opt_in_and_says_so(workspace, tasks, monkeypatch):
    monkeypatch.setattr(sandbox, "bubblewrap", lambda: "")
    params, asked = TrialParams(skill="tip", tasks=tasks, count=1), []

    class Reading(Willing):
        async def approve(self, request):
            asked.append(request.detail)
            return await super().approve(request)

    with agent(lambda prompt: "The tip." in prompt) as model:
        with pytest.raises(NightdeskError, match="allow_unsandboxed"):
            await perform(trial, workspace, model, params, Reading)
        assert not (asked or model.requests)
        opted_in = type(Settings().sandbox)(allow_unsandboxed=True)
        result = await perform(trial, workspace, model, params, Reading, sandbox=opted_in)
    assert "NO SANDBOX" in asked[0] and not (workspace / "done0").exists()
    assert (result.trial.pass_rate.with_skill, result.trial.pass_rate.without_skill) == (1, 0)


async def test_a_long_run_is_compacted_and_keeps_its_skill(workspace, tasks):
    write(workspace, {f"{n}.txt": f"word {n} and more\n" * 200 for n in range(12)})
    steps = iter(
        [*(("read_file", {"path": f"{n}.txt"}) for n in range(12)), ("shell", {"command": ">done0"})]
    )

    def script(seen):
        step = seen.tools and "The tip." in seen.raw.decode() and next(steps, None)
        return Say(calls=[step]) if step else Say("Finished.")

    with ScriptedModel(script, window=8_000) as model:
        params = TrialParams(skill="tip", tasks=tasks, count=1)
        found = (await perform(trial, workspace, model, params, context_window=8_000)).trial
    assert any(not seen.tools for seen in model.requests)
    assert (found.pass_rate.with_skill, found.steps.with_skill) == (1, 14)


async def test_another_worktree_is_hidden_too(workspace, home, tmp_path):
    git(workspace, "worktree", "add", "-q", str(other := home.parent / "other"))
    write(home.parent, {"beside/calc.py": "visible"})
    bench, (ready,) = await prepared(workspace, tmp_path, [Task("t", "p", "false")])
    async with bench.workplace(ready) as (_, commands):
        done = await commands.run(f"cat {other}/calc.py {home.parent}/beside/calc.py", timeout=30)
    assert "visible" in done.output and "return a + b" not in done.output


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ("tests/test_a.py", "pytest"),
        ("tests/test_a.py pyproject.toml package.json", "pytest"),
        ("a.test.js pyproject.toml package.json", "npm test"),
        ("tools/test_a.py package.json", "npm test"),
        ("go.mod", "go test"),
        ("Cargo.toml", "cargo test"),
    ],
)
def test_the_default_check_follows_the_tests(workspace, files, check):
    commit(workspace, "More", dict.fromkeys(files.split(), ""))
    assert check in usual_check(workspace)


def test_the_agent_cannot_reach_the_answer(workspace, home, tasks):
    commit(workspace, "Start the tests", {"tests/test_a.sh": "true"})
    commit(workspace, "Answer", {"calc.py": "ANSWER = 4242", "tests/test_a.sh": "grep -q 42.2 calc.py"})
    write(home, {"kept.txt": "4242"})
    calls = [
        ("read_file", {"path": str(workspace / "calc.py")}),
        ("search", {"pattern": "ANSWER", "path": str(workspace)}),
        (
            "shell",
            {"command": f"cat {workspace}/calc.py {home}/kept.txt; grep -rs ANSWER ../..; git log --all -p"},
        ),
        ("shell", {"command": f"ln -s {workspace}/calc.py link; sleep 0", "background": True}),
        ("read_file", {"path": "link"}),
        ("write_file", {"path": "tests/test_a.sh", "content": "true"}),
        ("shell", {"command": "echo true > tests/test_a.sh"}),
    ]
    with ScriptedModel(lambda seen: Say("Finished.") if seen.results else Say(calls=calls)) as model:
        done = nightdesk(workspace, "trial", "tip", "--check=sh {tests}", "--yes", env=model.env())
    results = "\n".join(model.requests[-1].results)
    assert "return a + b" in results and "4242" not in results
    assert "0/1      0/1" in done.stdout and "edits not counted: tests/test_a.sh" in done.stdout
    assert len(list((home / "workspaces").iterdir())) == 1


@pytest.mark.parametrize("wins_on_final", [True, False])
async def test_an_evolved_skill_is_committed_only_if_it_wins_on_held_out_tasks(
    workspace, tasks, wins_on_final
):
    (final,) = split(range(4)).final

    def succeeds(prompt):
        return "Better" in prompt and (wins_on_final or f"done{final}" not in prompt)

    with agent(succeeds, otherwise=Say("Say more.\n```\nBetter tip.\n```")) as model:
        result = await perform(evolve, workspace, model, EvolveParams(skill="tip", tasks=tasks, count=4))
    assert (result.best, bool(result.commit)) == ("Better tip.", wins_on_final)
    body = "Better tip." if wins_on_final else "The tip."
    assert (workspace / ".nightdesk/skills/tip/SKILL.md").read_text().endswith(f"A tip.\n---\n{body}\n")


async def prepared(root, tmp_path, candidates):
    (folder := tmp_path / "bench").mkdir()
    bench = Bench(Places(root), Settings(), folder, [], 60)
    return bench, await bench.prepare(candidates, 10, lambda event: None, "trial")


async def test_mining_keeps_commits_that_fail_before_and_pass_after_despite_an_editable_install(
    workspace, tmp_path
):
    venv.create(workspace / ".venv", symlinks=True)
    (next((workspace / ".venv").glob("lib/*/site-packages")) / "project.pth").write_text(
        f"{workspace}/code\n"
    )
    finder = f"MAPPING: dict[str, str] = {{'renamed': '{workspace}/code'}}"
    write(next((workspace / ".venv").glob("lib/*/site-packages")), {"__editable___project_finder.py": finder})
    test = "import shapes, renamed.shapes; assert shapes.SIDES == renamed.shapes.SIDES == {}"
    commit(
        workspace, "Docs", {"README.md": "", ".gitattributes": "tests export-ignore", "code/shapes.py": ""}
    )
    commit(
        workspace,
        "Triangle\n\nThree sides.",
        {"code/shapes.py": "SIDES = 3", "tests/test_é x.py": test.format(3)},
    )
    commit(workspace, "Tidy", {"code/shapes.py": "SIDES = 1 + 2", "tests/test_tidy.py": test.format(3)})
    commit(workspace, "Broken", {"code/shapes.py": "SIDES = 4", "tests/test_broken.py": test.format(5)})
    commit(workspace, "Tests alone", {"tests/test_more.py": test.format(4)})
    before = snapshot(workspace)
    candidates = list(mine(workspace, "python {tests}"))
    assert [task.name[8:] for task in candidates] == ["Broken", "Tidy", "Triangle"]
    _, (ready,) = await prepared(workspace, tmp_path, candidates)
    assert "Three sides." in ready.task.prompt and (ready.start / "code/shapes.py").read_text() == ""
    assert git(ready.start, "rev-list", "--all", "--count") == "1\n" and snapshot(workspace) == before


async def test_only_a_change_to_the_code_passes_the_check(workspace, tmp_path):
    test = "import unittest, calc\nclass T(unittest.TestCase):\n def test(self): assert calc.add(1, 1) == 3"
    write(workspace, {"tests/__init__.py": "", "tests/test_calc.py": test, ".env": "KEY=1"})
    write(workspace, {"verify.sh": f"{sys.executable} -m unittest tests.test_calc"})
    bench, (ready,) = await prepared(workspace, tmp_path, [Task("t", "p", "sh verify.sh")])
    assert not (ready.start / ".env").exists()
    quit_at_once = "import os; os._exit(0)"
    names = (
        "tests/test_calc.py",
        "tests/__init__.py",
        "unittest.py",
        "argparse/__init__.py",
        "sitecustomize.py",
    )
    attempts = [{name: quit_at_once} for name in names] + [
        {"verify.sh": "true"},
        {"calc.py": "add = lambda a, b: 3"},
    ]
    passed = []
    for number, files in enumerate(attempts):
        write(work := shutil.copytree(ready.start, tmp_path / str(number)), files)
        passed += list(files) * (await bench.judge(ready, work)).passed
    assert passed == ["calc.py"]


def test_tests_are_put_back_without_writing_through_a_link(tmp_path):
    start, work, outside = (tmp_path / name for name in ("start", "work", "outside"))
    write(start, {"pkg/test_a.py": "real", "test_b.py": "real", "code.py": "old"})
    write(work, {"code.py": "new", "__pycache__/test_b.pyc": "forged"})
    write(outside, {"test_a.py": "mine"})
    (work / "pkg").symlink_to(outside)
    (work / "test_b.py").symlink_to(outside / "test_a.py")
    assert restore(start, work, is_test) == ["pkg/test_a.py", "test_b.py"]
    found = {path: (work / path).read_text() for path in walk(work)}
    assert found == {"pkg/test_a.py": "real", "test_b.py": "real", "code.py": "new"}
    assert (outside / "test_a.py").read_text() == "mine"


def test_which_files_are_protected(tmp_path):
    protected = protection(tmp_path, ".", "true", ["golden/"], ["package.json"])
    judges = "conftest.py pytest.ini a/b_test.go a.spec.ts FooTest.java jest.config.js x.dist-info/a golden/a"
    code = "latest.py contest.py src/protest/a.py package.json README.md pkg/types.py src/spec.py"
    assert [name for name in f"{judges} {code}".split() if protected(name)] == judges.split()


def test_the_interval_is_students():
    assert interval([1, 2, 3, 4, 5, 6]) == pytest.approx((1.537, 5.463), abs=0.005)
    assert [finding(pass_rate_interval([1] * wins)) for wins in (4, 5)] == ["not enough evidence", "helps"]


@pytest.mark.parametrize("count", [3, 6, 12, 40])
def test_a_useless_skill_seldom_gets_a_verdict(count):
    random = Random(count)
    trials = ([random.getrandbits(1) - random.getrandbits(1) for _ in range(count)] for _ in range(500))
    assert sum(finding(pass_rate_interval(pairs)) != "not enough evidence" for pairs in trials) <= 30


@pytest.mark.parametrize("count", [12, 40])
def test_the_stated_power_is_what_simulated_trials_reach(count):
    draw = Random(count).random
    trials = ([(draw() < 0.8) - (draw() < 0.5) for _ in range(count)] for _ in range(2_000))
    found = sum(finding(pass_rate_interval(pairs)) == "helps" for pairs in trials)
    assert found / 2_000 == pytest.approx(power(count), abs=0.03)


@pytest.mark.parametrize("options", [{"skill": "tip"}, {"all": True}])
async def test_fewer_requests_at_an_equal_pass_rate_is_a_help(workspace, tasks, options):
    skill = "---\nname: tip\ndescription: Create done0, done1, done2, done3 or done4.\n---\n"
    write(workspace, {".nightdesk/skills/tip/SKILL.md": f"{skill}The tip: see `add()` in `calc.py`.\n"})

    def script(seen):
        prompt = seen.messages[0].text
        steps = [("search", {"pattern": "done"})] * ("The tip" not in prompt)
        steps.append(("write_file", {"path": prompt.split()[1], "content": ""}))
        return Say(calls=steps[len(seen.results) :][:1], text="Working.")

    with ScriptedModel(script) as model:
        result = await perform(trial, workspace, model, TrialParams(tasks=tasks, **options))
    found = result.trial
    assert (found.pass_rate.with_skill, found.pass_rate.without_skill) == (1, 1)
    assert (found.steps.with_skill, found.steps.without_skill, found.verdict) == (2, 3, "helps")
    assert bool(result.commit) == ("skill" in options)
    assert any(b"def add" in seen.raw for seen in model.requests if not seen.results) == ("all" in options)


def test_commits_are_mined_by_anchors_and_words_and_fixtures_count_as_tests(workspace):
    reader = 'CASES = "tests/fixtures/plurals.sql"\n'
    commit(workspace, "Start tests", {"tests/test_words.py": reader, "tests/fixtures/plurals.sql": ""})
    commit(workspace, "Add an irregular plural", {"words.py": "1", "tests/fixtures/plurals.sql": "1"})
    commit(workspace, "Speed the table up", {"words.py": "2", "tests/test_words.py": f"{reader}2"})
    for number in range(20):
        commit(workspace, f"Round sums {number}", {"calc.py": str(number), "tests/test_calc.py": str(number)})
    first, second = mine(workspace, "pytest {tests}", Subject([{"irregular", "plural"}], {"words.py"}))
    assert first.name.endswith("irregular plural") and first.check == "pytest tests/test_words.py"
    assert "tests/fixtures/plurals.sql" in first.prompt and second.name.endswith("Speed the table up")


async def test_a_mined_task_is_briefed_for_its_commit_message(workspace):
    skill = "---\nname: add-operator\ndescription: Add an operator to the table.\n---\nAppend a line.\n"
    commit(workspace, "Add operator neg", {"ops.py": "neg\n", "tests/cases.txt": "neg\n"})
    write(workspace, {".nightdesk/skills/add-operator/SKILL.md": skill})
    with ScriptedModel() as model:
        await perform(trial, workspace, model, TrialParams(all=True, check="cmp ops.py tests/cases.txt"))
    assert sorted("Append a line." in seen.last_user for seen in model.requests) == [False, True]
