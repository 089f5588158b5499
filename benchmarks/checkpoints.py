"""A command with its checkpoint, by workspace size: `python -m benchmarks.checkpoints [FILES…]`.

A step is the time between two requests to the scripted model, for a command that appends to one file.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from tools.drivers.commands import git, nightdesk
from tools.scripted.model import Say

from .harness.model import LeanModel

_STEPS = 40


def measure(files: int) -> list[float]:
    """Milliseconds for each step. The first also copies the workspace."""
    with tempfile.TemporaryDirectory() as scratch, LeanModel() as model:
        root = Path(scratch, "project")
        for number in range(files):
            path = root / f"package{number // 300}/module{number // 15}/file{number}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"value = {number}\n" * 300)
        git(root, "init", "-q")
        commands = [f"echo {step} >> package0/module0/file0.py" for step in range(_STEPS + 1)]
        model.play(Say(calls=[("shell", {"command": command})]) for command in commands)
        settings = {
            "NIGHTDESK_HOME": f"{scratch}/home",
            "NIGHTDESK_REVIEW_INTERVAL": "0",
            "NIGHTDESK_BRIEFING": "0",
        }
        nightdesk(root, "run", "--yes", "Do the task.", env=model.env() | settings)
        times = model.gaps_ms()
        nightdesk(root, "undo", env=settings)
        if (root / "package0/module0/file0.py").read_text() != "value = 0\n" * 300:
            raise RuntimeError("The commands were not undone.")
        return times


if __name__ == "__main__":
    print("| Files | First command | Later commands, median |\n|---|---|---|")
    for size in map(int, sys.argv[1:] or ["3000", "30000"]):
        first, *later = measure(size)
        print(f"| {size:,} | {first:,.0f} ms | {statistics.median(later):.1f} ms |", flush=True)
