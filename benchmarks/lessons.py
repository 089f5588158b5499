"""Replays recorded runs with model-written lessons, and counts those committed, proposed and refused.

    python -m benchmarks.lessons DATA CLONES

CLONES holds clones of pytest, sympy and sphinx under those names, with their tags.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from pathlib import Path

from server.core.errors import NightdeskError
from server.core.messages import Message, ToolCall
from server.core.places import Places
from server.core.shell_syntax import parse
from server.review.evidence import SessionFacts
from server.review.lessons import check_draft
from server.review.quotes import find_evidence
from server.review.runs import work_in
from server.skills.library import Library
from server.skills.store import Provenance, edits

from .harness.recorded import recorded_runs

SAMPLES = Path(__file__).with_name("samples") / "lessons.toml"


def measure(data, clones):
    runs = {run["id"]: run["messages"] for run in recorded_runs(data)}
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NIGHTDESK_HOME"] = str(Path(scratch, "home"))
        for name, sample in tomllib.loads(SAMPLES.read_text()).items():
            project = name.partition("__")[2].rpartition("-")[0]
            root = Path(scratch, project + sample["ref"])
            if not root.exists():
                root.mkdir()
                archive = subprocess.check_output(["git", "-C", clones / project, "archive", sample["ref"]])
                subprocess.run(["tar", "-xC", root], input=archive, check=True)
            library, history = Library(Places(root)), _session(runs[name])
            for lesson in sample["lessons"]:
                began = time.process_time()
                outcome, why = _judge(library, history, lesson)
                row = {"project": project, "fault": lesson.get("fault", ""), "outcome": outcome, "why": why}
                rows.append(row | {"cpu_ms": round(1000 * (time.process_time() - began))})
    return rows


def _session(chat):
    """The run as Nightdesk would have logged it. Only a line's status was recorded, not each part's."""
    messages, line = [Message(role="user", id=1, text=chat[1]["content"])], ""
    for number, entry in enumerate(chat[2:], 2):
        for call in entry.get("tool_calls") or ():
            line = json.loads(call["function"]["arguments"])["command"]
            calls = (ToolCall(call["id"], "shell", call["function"]["arguments"]),)
            messages.append(Message(role="assistant", id=number, calls=calls))
        if entry["role"] == "tool":
            passed = bool(re.match(r"<returncode>0<", entry["content"]))
            vouched = passed and any(work_in(line)) and parse(line).operators <= {"&&"}
            result = {"outcome": "ok" if passed else "failed", "evidence": (line,) if vouched else ()}
            messages.append(
                Message(
                    role="tool", id=number, call_id=entry["tool_call_id"], text=entry["content"], **result
                )
            )
    return messages


def _judge(library, history, lesson):
    def edit(draft):
        edits.create(draft, "lesson", "Use for such a task.", lesson["text"])
        check_draft(draft, find_evidence(lesson["quote"], history), SessionFacts.of(history), library.places)

    try:
        done = library.store.change(Provenance("review", "learned"), edit, dry_run=True)
    except NightdeskError as error:
        return "refused", str(error).partition("\n")[0]
    return "proposed" if done.proposal else "committed", "; ".join(done.doubts)


if __name__ == "__main__":
    results = measure(Path(sys.argv[1]), Path(sys.argv[2]))
    for result in results:
        if bool(result["fault"]) == (result["outcome"] == "committed"):
            print(result)
    counts = Counter((r["project"], "wrong" if r["fault"] else "good", r["outcome"]) for r in results)
    for key, count in sorted(counts.items()):
        print(*key, count)
    print("most CPU for one lesson:", max(result["cpu_ms"] for result in results), "ms")
