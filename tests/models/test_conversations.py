import asyncio
import itertools

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from server.core.events import Reasoning, Retry, Text
from server.core.messages import Image, Message, ToolCall
from tests.models.talk import READ, Talk, chat_stream, sse, user
from tools.scripted.model import PROVIDERS, Say


async def test_a_turn_streams_text_reasoning_and_calls(provider, server, connect):
    server.script = [
        Say("Let me look 👀", [READ, ("read_file", {"path": "b"})], "Hmm, files."),
        Say("Empty."),
    ]
    model, talk = await connect(provider), Talk()

    first = await talk.step(model)
    assert "".join(event.text for event in talk.emitted(Text)) == first.message.text == "Let me look 👀"
    assert "".join(event.text for event in talk.emitted(Reasoning)) == "Hmm, files."
    assert [call.arguments for call in first.message.calls] == ['{"path": "a"}', '{"path": "b"}']

    second = await talk.step(model)
    seen = server.requests[1]
    assert (second.message.text, second.finish) == ("Empty.", "done")
    assert (seen.system, seen.tools, seen.results) == ("Be brief.", ["read_file"], ["contents"] * 2)
    assert b"Hmm, files." in seen.raw
    assert second.usage.cache_read_tokens == server.requests[0].tokens
    assert second.usage.input_tokens == seen.tokens - seen.cached
    assert second.message.context_tokens == seen.tokens + second.usage.output_tokens


async def test_each_request_extends_the_last_also_in_a_fork_and_after_a_restart(provider, server, connect):
    server.script = [
        Say("é", [READ, READ], "one"),
        Say(calls=[READ], reasoning="two"),
        Say("ok", [], "three"),
    ]
    model, talk = await connect(provider), Talk()
    await talk.step(model)
    talk.messages += [user("Steer"), user("Again")]
    await talk.step(model)
    await talk.step(model)
    stored = msgspec.json.decode(msgspec.json.encode(talk.messages), type=list[Message])
    await Talk(*talk.messages, user("Review")).step(model)
    await Talk(*stored, user("Review")).step(model)

    bodies = [seen.raw for seen in server.requests]
    assert all(later.startswith(earlier[:-2]) for earlier, later in itertools.pairwise(bodies))
    assert bodies[-1] == bodies[-2]


async def test_one_connection_serves_every_step_model_and_effort(provider, server, connect):
    server.script = [Say(calls=[READ])] * 3
    talk = Talk()
    for overrides in ({}, {"model": "other"}, {"effort": "high"}, {}):
        await talk.step(await connect(provider, **overrides))
    assert len({seen.connection for seen in server.requests}) == 1
    assert [b'"high"' in seen.raw for seen in server.requests] == [False, False, True, False]


async def test_reasoning_goes_only_to_the_model_that_made_it(server, connect):
    speakers = [(provider, name) for provider in PROVIDERS for name in ("a", "b")]
    server.script = lambda seen: Say("", [READ], f"by {seen.protocol} {seen.body['model']}.")
    talk = Talk()
    for provider, name in speakers * 2:
        await talk.step(await connect(provider, model=name))
    for speaker, seen in zip(speakers, server.requests[len(speakers) :], strict=True):
        assert [s for s in speakers if f"by {s[0]} {s[1]}.".encode() in seen.raw] == [speaker]


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
async def test_reasoning_that_the_server_no_longer_takes_is_left_out(provider, server, connect):
    server.script = [Say("", [READ], "old"), Say("", [READ], "new")]
    model, talk = await connect(provider), Talk()
    await talk.step(model)
    talk.system = "Changed."
    await talk.step(model)
    await talk.step(model)
    assert "different conversation" in server.refused.pop()
    assert len(talk.emitted(Retry)) == 1
    assert b'"new"' in server.requests[-1].raw
    assert b'"old"' not in server.requests[-1].raw


async def test_reasoning_that_a_gateway_looks_up_in_vain_is_left_out(server, connect):
    server.script = [Say("", [READ], "old"), Say("Item with id 'rs_1' not found.", status=404), Say("Fine.")]
    model, talk = await connect("openai"), Talk()
    await talk.step(model)
    assert (await talk.step(model)).message.text == "Fine."
    assert b'"old"' not in server.requests[-1].raw


@pytest.mark.parametrize("reasoning", ["", "Hmm."])
async def test_broken_calls_keep_their_text_and_spoil_nothing(provider, server, connect, reasoning):
    broken = ['{"path": "a', "[1]", "", '{"a": NaN}', '{"a": "\\ud83d"}', "[" * 5000]
    calls = [READ, *(("read_file", text) for text in broken), ("no such.tool", {})]
    server.script = [Say(calls=calls, reasoning=reasoning)]
    model, talk = await connect(provider), Talk()
    reply = await talk.step(model)
    await talk.step(model)
    assert [call.arguments for call in reply.message.calls[1:-1]] == broken
    assert server.requests[1].messages[1].calls[:2] == [READ, ("read_file", {})]


async def test_missing_repeated_and_odd_call_ids_are_replaced(provider, server, connect):
    ids = ["call_0", "call_0", "", "functions.read_file:0", "x" * 80]
    server.script = [Say(calls=[READ] * 5, ids=ids, reasoning="Hmm.")] * 2
    model, talk = await connect(provider), Talk()
    for _ in range(3):
        await talk.step(model)
    assert len({call.id for message in talk.messages for call in message.calls}) == 10
    assert server.requests[2].raw.count(b"Hmm.") == 2


async def test_images_empty_results_and_no_tools(provider, server, connect):
    server.script = [Say(calls=[READ])]
    model = await connect(provider)
    talk = Talk(user("", images=(Image(media_type="image/png", data="aGk="),)), system="")
    await talk.step(model, result="")
    await talk.step(model, tools=())
    seen = server.requests[1]
    assert (seen.messages[0].images, seen.results, seen.tools) == (1, ["(no output)"], [])


async def test_half_an_emoji_is_rejoined_or_replaced(provider, server, connect):
    server.script = [
        Say("\ud83d\ude00", [("read_file", '{"path": "\ud83d"}')], "\ud83d\ude00"),
        Say("\ud83d!"),
    ]
    model, talk = await connect(provider), Talk(user("caf\udce9"))
    assert (await talk.step(model)).message.text == "😀"
    assert (await talk.step(model)).message.text == "\ufffd!"
    assert server.requests[0].last_user == "caf\ufffd"
    assert msgspec.json.encode([talk.messages[1:], talk.events])


_IDS = st.sampled_from(["a", "b", "", "x.y:0"])
_TEXTS = st.sampled_from(["", " \n", "words"])
_CALLS = st.builds(ToolCall, _IDS, st.sampled_from(["read_file", ""]), st.sampled_from(["{}", "{", "7"]))
_MESSAGES = st.one_of(
    st.builds(user, _TEXTS),
    st.builds(
        lambda t, c: Message(role="assistant", text=t, calls=tuple(c)), _TEXTS, st.lists(_CALLS, max_size=3)
    ),
    st.builds(lambda t, i: Message(role="tool", text=t, call_id=i, outcome="failed"), _TEXTS, _IDS),
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(history=st.lists(_MESSAGES, max_size=8))
async def test_any_imported_history_makes_valid_requests(provider, server, connect, history):
    model, talk = await connect(provider), Talk(*history, user("Go on"))
    await talk.step(model)
    talk.messages.append(user("More"))
    assert (await talk.step(model)).message.text == "Done."
    assert server.requests[-1].raw.startswith(server.requests[-2].raw[:-2])


async def test_concurrent_first_calls_share_one_model(provider, connect):
    assert len(set(await asyncio.gather(*(connect(provider) for _ in range(4))))) == 1


def _call(arguments, name="read_file", **fields):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}} | fields]}


@pytest.mark.parametrize(
    "deltas",
    [
        [_call('{"n": 1}'), _call('{"n": 2}')],
        [_call('{"n": 1}', index=0, id="a"), _call('{"n": 2}', index=0, id="b")],
        [_call({"n": 1}, index=0), _call({"n": 2}, index=1)],
        [_call('{"n"', index=0, id="a"), _call(": 1}", index=0, id="a"), _call('{"n": 2}', index=1)],
        [_call('{"n"', index=0), _call('{"n": 2}', index=1), _call(": 1}", None, index=0)],
    ],
    ids=["no index", "one index", "objects", "name repeated", "interleaved"],
)
async def test_chat_servers_differ_in_how_they_stream_calls(server, connect, deltas):
    server.script = [Say(stream=chat_stream(*deltas))]
    reply = await Talk().step(await connect())
    assert [(call.name, call.arguments) for call in reply.message.calls] == [
        ("read_file", '{"n": 1}'),
        ("read_file", '{"n": 2}'),
    ]


async def test_a_gateways_signatures_and_cost_are_kept(server, connect):
    detail = {"type": "reasoning.text", "index": 0}
    pieces = [{"text": "Let me "}, {"text": "see."}, {"signature": "sealed"}]
    deltas = [{"reasoning_details": [detail | piece]} for piece in pieces]
    usage = sse({"usage": {"prompt_tokens": 9, "completion_tokens": 1, "cost": 0.25}})
    server.script = [Say(stream=chat_stream(*deltas, _call("{}", extra_content={"k": "v"})) + usage)]
    model, talk = await connect(), Talk()
    assert (await talk.step(model)).usage.cost == 0.25
    await talk.step(model)
    replayed = server.requests[1].items[2]
    assert replayed["reasoning_details"] == [detail | {"text": "Let me see.", "signature": "sealed"}]
    assert replayed["tool_calls"][0]["extra_content"] == {"k": "v"}


async def test_a_server_that_reports_no_usage_is_still_metered(server, connect):
    server.script = [Say(stream=b": keep-alive\n\n" + chat_stream({"content": "Hi"}))]
    reply = await Talk().step(await connect())
    assert reply.usage.input_tokens == len(server.requests[0].raw) // 4
    assert reply.message.context_tokens == 0


async def test_caching_is_asked_for(server, connect):
    for provider in ("anthropic", "openai"):
        await Talk().step(await connect(provider))
    claude, gpt = (seen.body for seen in server.requests)
    assert claude["cache_control"] == claude["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert gpt["prompt_cache_key"]
