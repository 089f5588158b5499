"""A command with its checkpoint, by the size of the workspace."""

import subprocess
from statistics import median

from tools.drivers.commands import NIGHTDESK, git
from tools.scripted.model import Say

from .harness import workspaces
from .harness.agent import PROMPT, require
from .harness.model import LeanModel
from .harness.nightdesk import own_environment


def measure(options):
    sizes, count = options.size(((3_100, 30_000), 40), ((300,), 3))
    return {str(files): _commands(options, files, count) for files in sizes}


def _commands(options, files, count):
    """The first command waits while the workspace is copied. Without a briefing, no index is built."""
    root = workspaces.repository(options.work, files)
    with options.scratch() as home, LeanModel() as model:

        def run(*words):
            env = own_environment(home, model, briefing=0)
            subprocess.run([NIGHTDESK, *words], cwd=root, env=env, check=True, capture_output=True)

        model.play(Say(calls=[step]) for step in workspaces.appends(count + 1, start=0))
        run("run", "--yes", PROMPT)
        first, *later = model.gaps_ms()
        changed = git(root, "diff", "--name-only").split()
        require(len(changed) == count + 1, f"The commands changed only {changed}.")
        run("undo")
        require(not git(root, "diff", "--name-only"), "The commands were not undone.")
    return {"first": first, "later": median(later)}
