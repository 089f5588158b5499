"""Replays recorded runs in small windows, on all three protocols, against the strict scripted server.

    python -m benchmarks.compaction DATA

It shows that requests are valid and fit. The summaries are scripted, so it says nothing of their quality.
"""

import asyncio
import json
import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from msgspec.structs import replace

from server.agent.compactor import Compactor
from server.context.chat_form import from_chat
from server.core.messages import Message
from server.core.places import Places
from server.core.ports import Writer
from server.core.transcript import Transcript
from tests.support.replay import PROMPT, SUMMARY, replay
from tests.support.scripted_model import PROVIDERS, Say


def measure(data):
    files = sorted(Path(data, "trajectories").glob("*.jsonl"))
    runs = [from_chat(json.loads(line)["messages"])[1] for f in files for line in f.read_bytes().splitlines()]
    runs = [[replace(m, text=m.content, appended="") for m in run] for run in runs]
    cases = [(provider, 16_000) for provider in PROVIDERS] + [(PROVIDERS[0], 8_000)]
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, NIGHTDESK_HOME=f"{scratch}/home"):
        places = Places(Path(scratch))
        replays = {f"{name} {size}": asyncio.run(_replay(places, runs, name, size)) for name, size in cases}
    return replays | asyncio.run(_costs([message for run in runs for message in run]))


async def _replay(places, runs, provider, window):
    totals, fills = Counter(), []
    for run in runs:
        async with replay(places, window, provider, system=PROMPT) as session:
            session.summarise = lambda seen: Say(SUMMARY + " More detail." * 2_000)
            finished = await session.play(run)
            steps = [seen for seen in session.server.requests if seen.tools]
            totals.update(
                runs=1,
                finished=finished,
                steps=len(steps),
                summary_requests=len(session.summary_requests),
                compactions=len(session.compactions),
                invalid=len(session.server.refused),
                over_window=sum(seen.overflowed for seen in session.server.requests),
                failures=len(session.failures),
            )
            session.server.refused.clear()
            fills += [done.tokens_after / window for done in session.compactions]
    return dict(
        totals, mean_fill_after=round(sum(fills) / len(fills), 2), max_fill_after=round(max(fills), 2)
    )


async def _costs(messages):
    async def write(system, prompt):
        return SUMMARY

    async def summariser(emit):
        return Writer(write, 1_000_000)

    compactor, model, costs = Compactor("default", summariser), Writer(write, 1_000_000), {}
    step = [Message(role="assistant", context_tokens=1_000), Message(role="tool", text="a line\n" * 100)]
    for length in (10, len(messages)):
        transcript = Transcript("s", PROMPT, [], messages[:length] + step)
        start = time.process_time()
        for _ in range(2_000):
            await compactor.make_room(transcript, model, print, False)
        costs[f"not_due_us_at_{length}_messages"] = round((time.process_time() - start) * 500, 1)
    start = time.process_time()
    done = await compactor.compact(Transcript("s", PROMPT, [], messages), model, [].append)
    return costs | {f"compact_{done.tokens_before}_tokens_cpu_ms": round((time.process_time() - start) * 1e3)}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1])), indent=2))
