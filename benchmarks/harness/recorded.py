"""The recorded agent runs of the data folder."""

import json

from .agent import require


def recorded_runs(data):
    """Each is `{id, messages}`, in OpenAI chat form."""
    files = sorted((data / "trajectories").glob("*.jsonl"))
    runs = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    require(runs, "The data folder holds no trajectories/*.jsonl.")
    return runs
