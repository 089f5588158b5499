"""Installing and syncing through remotes on disk, and then syncs killed at random moments."""

import os
import random
import signal
import subprocess
import time
from unittest.mock import patch

from tools.drivers.commands import NIGHTDESK, git, nightdesk

from .harness.workspaces import write_skills, write_store


def measure(options):
    with options.scratch() as home, patch.dict(os.environ, HOME=str(home), NIGHTDESK_HOME=f"{home}/data"):
        return {
            "small": _seconds(home / "small", 20, 100),
            "large": _seconds(home / "large", *options.size((500, 5_000), (5, 10))),
            "drill": _drill(home / "drill", options.size(30, 2)),
        }


def _seconds(folder, skills, commits):
    def timed(root, *arguments):
        began = time.perf_counter()
        nightdesk(root, "skills", *arguments, "--yes")
        return round(time.perf_counter() - began, 2)

    one, other = _team(folder)
    write_store(one, skills, commits)
    figures = {
        "first_push": timed(one, "sync"),
        "first_pull": timed(other, "sync"),
        "idle": timed(one, "sync"),
    }
    _note(one, "one"), _note(other, "other")
    figures |= {"push": timed(one, "sync"), "merge_and_push": timed(other, "sync")}
    write_skills(source := folder / "source", skills)
    git(source, "init", "-q"), git(source, "add", "."), git(source, "commit", "-qm", "Publish")
    figures["install"] = timed(one, "install", source.as_uri(), "mend-retry-0", "--as", "installed")
    return figures | {"update_idle": timed(one, "update")}


def _drill(folder, kills):
    one, other = _team(folder)
    write_store(one, 3, 3)
    chance, notes, killed = random.Random(1), set(), 0
    while killed < kills:
        notes |= {_note(one, f"one {len(notes)}"), _note(other, f"other {len(notes)}")}
        began = time.perf_counter()
        nightdesk(one, "skills", "sync", "--yes")
        usual = time.perf_counter() - began
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
        process = subprocess.Popen([NIGHTDESK, "skills", "sync", "--yes"], cwd=other, **quiet)
        time.sleep(usual * chance.uniform(0.2, 1))
        # Not its group, which on disk would take the remote's git with it.
        process.kill()
        killed += process.wait() == -signal.SIGKILL
    for root in (other, one):
        nightdesk(root, "skills", "sync", "--yes")
        git(root / ".nightdesk", "fsck")
    kept = [(root / ".nightdesk/MEMORY.md").read_text().splitlines() for root in (one, other)]
    return {
        "kills": killed,
        "lost": len(notes - set(kept[0])),
        "repeated": len(kept[0]) - len(set(kept[0])),
        "agree": kept[0] == kept[1],
    }


def _team(folder):
    folder.mkdir()
    git(folder, "init", "-q", "--bare", "origin.git")
    for name in ("one", "other"):
        git(folder, "clone", "-q", "origin.git", name)
    return folder / "one", folder / "other"


def _note(root, text):
    (root / ".nightdesk").mkdir(exist_ok=True)
    with (root / ".nightdesk/MEMORY.md").open("a") as file:
        print(entry := f"- Noted by {text}", file=file)
    return entry
