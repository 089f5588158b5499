"""Every feature, through LSP and through the command line, on a small workspace and on a large one."""

import os
import shutil
import subprocess
import traceback
from typing import NamedTuple

from tools.drivers.commands import NIGHTDESK

from ..harness import workspaces
from ..harness.agent import environment
from ..harness.messages import write_sessions
from ..harness.model import LeanModel
from ..harness.nightdesk import build_index, places_in
from . import history, learning, neovim, turns, vscode
from .tour import Tour


class Size(NamedTuple):
    files: int
    skills: int
    commits: int
    messages: int
    steps: int


_SMALL = Size(300, 10, 100, 2_000, 20)
_LARGE = Size(30_000, 500, 5_000, 1_000_000, 2_000)
_STOPS = (
    *(turns.starting, turns.steps, turns.editing, turns.commands, turns.completion),
    *(history.long_session, history.sessions, history.symbols, history.stream_during_search),
    *(learning.library, learning.review, learning.anchors),
    *(neovim.neovim, vscode.vscode),
)


def small(options):
    return _measure(options, _SMALL)


def large(options):
    return _measure(options, options.size(_LARGE, _SMALL))


def _measure(options, size):
    root = workspaces.repository(options.work, size.files)
    workspaces.write_store(root, size.skills, size.commits)
    log = workspaces.cached(
        options.work / f"messages-{size.messages}", lambda to: _build_log(to, size.messages)
    )
    failures = []
    with options.scratch() as home, LeanModel() as model:
        private = places_in(home, root).create_private()
        for database in log.glob("nightdesk/workspaces/*/*.db*"):
            shutil.copy(database, private)
        build_index(options.work, root, home)
        os.sync()
        tour = Tour(root, home, model, size, repeats=options.size(5, 1))
        with tour.start() as tour.editor:
            for stop in _STOPS:
                try:
                    stop(tour)
                except Exception:  # the page names it, and the other features are still timed
                    traceback.print_exc()
                    failures.append(stop.__name__)
                workspaces.restore(root)
                tour.settle()
            memory = tour.resting_memory_mib()
    return {"size": size._asdict(), "rows": tour.rows, "memory": memory, "failures": failures} | tour.facts


def _build_log(folder, messages):
    write_sessions(file := folder / "sessions.jsonl", messages)
    (root := folder / "workspace").mkdir()
    env = environment(folder) | {"NIGHTDESK_HOME": str(folder / "nightdesk")}
    for words in (["import", file], ["search", "tamarillo"]):
        subprocess.run(
            [NIGHTDESK, "sessions", *words], cwd=root, env=env, check=True, stdout=subprocess.DEVNULL
        )
    file.unlink()
