import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tools.drivers.commands import NIGHTDESK, nightdesk
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import Say, ScriptedModel

EXAMPLES = Path(__file__).parents[2] / "examples"
SOLUTIONS = {
    "regex": r"(?<![\d.])(?!\d\d\.\d\d\.\d{4})(\d+\.\d+(?:\.\d+)?(?:-[a-z]+(?:\.\d+)?)?)(?!\.?\d)",
    "sql": "SELECT name, sum(total) FROM customers c JOIN orders ON customer_id = c.id "
    "WHERE country = :country AND status != 'refunded' GROUP BY c.id HAVING sum(total) >= :minimum",
    "command": "import re, unicodedata\n"
    "title = unicodedata.normalize('NFKD', input()).encode('ascii', 'ignore').decode().lower()\n"
    "print('-'.join(re.findall('[a-z0-9]+', title.replace('&', 'and').replace(chr(39), ''))))",
}


def variant(text, **fields):
    return Say(f"A change.\n```\n{text}\n```", **fields)


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(EXAMPLES, tmp_path / "examples"))


@pytest.mark.parametrize("kind", ["regex", "sql"])
def test_each_example_can_be_solved(folder, kind):
    with ScriptedModel([variant(SOLUTIONS[kind])]) as model:
        options = ["--json", "--children=1"]
        result = json.loads(
            nightdesk(folder, "evolve", f"{kind}/spec.toml", *options, env=model.env()).stdout
        )
    assert result["bestScores"] == {"train": 1, "holdout": 1, "final": 1} != result["seedScores"]
    assert Path(result["report"]).with_name("best.txt").read_text().strip() == SOLUTIONS[kind]


def test_a_prompt_run_keeps_within_its_calls_and_still_scores_the_final_cases(folder):
    lines = (folder / "prompt/cases.jsonl").read_text().splitlines()
    teams = {case["input"]: case["expected"] for case in map(json.loads, lines)}

    def script(seen):
        if seen.last_user not in teams:
            return variant(f"Name the team. {len(model.requests)}")
        team = teams[seen.last_user]
        return Say(f"{team.title()}." if "Name" in seen.system and team != "sales" else "Hard to say")

    with ScriptedModel(script) as model:
        options = ["--max-calls=50", "--concurrency=1"]
        printed = nightdesk(folder, "evolve", "prompt/spec.toml", *options, env=model.env()).stdout
    assert len(model.requests) == 50
    assert "Variant 1 beats the seed" in printed and "The budget is spent" in printed


async def test_an_editor_is_asked_and_gets_progress_and_the_result(folder):
    with ScriptedModel([variant(SOLUTIONS["command"])]) as model:
        async with editor_on(folder, model.env(), rich=True) as editor:
            result = await editor.command("evolve", spec="command/spec.toml", children=1)
    assert result["bestScores"] == {"train": 1, "holdout": 1, "final": 1} != result["seedScores"]
    assert len(editor.questions) == 1 and editor.of("progress")[-1]["fraction"] == 1


def test_the_api_example_runs():
    done = subprocess.run([sys.executable, EXAMPLES / "api/stopwords.py"], capture_output=True, text=True)
    assert "beats the seed" in done.stdout


def test_a_command_or_a_large_budget_in_a_spec_needs_a_yes(folder):
    spec = folder / "regex/spec.toml"
    spec.write_text(spec.read_text() + "max_cost = 500\n")
    with ScriptedModel() as model:
        for kind, shown in (("command", "python3 slug.py"), ("regex", "$500.00")):
            assert shown in nightdesk(folder, "evolve", f"{kind}/spec.toml", env=model.env(), status=1).stderr
    assert not model.requests


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_an_interrupted_run_leaves_a_report_and_resumes(folder):
    waiting = threading.Event()

    def script(seen):
        if len(model.requests) == 2:
            waiting.set()
            return variant("never seen", stall=60)
        return variant(r"\d+\.\d+\.\d+" if len(model.requests) == 1 else SOLUTIONS["regex"])

    arguments = ["evolve", "regex/spec.toml", "--concurrency=1"]
    with ScriptedModel(script) as model:
        env = os.environ | model.env()
        run = subprocess.Popen(
            [NIGHTDESK, *arguments], cwd=folder, env=env, stderr=subprocess.PIPE, text=True
        )
        assert waiting.wait(60)
        run.send_signal(signal.SIGINT)
        report = run.communicate()[1].partition("The report so far: ")[2].splitlines()[0]
        assert "interrupted" in Path(report).read_text()
        done = nightdesk(folder, *arguments, env=model.env())
    assert "Resuming after 1 variant" in done.stderr and "Variant 2 beats" in done.stdout
