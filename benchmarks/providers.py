"""Start-up and memory with the hosted providers' SDKs, against importing them and pygls and nothing else."""

import subprocess
import sys
from collections import defaultdict
from time import perf_counter

from .harness import workspaces
from .harness.agent import environment, require, resident_mib
from .harness.model import LeanModel
from .harness.nightdesk import Nightdesk
from .harness.timing import medians


def measure(options):
    root = workspaces.repository(options.work, options.size(3_100, 300))
    samples = defaultdict(lambda: defaultdict(list))
    with options.scratch() as home, LeanModel() as model:
        for number in range(1 + options.size(5, 1)):
            for provider in ("openai", "anthropic"):
                row = _bare_imports(provider, home)
                with Nightdesk(root, home, model, provider=provider) as agent:
                    row["first_request"] = agent.first_request_ms()
                    for _ in range(5):
                        agent.turn()
                    row["memory"] = agent.memory_mib()
                for name, value in row.items() if number else ():  # the first round warms the caches
                    samples[provider][name].append(value)
    return medians(samples)


def _bare_imports(sdk, home):
    code = f"import pygls.lsp.server, {sdk}; print(flush=True); input()"
    start = perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=home,
        env=environment(home),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        require(process.stdout.readline(), f"{sdk} cannot be imported.")
        figures = {"bare_imports": (perf_counter() - start) * 1000, "bare_memory": resident_mib(process.pid)}
        process.communicate(b"\n")
    return figures
