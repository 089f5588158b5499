"""The scripted server follows a provider's rules for a model of that provider's name."""

import json
from typing import get_args

import pytest
from msgspec.structs import replace

from server.core.errors import ContextOverflowError, ModelError
from server.core.events import Reasoning, Retry
from server.core.settings import Effort, Price
from server.models import retries
from server.models.failures import from_response
from tests.models.talk import READ, Talk, chat_stream, sse, user
from tools.scripted.model import Say

SONNET = {"provider": "anthropic", "model": "claude-sonnet-5-6"}
SOL = {"provider": "openai", "model": "gpt-6.2-sol"}
STRICT = ["deepseek-v4-pro", "gemini-3-pro", "devstral-2512"]


@pytest.mark.parametrize("default", [SONNET, SOL])
async def test_reasoning_is_shown_unasked(server, connect, default):
    server.script, talk = [Say("", [READ], "I will read a.")], Talk()
    await talk.step(await connect(**default))
    assert "".join(event.text for event in talk.emitted(Reasoning)) == "I will read a."


@pytest.mark.parametrize(("provider", "name"), [("anthropic", "claude-haiku-4-5"), ("openai", "gpt-4.1")])
async def test_an_older_model_is_not_asked_to_reason(server, connect, provider, name):
    await Talk().step(await connect(provider, model=name))
    assert not {"thinking", "reasoning"} & set(server.requests[0].body)


async def test_a_long_write_is_not_taken_for_a_stall(server, connect, monkeypatch):
    assert retries.SILENCE_IN_OUTPUT > 31  # Claude's pings come just over 30 seconds apart.
    monkeypatch.setattr(retries, "SILENCE_IN_OUTPUT", 5)
    server.script, talk = [Say("Writing.", [READ], long_write=True)], Talk()
    assert (await talk.step(await connect(**SONNET))).message.calls
    assert not talk.emitted(Retry)


@pytest.mark.parametrize("default", [SONNET, SOL])
async def test_every_effort_works_on_the_default_models(server, connect, default):
    for effort in get_args(Effort):
        await Talk().step(await connect(**default, effort=effort))
    sent = [seen.body.get("output_config") or seen.body["reasoning"] for seen in server.requests]
    assert [part["effort"] for part in sent] == ["low", "low", "medium", "high", "xhigh", "max"]
    if default is SONNET:
        assert [seen.body["max_tokens"] for seen in server.requests] == [32_000] * 4 + [64_000] * 2


@pytest.mark.parametrize("default", [SONNET, SOL])
async def test_a_refused_effort_gives_way_to_the_nearest(server, connect, default):
    server.serves, talk = default["model"], Talk()
    await talk.step(await connect(default["provider"], effort="none"))
    assert server.refused.pop()
    assert talk.notices == ["scripted does not take the effort none. Trying low."]


@pytest.mark.parametrize("may_pause", [False, True])
async def test_the_cache_outlives_a_pause_where_a_person_makes_it(server, connect, may_pause):
    model, talk = await connect(**SONNET), Talk(user("word " * 2000), may_pause=may_pause)
    first = (await talk.step(model)).usage
    server.claude_cache.now += 20 * 60
    talk.messages.append(user("Back from coffee"))
    second = (await talk.step(model)).usage
    assert second.cache_read_tokens == (first.cache_write_tokens if may_pause else 0)
    written = first.cache_write_tokens * (4 if may_pause else 2.5)
    assert first.cost == pytest.approx((written + 10 * first.output_tokens) / 1e6)


@pytest.mark.parametrize("calls", [1, 9, 10, 40])
async def test_a_step_of_many_blocks_finds_the_cache(server, connect, calls):
    server.script = [Say("Reading.", [READ] * calls, "Hmm.")] * 2
    model, talk = await connect(**SONNET), Talk()
    for _ in range(3):
        await talk.step(model)
    assert [seen.cached for seen in server.requests[1:]] == [seen.tokens for seen in server.requests[:2]]


async def test_compaction_pays_long_before_the_window_is_full(connect):
    async def compact_at(**settings):
        await Talk().step(model := await connect(**settings))
        return model.compact_at

    assert 100_000 < await compact_at(**SONNET) < await compact_at(model="claude-fable-5-2") < 250_000
    assert await compact_at(prices={"scripted": Price(input=1, output=4)}) == 100_000
    assert await compact_at() is None


@pytest.mark.parametrize("name", STRICT)
@pytest.mark.parametrize("behind_a_gateway", [False, True])
async def test_a_strict_provider_takes_a_switch_steering_a_cancel_and_a_compaction(
    server, connect, name, behind_a_gateway
):
    server.script, talk = lambda _: Say("", [READ, READ], "Hmm."), Talk()
    await talk.step(await connect("anthropic"))
    server.serves = name
    model = await connect(model="alias" if behind_a_gateway else name)
    talk.messages += [user("Steering"), user("More steering")]
    await talk.step(model)
    talk.messages[-1:] = [user("After a cancel")]
    await talk.step(model)
    assert server.requests[-1].raw.startswith(server.requests[-2].raw[:-2])
    talk.messages = [user("Summary"), *(replace(m, native=None) for m in talk.messages[1:]), user("Review")]
    await talk.step(model)
    assert server.requests[-1].last_user == "Review"
    if behind_a_gateway:  # Each rule is learned from one refusal.
        assert 1 <= len(server.refused) <= 2
        server.refused.clear()


async def test_geminis_thinking_tokens_are_counted(server, connect):
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 512}
    server.script = [Say(stream=chat_stream({"content": "Hi"}) + sse({"usage": usage}))]
    assert (await Talk().step(await connect())).usage.output_tokens == 502


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ([{"error": {"code": 429, "message": "Quota", "details": [{"retryDelay": "34s"}]}}], 34),
        ({"error": {"message": "Limit 6000, Used 5034. Please try again in 9m38.5s."}}, 578.5),
    ],
)
def test_a_wait_is_read_from_the_body(body, seconds):
    assert from_response(429, {}, json.dumps(body)).retry_after == seconds


async def test_groqs_limit_per_minute_is_no_overflow(server, connect):
    said = "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 6294"
    server.script = [Say(said, status=413)]
    with pytest.raises(ModelError, match="Raise the account's rate limit") as raised:
        await Talk().step(await connect())
    assert not isinstance(raised.value, ContextOverflowError)


async def test_a_result_that_a_content_filter_refuses_is_left_out(provider, server, connect):
    server.script, talk = [Say(calls=[READ])], Talk()
    await talk.step(model := await connect(provider), result="odious")
    server.script = lambda seen: (
        Say("Content Exists Risk", status=400) if b"odious" in seen.raw else Say("Ok")
    )
    await talk.step(model)
    assert "content filter" in server.requests[-1].results[0]
    assert "content filter" in talk.notices[0]

    # The log keeps the result, so a session that is resumed sends it again.
    resumed = Talk(*(replace(message) for message in talk.messages), user("Go on"))
    assert (await resumed.step(model)).message.text == "Ok"


async def test_results_are_kept_when_the_content_filter_refuses_the_users_message(server, connect):
    server.script, talk = [Say(calls=[READ]), Say("Ok")], Talk()
    await talk.step(model := await connect())
    server.script = lambda seen: (
        Say("Content Exists Risk", status=400) if b"odious" in seen.raw else Say("Ok")
    )
    talk.messages.append(user("odious"))
    with pytest.raises(ModelError, match="Rewind to before that message"):
        await talk.step(model)
    talk.messages.pop()
    await talk.step(model)
    assert server.requests[-1].results == ["contents"]


async def test_an_unlisted_hosted_model_has_an_estimated_price_until_the_user_gives_one(connect):
    name, talk = "arn:aws:bedrock:eu-west-1:1:application-inference-profile/x", Talk()
    usage = (await talk.step(await connect(model=name))).usage
    assert usage.cost == usage.estimated_cost == (5 * usage.input_tokens + 25 * usage.output_tokens) / 1e6
    talk.messages.append(user("More"))
    await talk.step(await connect(model=name))
    assert [f'[prices."{name}"]' in notice for notice in talk.notices] == [True]

    prices = {name: Price(input=1, output=2)}
    usage = (await Talk().step(await connect(model=name, prices=prices))).usage
    assert (usage.cost, usage.estimated_cost) == ((usage.tokens + usage.output_tokens) / 1e6, 0)


async def test_a_gateways_price_of_nothing_is_believed(server, connect):
    usage = sse({"usage": {"prompt_tokens": 9, "completion_tokens": 1, "cost": 0}})
    server.script = [Say(stream=chat_stream({"content": "Hi"}) + usage)]
    assert (await Talk().step(await connect(model="claude-unheard-of"))).usage.cost == 0
