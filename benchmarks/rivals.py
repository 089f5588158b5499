"""One whole turn of Nightdesk, Codex CLI, opencode and pi, by turns, in one repository.

Nightdesk has its defaults, so the briefing, checkpoints, masking and review are on.
"""

import subprocess
import time
from collections import defaultdict
from statistics import median

from server.core.settings import Settings
from tools.drivers.commands import NIGHTDESK, git
from tools.scripted.model import Say

from .harness import rivals, workspaces
from .harness.agent import PROMPT, require, resident_mib
from .harness.model import LeanModel
from .harness.nightdesk import Nightdesk, build_index, own_environment, wait_for_index
from .harness.timing import medians

_USUAL = {"provider": "anthropic", "review_interval": Settings().review_interval}
_OURS = {
    "run": _USUAL,
    "editor": _USUAL,
    "sandboxed": _USUAL | {"approval": "auto"},
    "compatible": _USUAL | {"provider": "openai-compatible"},
    "unbriefed": _USUAL | {"briefing": 0},
}


def measure(options):
    rounds, count = options.size((5, 15), (1, 3))
    root = workspaces.repository(options.work, options.size(3_100, 300))
    names = [*_OURS, *["baseline"] * bool(options.baseline)]
    names += rivals.versions(options.rivals) if options.rivals else ()
    samples = defaultdict(lambda: defaultdict(list))
    with options.scratch() as scratch, LeanModel() as model:
        for name in names:
            (scratch / name).mkdir()
            if name in _OURS:
                build_index(options.work, root, scratch / name)
        for number in range(1 + rounds):
            for name in names:
                figures = Turn(root, scratch / name, model, count).measure(name, options)
                # The first round only fills the caches, but later prompts may recall earlier rounds.
                for key, value in figures.items():
                    if (key == "prompt") == (number == 0):
                        samples[name][key].append(value)
    return medians(samples) | {"files": len(git(root, "ls-files").splitlines())}


class Turn:
    def __init__(self, root, home, model, count):
        self.root, self.home, self.model, self.count = root, home, model, count
        self.workloads = {
            "read": workspaces.reads(root, count),
            "edit": workspaces.edits(root, count),
            "look": workspaces.listings(count),
            "command": workspaces.appends(count, start=count),
        }
        self.steps = [step for workload in self.workloads.values() for step in workload]
        self.figures, self.first, self.last = {}, b"", b""

    def measure(self, name, options):
        if name == "editor":
            spawned = self._in_editor()
        elif name in rivals.PACKAGES:
            spawned = self._run(rivals.launch(name, options.rivals, self.home, self.model.url))
        else:
            program = options.baseline / "bin/nightdesk" if name == "baseline" else NIGHTDESK
            env = own_environment(self.home, self.model, **_OURS.get(name, _USUAL))
            spawned = self._run(rivals.Launch([program, "run", "--yes"], env, lambda *step: step))
        wait_for_index(self.home)
        self._check(name)
        gaps, start = self.model.gaps_ms(), (self.model.requests[0].received - spawned) * 1000
        for number, kind in enumerate(self.workloads):
            self.figures[kind] = median(gaps[number * self.count : (number + 1) * self.count])
        whole = start + sum(gaps[: len(self.steps)])
        return self.figures | {"start": start, "turn": whole, "prompt": len(self.first) / 4}

    def _script(self, tool_call, pid):
        """The model server runs this while the agent waits, so none of it falls inside a step."""
        self.first = self.model.requests[0].raw
        for step in self.steps:
            yield Say(calls=[tool_call(*step)])
        self.figures["memory"], self.last = resident_mib(pid()), self.model.requests[-1].raw

    def _run(self, launch):
        self.model.play(self._script(launch.tool_call, lambda: process.pid))
        spawned = time.perf_counter()
        with subprocess.Popen(
            [*launch.command, PROMPT],
            cwd=self.root,
            env=launch.env | {"PWD": str(self.root)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            try:
                said = process.communicate(timeout=180)[0]
            finally:
                process.kill()
        require(process.returncode == 0, said[-280:].decode(errors="replace"))
        return spawned

    def _in_editor(self):
        with Nightdesk(self.root, self.home, self.model, **_OURS["editor"]) as server:
            self.model.play(self._script(server.tool_call, lambda: server.process.pid))
            server.ask(PROMPT)
        return server.spawned

    def _check(self, name):
        changed = git(self.root, "diff", "--name-only").split()
        workspaces.restore(self.root)
        require(len(changed) == 2 * self.count, f"{name} changed only {changed}.")
        require(b"def shift_0_24" in self.last, f"{name} did not read.")
        require(self.last.count(b"unit209.py") >= self.count, f"{name} did not list the files.")
        if name in _OURS:
            is_briefed = b"[Likely code" in self.first or b"[Other likely files" in self.first
            require(is_briefed == (name != "unbriefed"), f"{name} has the wrong briefing.")
