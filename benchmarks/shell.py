"""What the shell tool adds to a command: python -m benchmarks.shell"""

import asyncio
import os
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from server.agent.commands import sandbox_for
from server.agent.commands.sandbox import sandbox_problem
from server.core.places import Places
from server.core.settings import Settings
from tests.support.commands import git
from tests.support.shell import Shell, sleepers, until


async def report(name, step, runs=100):
    await step()
    times = []
    cpu_before = time.process_time()
    for _ in range(runs):
        started = time.perf_counter()
        await step()
        times.append(time.perf_counter() - started)
    cpu = (time.process_time() - cpu_before) / runs
    print(f"{name:<28} median {statistics.median(times) * 1000:7.1f} ms, our CPU {cpu * 1000:6.1f} ms")


async def bare():
    subprocess.run(["bash", "-c", "true"], check=True)


async def measure(name, shell, root):
    async with shell:
        for command in ("true", "git status"):
            await report(f"{name}: {command}", partial(shell, command))
        await report(f"{name}: 50 MB of output", partial(shell, "yes | head -c 50000000"), runs=3)
        running = asyncio.create_task(shell("setsid sleep 60 & sleep 60"))
        await until(lambda: len(sleepers(root)) == 2)
        started = time.perf_counter()
        running.cancel()
        await asyncio.wait([running])
        print(f"{name + ': cancel':<28} took   {(time.perf_counter() - started) * 1000:7.1f} ms")


async def main(folder):
    os.environ["NIGHTDESK_HOME"] = str(folder / "home")
    (root := folder / "project").mkdir()
    git(root, "init", "-q")
    await report("bash -c true", bare)
    await measure("ask", Shell(Places(root), "ask"), root)
    if not sandbox_problem():
        await measure("auto", Shell(Places(root), "auto", lambda: sandbox_for(Settings(), root)), root)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(main(Path(name).resolve()))
