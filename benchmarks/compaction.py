"""Replays recorded runs in small windows, on all three protocols, against the strict scripted server.

It shows that requests are valid and fit. The summaries are scripted, so it says nothing of their quality.
"""

import asyncio
import os
import tempfile
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from msgspec.structs import replace

from server.agent.approval import NobodyToAsk
from server.agent.compactor import Compactor
from server.agent.tool import Role
from server.context.chat_form import from_chat
from server.core.messages import Message, Usage
from server.core.places import Places
from server.core.ports import Reply
from server.core.transcript import Transcript
from tools.scripted.model import PROVIDERS, Say
from tools.scripted.replay import PROMPT, SUMMARY, replay

from .harness.recorded import recorded_runs


def measure(data):
    runs = [from_chat(run["messages"])[1] for run in recorded_runs(data)]
    runs = [[replace(m, text=m.content, appended="") for m in run] for run in runs]
    cases = [(provider, 16_000) for provider in PROVIDERS] + [(PROVIDERS[0], 8_000)]
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, NIGHTDESK_HOME=f"{scratch}/home"):
        places = Places(Path(scratch))
        replays = {f"{name} {size}": asyncio.run(_replay(places, runs, name, size)) for name, size in cases}
    return {"replays": replays} | asyncio.run(_cost([message for run in runs for message in run]))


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


async def _cost(messages):
    async def complete(request, emit):
        return Reply(Message(role="assistant", text=SUMMARY), Usage(), "done")

    async def summariser():
        return model

    model = SimpleNamespace(name="scripted", window=1_000_000, compact_at=None, complete=complete)

    compactor, transcript = Compactor("default", summariser), Transcript("s", PROMPT, [], messages)
    role = Role("agent", model, {}, NobodyToAsk(), steps=1)
    start = time.process_time()
    done = await compactor.compact(transcript, role, [].append)
    return {"tokens": done.tokens_before, "cpu_ms": (time.process_time() - start) * 1000}
