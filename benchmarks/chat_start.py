"""How long `nightdesk chat` takes to show its prompt, and to be ready."""

import time
from statistics import median

from tools.drivers.terminal import PseudoTerminal

_SIGNS = {"prompt": "Starting…", "ready": "edits"}


def measure(options):
    with options.scratch() as folder:
        runs = [_start(folder) for _ in range(options.size(9, 1))]
    return {name: median(run[name] for run in runs) for name in _SIGNS}


def _start(folder):
    """Milliseconds until each sign shows."""
    started, times = time.monotonic(), {}
    env = {"NIGHTDESK_HOME": str(folder / "home"), "NIGHTDESK_LOCAL_PORTS": "0"}
    with PseudoTerminal(folder, "chat", "--approval", "edits", env=env) as chat:
        for name, sign in _SIGNS.items():
            chat.wait(lambda sign=sign: sign.encode() in chat.raw)
            times[name] = (time.monotonic() - started) * 1000
        chat.leave()
    return times
