"""Runs the tutorial's commands as they are written, with a scripted model."""

import os
import re
import subprocess
from pathlib import Path

from tools.scripted.model import Say

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"
LESSON = {
    "action": "create",
    "name": "add-zone",
    "reason": "Rates are built from the CSV file",
    "evidence": "rates.py is built from rates.csv",
    "description": "Add a shipping zone, or change its rate in cents.",
    "content": "Add a row to `rates.csv`, then run `python3 build.py`.",
}


def add_zone(row):
    edit = ("edit_file", {"path": "rates.csv", "old": "europe,890", "new": f"europe,890\n{row}"})
    return [Say(calls=[edit, ("shell", {"command": "python3 build.py"})]), Say("Added.")]


def test_the_tutorial_leads_from_a_task_to_a_lesson_its_use_and_an_undo(tmp_path, model):
    model.script = [
        *add_zone("overseas,1480"),
        Say("DONE", calls=[("skill_manage", LESSON)]),
        *add_zone("asia,1200"),
    ]
    blocks = re.findall(r"(?s)```sh\n(.*?)```", TUTORIAL.read_text("utf-8"))
    done = subprocess.run(
        ["bash", "-ec", "echo =====\n".join(blocks)],
        cwd=tmp_path,
        env=os.environ | model.env(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    *_, task, learned, used, undone = done.stdout.split("=====\n")
    assert "+RATES = {'europe': 890, 'overseas': 1480}" in task
    assert "skill(add-zone): Rates are built from the CSV file" in learned
    assert LESSON["content"] in used and "europe,890" in used and "`python3 build.py`: passed" in used
    assert b"Add a row to" in model.requests[3].raw
    assert undone == "Restored rates.csv, rates.py.\nRATES = {'europe': 890, 'overseas': 1480}\n"
