"""One workspace with a running server, and the times taken in it."""

import re
import subprocess
import time
from collections import defaultdict
from statistics import median

from tools.drivers.commands import NIGHTDESK

from ..harness.agent import require
from ..harness.nightdesk import Nightdesk, own_environment, wait_for_index
from ..harness.timing import milliseconds

_WINDOW = 2_000_000
"""The long session fits, so that it is compacted only on request."""


class Tour:
    def __init__(self, root, home, model, size, repeats):
        self.root, self.home, self.model, self.size, self.repeats = root, home, model, size, repeats
        self.editor = None
        self.rows = defaultdict(dict)
        self.facts = {"without_model": {}}

    def start(self, **settings):
        return Nightdesk(self.root, self.home, self.model, context_window=_WINDOW, **settings)

    def run(self, *words, **variables):
        env = own_environment(self.home, self.model, context_window=_WINDOW) | variables
        done = subprocess.run(
            [NIGHTDESK, *words], cwd=self.root, env=env, input="", capture_output=True, text=True, timeout=120
        )
        require(done.returncode == 0, f"{words}: {done.stderr[-250:] or done.stdout[-250:]}")
        return done

    def settle(self):
        """The code index is updated a second after each turn, which is not to overlap the next timing."""
        time.sleep(1.2)
        wait_for_index(self.home)

    def resting_memory_mib(self):
        self.settle()
        return self.editor.memory_mib()

    def through(self, interface, name, words, **arguments):
        """The time of one operation. On the command line, `words` follow its name."""
        if interface == "lsp":
            return milliseconds(self.editor.command, name, **arguments)
        return milliseconds(self.run, *name.split("."), *words)

    def record(self, label, interface, times):
        self.rows[label][interface] = median(times)

    def time(self, label, interface, work):
        self.record(label, interface, [milliseconds(work) for _ in range(self.repeats)])

    def look_up(self, name, /, *words, may_be_empty=False, **arguments):
        """Times, through both interfaces, an operation that changes nothing and needs no model."""
        require(self.editor.command(name, **arguments) or may_be_empty, f"{name} found nothing.")
        label = f"`{name.replace('.', ' ')}`"
        imports = self.run(*name.split("."), *words, PYTHONPROFILEIMPORTTIME="1").stderr
        for interface in ("lsp", "cli"):
            times = [self.through(interface, name, words, **arguments) for _ in range(self.repeats)]
            self.record(label, interface, times)
        self.facts["without_model"][label] = {"sdk": bool(re.search(r"\| +(openai|anthropic)\b", imports))}
