"""One session meets each fault in turn. tests/models has them one by one, with the stalls and the waits."""

import pytest

from tests.drills.checks import assert_is_a_sentence
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import PROVIDERS, Say, ScriptedModel

TALLY = ("shell", {"command": "echo ran >> tally"})
PASSING = [
    Say(status=429, headers={"retry-after": "0"}),
    Say(status=503),
    Say("Half", [TALLY], cut=True),
    Say("Half", [TALLY], finish="error"),
    Say(),
]
LASTING = [
    Say("No.", [TALLY], finish="refusal"),
    Say(status=401),
    Say(status=429, headers={"retry-after": "3600"}),
]


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_no_fault_runs_a_call_twice_or_spoils_the_session(workspace, provider):
    with ScriptedModel() as model:
        env = model.env(provider) | {"NIGHTDESK_REVIEW_INTERVAL": "0"}
        async with editor_on(workspace, env, rich=True) as editor:
            session = (await editor.ask())["sessionId"]

            async def turn(*script, prompt="Go on."):
                model.script = [*script, Say("Whole.")]
                answer = await editor.ask(prompt, sessionId=session)
                return answer["stop"], answer["text"]

            for fault in PASSING:
                assert await turn(fault, Say(calls=[TALLY])) == ("done", "Whole.")
            for fault in LASTING:
                stop, text = await turn(Say(calls=[TALLY]), fault)
                assert stop == "error"
                assert_is_a_sentence(text)
            cut_off = Say(calls=[("shell", '{"command": "echo ran >> tally')], finish="length")
            assert await turn(cut_off) == ("done", "Whole.")
            await turn(prompt="Many words. " * 3_000)

            model.window = model.requests[-1].tokens - 2_000
            model.script = lambda seen: Say("Whole." if seen.tools else "Commands were run.")
            assert (await editor.ask("And now?", sessionId=session))["text"] == "Whole."
            assert any(seen.overflowed for seen in model.requests) and editor.of("compaction")
            assert len(editor.of("retry")) == len(PASSING)
    assert (workspace / "tally").read_text() == "ran\n" * len(PASSING + LASTING)
