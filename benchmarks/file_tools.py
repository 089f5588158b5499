"""Times the file tools on a generated workspace: python -m benchmarks.file_tools [FILES]"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from server.core import ripgrep
from server.core.places import Places
from tests.support.files import Desk


def source(name, functions):
    return "".join(f"def {name}_{n}(value):\n    return value + {n}\n\n\n" for n in range(functions))


async def measure(label, step, repeats=30):
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        await step()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    print(f"{label:42} {statistics.median(walls) * 1e3:8.2f} {statistics.median(cpus) * 1e3:8.2f}")


async def main(root, files):
    for n in range(files):
        folder = root / f"package{n // 1000}" / f"module{n // 50}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file{n}.py").write_text(source(f"f{n}", 10))
    desk = Desk(Places(root))
    desk.mode = "edits"
    print(f"{f'{files:,} files; median ms':42} {'wall':>8} {'own CPU':>8}")
    await measure("feedback, nothing edited", lambda: desk.files.feedback("session"))
    for lines in (400, 10_000, 200_000):
        name, version = f"lines{lines}.py", count()
        (root / name).write_text(source("g", lines // 8) + "mark = 0\n" + source("h", lines // 8))

        def edit(name=name, version=version):
            return desk.edit(name, f"mark = {(n := next(version))}\n", f"mark = {n + 1}\n")

        await measure(f"read_file, {lines:,} lines", lambda name=name: desk.read(name), 10)
        await measure(f"edit_file, {lines:,} lines", edit, 10)
    await measure("feedback, nothing to tell", lambda: desk.files.feedback("session"))

    async def command():
        async with desk.files.watching_command(desk.call()):
            pass

    async def first_command():
        desk.turn += 1
        await command()

    async def bare_ripgrep():
        subprocess.run([ripgrep.executable(), "--hidden", "-n", "f7_3", "."], cwd=root, capture_output=True)

    await measure("around a command", command)
    await measure("around a turn's first command", first_command)
    await measure("ripgrep alone, one match", bare_ripgrep, 7)
    await measure("search, one match", lambda: desk.run("search", pattern="f7_3"), 7)
    await measure("search, matches everywhere", lambda: desk.run("search", pattern="return"), 7)
    await measure("search, listing", lambda: desk.run("search"), 7)
    await measure("outline, 400 lines", lambda: desk.run("outline", path="lines400.py"), 7)
    await measure("outline, a symbol", lambda: desk.run("outline", symbol="f7_3"), 3)
    await measure("undo, after commands", lambda: desk.files.undo("session"), 1)
    await desk.files.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NIGHTDESK_HOME"] = f"{scratch}/home"
        asyncio.run(main(Path(scratch, "workspace"), int(sys.argv[1]) if sys.argv[1:] else 30_000))
