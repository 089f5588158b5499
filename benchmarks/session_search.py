"""Both products' session stores at 100,000 messages: search times, appends and size."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

from .harness import hermes
from .harness.agent import environment, require
from .harness.messages import PER_SESSION, QUERIES, write_sessions
from .harness.timing import p95
from .harness.workspaces import cached

_WORKER = Path(__file__).parent / "harness/search_worker.py"


def measure(options):
    stored, added = options.size((100_000, 3_000), (1_000, 200))
    corpus = cached(
        options.work / f"corpus-{stored}", lambda folder: write_sessions(folder / "all.jsonl", stored + added)
    )
    sessions = list(map(json.loads, (corpus / "all.jsonl").read_bytes().splitlines()))
    old, new = sessions[: stored // PER_SESSION], sessions[stored // PER_SESSION :]
    text = sum(len(message["content"].encode()) for session in old for message in session["messages"])
    queries = {kind: each * options.size(10, 1) for kind, each in QUERIES.items()}
    figures = {"messages": stored, "appended": added}
    with options.scratch() as scratch:
        homes = {"nightdesk": scratch / "nightdesk"}
        _run(options, "nightdesk", homes["nightdesk"], old, {})
        if options.hermes:
            # Filling it takes minutes, and a released version does not change.
            name = f"hermes-{hermes.hermes_version(options.hermes)}-{stored}"
            filled = cached(options.work / name, lambda home: _run(options, "hermes", home, old, {}))
            homes["hermes"] = shutil.copytree(filled, scratch / "hermes")
        os.sync()
        for product, home in homes.items():
            size = sum(path.stat().st_size for path in home.rglob("*.db*"))
            done = _run(options, product, home, new, queries)
            for kind in ("common", "prefix", "chinese"):
                require(any(map(done["hits"].get, QUERIES[kind])), f"{product} found nothing: {kind}")
            figures[product] = {
                f"{kind}_{summary.__name__}": summary(times)
                for kind, times in done["search_ms"].items()
                for summary in (p95, median)
            } | {
                "append": done["append_seconds"] * 1000 / added,
                "bytes_per_byte": size / text,
            }
    return figures


def _run(options, product, home, sessions, queries):
    (workspace := home / "workspace").mkdir(parents=True, exist_ok=True)
    (job := home / "job.json").write_text(json.dumps({"sessions": sessions, "queries": queries}))
    if product == "hermes":
        hermes.configure(home, "")
        python, env = options.hermes / "bin/python", hermes.hermes_environment(home)
    else:
        python = sys.executable
        env = environment(home) | {"NIGHTDESK_HOME": str(home / "data"), "PYTHONPATH": _WORKER.parents[2]}
    output = subprocess.check_output([python, "-P", _WORKER, product, job], cwd=workspace, env=env)
    job.unlink()
    return json.loads(output.splitlines()[-1])
