import asyncio
import json

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from server.agent.compactor import Compactor
from server.agent.tool import Role
from server.context.chat_form import from_chat
from server.context.compaction import Compaction, DefaultEngine
from server.context.compaction.summary import SummaryOutline, summarise
from server.core.errors import ContextOverflowError
from server.core.messages import Message, ToolCall, Usage
from server.core.places import Places
from server.core.ports import Reply, Writer
from server.core.tokens import estimate, estimate_messages
from server.core.transcript import Transcript
from tools.scripted.model import PROVIDERS
from tools.scripted.replay import replay

BRIEF = SummaryOutline("", {"Active Task": "", "Remaining Work": ""})
texts = st.builds(
    lambda unit, times: unit * times,
    st.sampled_from(["a plain word ", "错误", "0x3f9a,", '\t"\\\n.', "🎉"]),
    st.sampled_from([1, 1, 20, 20, 300, 3_000]),
)
steps = st.tuples(st.none() | texts, texts, st.lists(st.tuples(texts, texts), max_size=4))
histories = st.lists(steps, min_size=4, max_size=12)


def conversation(generated):
    messages = []
    for n, (request, reply, work) in enumerate(generated):
        if request or not messages or messages[-1].role == "assistant":
            messages.append(Message(role="user", text=request or "Go on."))
        calls = [ToolCall(f"c{n}_{i}", "bash", json.dumps({"a": a})) for i, (a, _) in enumerate(work)]
        messages.append(Message(role="assistant", text=reply, calls=tuple(calls)))
        messages += [
            Message(role="tool", call_id=c.id, text=r) for c, (_, r) in zip(calls, work, strict=True)
        ]
    return messages


async def verbose(*_):
    async def write(system, prompt):
        return "and so on " * 3_000

    return Writer(write, 16_000)


@pytest.mark.parametrize("provider", PROVIDERS)
@settings(max_examples=6, phases=[Phase.generate])  # shrinking over HTTP takes minutes
@given(histories, st.sampled_from([8_000, 16_000]))
def test_no_request_is_invalid_or_over_the_window(tmp_path_factory, provider, generated, window):
    async def play():
        async with replay(Places(tmp_path_factory.mktemp("w")), window, provider) as session:
            assert await session.play(conversation(generated)) and not session.failures
            assert not any(seen.overflowed for seen in session.server.requests)

    asyncio.run(play())


@settings(max_examples=20, phases=[Phase.generate])
@given(histories, st.integers(1_200, 20_000))
def test_a_view_meets_its_budget_with_calls_as_they_were(generated, budget):
    messages = conversation(generated)
    view = asyncio.run(DefaultEngine().compress(Compaction("s", messages, messages, budget, verbose)))
    assert estimate_messages(view) <= budget
    calls = [call for message in view for call in message.calls]
    assert set(calls) <= {call for message in messages for call in message.calls}
    assert [call.id for call in calls] == [message.call_id for message in view if message.role == "tool"]


class Verbose:
    name, window, compact_at = "verbose", 50_000, None

    async def complete(self, request, emit):
        return Reply(Message(role="assistant", text="and so on " * 3_000), Usage(), "done")


async def summariser():
    return Verbose()


async def test_a_transcript_with_no_log_keeps_its_files_and_skills_through_compactions():
    transcript, compactor = Transcript("s", "", []), Compactor("default", summariser)
    for round_ in range(3):
        messages = conversation([(f"Round {round_}.", "Yes.", [("a", "a long result " * 400)])] * 6)
        if not round_:
            messages[5].changed, messages[5].skills = ("a.py",), {"tabs": "Use tabs."}
        transcript.messages += messages
        await compactor.compact(transcript, Role("agent", Verbose(), {}, None, 1), [].append)
    (note,) = [message.appended for message in transcript.messages if message.appended]
    assert "- a.py" in note and "Use tabs." in note and "session_search" not in note


async def test_a_request_that_was_cut_does_not_come_back_in_the_note_beyond_the_budget():
    messages = conversation([("A long request. " * 900, "A long reply. " * 900, [])] * 3)
    view = await DefaultEngine().compress(Compaction("s", messages, messages, 1_500, verbose))
    assert estimate_messages(view) <= 1_500


async def test_imported_requests_are_carried():
    chat = [{"role": role, "content": f"{role} {n}"} for n in range(9) for role in ("user", "assistant")]
    _, messages = from_chat(chat)
    for number, message in enumerate(messages, 1):
        message.id = number
    view = await DefaultEngine().compress(Compaction("s", messages, messages, 9_000, verbose))
    assert "<user>user 3</user>" in view[3].appended


async def test_a_small_summariser_reads_everything_in_pieces_even_if_its_window_is_overstated():
    prompts = []

    async def write(system, prompt):
        if estimate(system + prompt) > 2_000:
            raise ContextOverflowError("Too long.")
        prompts.append(prompt)
        return f"Summary {len(prompts)}."

    messages = [Message(role="tool", text=f"<{n}> " + "bulk " * 5_000) for n in range(30)]
    await summarise(messages, Writer(write, 8_000), BRIEF, 300, "Earlier.")
    assert all(f"<{n}>" in "".join(prompts) for n in range(30)) and len(prompts) < 15
    assert "Earlier." in prompts[0] and "Summary 1." in prompts[1]


@pytest.mark.parametrize(
    ("reply", "task", "rest"),
    [
        ("Just text.", "Just text.", "Not stated."),
        ("**Active task:** A\r\n### REMAINING WORK\r\nB", "A", "B"),
        ("## Active Task\n" + "long " * 900 + "\n## Remaining Work\nB", "long", "B"),
    ],
    ids=["no headings", "other markup", "too long"],
)
async def test_a_summary_has_every_section_and_its_length(reply, task, rest):
    async def write(system, prompt):
        return reply

    summary = await summarise([Message(role="user", text="Hi")], Writer(write, 8_000), BRIEF, 100)
    assert summary.startswith(f"## Active Task\n{task}") and summary.endswith(f"## Remaining Work\n{rest}")
    assert estimate(summary) <= 100


@pytest.mark.parametrize(
    ("text", "least"), [("测试失败" * 25, 100), ("3141592653" * 10, 100), ("word " * 100, 100)]
)
def test_the_estimate_is_cautious(text, least):
    assert least <= estimate(text) <= 2.5 * least
