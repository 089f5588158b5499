"""python -m benchmarks.locate.speed DATA CHECKOUT

The CPU time and memory of a checkout's first index, of an update, and of look-ups for the issues in DATA.
"""

import asyncio
import json
import os
import resource
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from server.core.places import Places
from server.workspace.index import CodeIndex
from server.workspace.index.sources import list_files


async def measure(data: Path, checkout: Path) -> dict[str, float]:
    places = Places(checkout)
    index = CodeIndex(places)
    figures: dict[str, float] = {}
    for name in ("build", "update"):
        before = sum(os.times()[2:4])
        await index.refresh()
        figures[f"{name}_cpu_s"] = sum(os.times()[2:4]) - before
    figures["build_mb"] = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    figures["disk_mb"] = sum(file.stat().st_size for file in places.private.rglob("*.db")) / 2**20
    issues = [json.loads(line)["request"] for line in (data / "locate/tasks.jsonl").read_text().splitlines()]
    resident = psutil.Process().memory_info().rss
    for name, requests in (("issue", issues[::3]), ("title", [one.split("\n")[0] for one in issues[::3]])):
        times = []
        for request in requests:
            before = time.process_time()
            await index.locate(request)
            times.append(1_000 * (time.process_time() - before))
        figures |= {f"{name}_median_ms": median(times), f"{name}_slowest_ms": max(times)}
    figures["look_ups_add_mb"] = (psutil.Process().memory_info().rss - resident) / 2**20
    figures["files"] = len(await list_files(places))
    await index.close()
    return {name: round(value, 1) for name, value in figures.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["NIGHTDESK_HOME"] = home
        print(json.dumps(asyncio.run(measure(*map(Path, sys.argv[1:3])))))
