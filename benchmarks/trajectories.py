"""Compresses recorded runs with the real command, and again on an input 100 times larger.

The summaries are scripted, and as long as is allowed.
"""

import json
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tools.drivers.commands import NIGHTDESK
from tools.scripted.model import Say, ScriptedModel

from .harness.recorded import recorded_runs


def measure(data):
    runs = recorded_runs(data)
    with tempfile.TemporaryDirectory() as scratch:
        small, large = _compress(Path(scratch, "1"), runs, 1), _compress(Path(scratch, "100"), runs, 100)
        out = [
            json.loads(line)["messages"] for line in Path(scratch, "1/out.jsonl").read_bytes().splitlines()
        ]
    small["valid_pairs"] = sum(map(_is_paired, out))
    return {"once": small, "100 times": large}


def _compress(folder, runs, copies):
    folder.mkdir()
    with (folder / "in.jsonl").open("w") as file:
        for copy in range(copies):
            for run in runs:
                # Each copy differs, so that none is answered from the summaries kept for resuming.
                messages = [m | {"content": f"{copy} {m.get('content') or ''}"} for m in run["messages"]]
                print(json.dumps(run | {"messages": messages} if copy else run), file=file)

    def summarise(seen):
        model.requests.clear()
        return Say("It went on. " * 400)

    with ScriptedModel(summarise) as model, (folder / "report.json").open("w") as report:
        process = psutil.Popen(
            [NIGHTDESK, "trajectories", "compress", "--input", "in.jsonl", "--output", "out.jsonl", "--json"],
            cwd=folder,
            env=os.environ | model.env() | {"NIGHTDESK_HOME": str(folder / "home")},
            stdin=subprocess.DEVNULL,
            stdout=report,
        )
        peak = cpu = 0
        while process.poll() is None:
            with suppress(psutil.Error):
                peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
            time.sleep(0.02)
    figures = json.loads((folder / "report.json").read_text())
    del figures["usage"]
    size = (folder / "in.jsonl").stat().st_size
    return figures | {"input_mb": size >> 20, "peak_rss_mb": peak >> 20, "cpu_seconds": round(cpu, 1)}


def _is_paired(messages):
    waiting = set()
    for message in messages:
        if message["role"] == "tool" and message["tool_call_id"] in waiting:
            waiting.remove(message["tool_call_id"])
        elif message["role"] == "tool" or waiting:
            return False
        else:
            waiting = {call["id"] for call in message.get("tool_calls") or []}
    return not waiting
