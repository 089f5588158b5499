"""How long `nightdesk chat` takes to show its prompt, and to be ready: `python -m benchmarks.chat_start`."""

import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from tools.drivers.terminal import PseudoTerminal

RUNS = 9
SIGNS = {"prompt": "Starting…", "ready": "edits"}


def once(folder: Path) -> dict[str, tuple[float, float]]:
    """Seconds of wall time and of CPU time, until each sign shows."""
    started, times = time.monotonic(), {}
    env = {"NIGHTDESK_HOME": str(folder / "home"), "NIGHTDESK_LOCAL_PORTS": "0"}
    with PseudoTerminal(folder, "chat", "--approval", "edits", env=env) as chat:
        for name, sign in SIGNS.items():
            chat.wait(lambda sign=sign: sign.encode() in chat.raw)
            times[name] = time.monotonic() - started, sum(psutil.Process(chat.process.pid).cpu_times()[:2])
        chat.leave()
    return times


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        runs = [once(Path(scratch)) for _ in range(RUNS)]
    for name in SIGNS:
        wall, cpu = (1000 * median(run[name][kind] for run in runs) for kind in (0, 1))
        print(f"{name}: {wall:.0f} ms, {cpu:.0f} ms of CPU")
