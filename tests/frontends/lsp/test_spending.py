"""A provider bills a call that gives no reply, so it is metered too."""

import asyncio
import json
import signal
import subprocess
import sys

import pytest

from tools.drivers.commands import NIGHTDESK, nightdesk
from tools.drivers.lsp_client import editor_on, until
from tools.scripted.model import PROVIDERS, Say, ScriptedModel
from tools.scripted.scripts import by_role, hard_work

WORDS = "word " * 400


def spent(workspace):
    return {row["role"]: row for row in json.loads(nightdesk(workspace, "usage", "--json").stdout)}


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_cancelled_reply_is_metered_and_its_text_is_kept(workspace, provider):
    with ScriptedModel([Say(WORDS, reasoning=WORDS, stall=600)]) as model:
        async with editor_on(workspace, model.env(provider)) as editor:
            turn = asyncio.create_task(editor.ask())
            await until(lambda: "".join(event["text"] for event in editor.of("text")) == WORDS)
            await editor.command("cancel")
            answer = await turn
    assert [event["answered"] for event in editor.of("usage")] == [False]
    assert (answer["stop"], answer["text"]) == ("cancelled", WORDS)
    assert answer["usage"]["inputTokens"] == pytest.approx(model.requests[0].tokens, rel=0.2)
    assert answer["usage"]["outputTokens"] == pytest.approx(len(WORDS) / 2, rel=0.01)
    assert spent(workspace) == {"agent": {"role": "agent", "calls": 1, "usage": answer["usage"]}}


async def test_a_review_that_a_closed_editor_cuts_short_is_metered(workspace):
    review = [Say(WORDS, cut=True), Say(stall=600)]
    with ScriptedModel(by_role(hard_work(), review)) as model:
        async with editor_on(workspace, model.env()) as editor:
            await editor.ask()
            await until(lambda: len(model.requests) == len(hard_work()) + len(review))
    assert spent(workspace)["review"]["usage"]["outputTokens"] >= len(WORDS) / 4


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_leaves_the_call_in_the_ledger(workspace, monkeypatch):
    with ScriptedModel([Say("Half\nway\n", reasoning="Hm\nwell\n", stall=600)]) as model:
        for name, value in model.env().items():
            monkeypatch.setenv(name, value)
        with subprocess.Popen([NIGHTDESK, "run", "Work."], cwd=workspace, stderr=subprocess.PIPE) as run:
            assert run.stderr.readline().strip() == b"Hm"
            run.send_signal(signal.SIGINT)
            run.communicate()
    assert spent(workspace)["agent"]["usage"]["inputTokens"] > 0
