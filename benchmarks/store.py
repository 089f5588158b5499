"""Two writers at once on one skill store, and then writers killed at random moments."""

import os
import random
import signal
import subprocess
import sys
import time
from unittest.mock import patch

from server.core.places import Places
from server.skills.library import Library
from tools.drivers.commands import git

WRITER = """
import os, pathlib, sys
from server.core.places import Places
from server.skills.library import Library
from server.skills.store import Provenance, edits
store = Library(Places(pathlib.Path(sys.argv[1]))).store
for _ in range(int(sys.argv[2])):
    name = "s" + os.urandom(5).hex()
    def edit(draft):
        edits.create(draft, name, "Use in a drill.", "Run the drill.")
        edits.write_file(draft, name, "references/notes.md", "Notes.")
    store.change(Provenance("review", "drill"), edit)
    print(name, flush=True)
"""


def measure(options):
    with options.scratch() as home, patch.dict(os.environ, HOME=str(home), NIGHTDESK_HOME=f"{home}/data"):
        (root := home / "workspace").mkdir()
        return _drill(root, *options.size((100, 50), (3, 2)))


def _drill(root, changes, kills):
    def writer(count):
        command = [sys.executable, "-c", WRITER, root, str(count)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True)

    store, chance = root / ".nightdesk", random.Random(1)
    saved = [name for each in [writer(changes), writer(changes)] for name in each.communicate()[0].split()]
    figures = {
        "changes": 2 * changes,
        "commits": int(git(store, "rev-list", "--count", "--author=review", "HEAD")),
    }
    for number in range(kills):
        process = writer(1_000)
        saved.append(process.stdout.readline().strip())
        time.sleep(chance.random() * 0.15)
        # Alone, which leaves its git running, or with its git.
        (os.killpg if number % 2 else os.kill)(process.pid, signal.SIGKILL)
        saved += process.communicate()[0].split()
        git(store, "fsck")
    saved += writer(1).communicate()[0].split()
    skills = {skill.name: skill for skill in Library(Places(root)).skills() if skill.scope == "workspace"}
    return figures | {
        "kills": kills,
        "lost": len(set(saved) - set(skills)),
        "torn": sum(not skill.files or skill.owner != "agent" for skill in skills.values()),
        "taken_for_the_users": int(git(store, "rev-list", "--count", "--author=user", "HEAD")),
    }
