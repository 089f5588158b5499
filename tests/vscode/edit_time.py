"""Times the agent's edit of a file that is open in VS Code: `python -m tests.vscode.edit_time`.

A step lasts from one request to the scripted model to the next. No language server reports on the file.
"""

import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from tools.drivers.code_server import vscode
from tools.scripted.model import Say, ScriptedModel

EDITS = 30


def measure(code):
    """The seconds that each edit took, with its save."""
    code.visit(code.project("timing", {"count.txt": "count 0\n"}))
    code.choose_mode("edits")
    code.open("count.txt")
    edits = [{"path": "count.txt", "old": f"count {n}", "new": f"count {n + 1}"} for n in range(EDITS)]
    calls = [("read_file", {"path": "count.txt"}), *(("edit_file", edit) for edit in edits)]
    replies, times = [*(Say(calls=[call]) for call in calls), Say("Counted.")], []

    def script(seen):
        times.append(time.perf_counter())
        return replies.pop(0)

    code.model.script = script
    code.say("Count up.")
    while replies:  # Playwright's own waiting would compete for the processor.
        time.sleep(0.2)
    code.replied("Counted.")
    assert (code.root / "count.txt").read_text() == f"count {EDITS}\n"
    return [after - before for before, after in pairwise(times[1:])]


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        ScriptedModel() as model,
        vscode(Path(scratch), model, NIGHTDESK_REVIEW_INTERVAL="0") as code,
    ):
        steps = [1000 * seconds for seconds in measure(code)]
    print(f"{EDITS} edits: median {statistics.median(steps):.0f} ms, {min(steps):.0f} to {max(steps):.0f} ms")
