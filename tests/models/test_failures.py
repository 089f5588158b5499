import asyncio
import json
import socket
import time
from email.utils import formatdate

import pytest

from server.core.errors import ContextOverflowError, ModelError
from server.core.events import Notice, Retry, Spent, Text
from server.core.messages import Image
from server.models import model as model_module
from server.models import retries
from server.models.failures import Kind, from_response
from tests.models.talk import READ, Talk, chat_stream, sse, user
from tools.scripted.model import Say

PASSING = {
    "429": Say(status=429),
    "500": Say(status=500),
    "529": Say(status=529),
    "cut": Say("Half", [READ], "Hmm.", cut=True),
    "empty": Say(),
    "blank": Say(" \n"),
    "only reasoning": Say(reasoning="Hmm."),
    "error in the stream": Say("Half", finish="error"),
    "no events": Say(stream=b""),
    "garbled": Say(stream=b"data: {nonsense\n\n"),
    "wrong shape": Say(stream=b"data: [1]\n\n"),
    "error with status 200": Say(stream=b'{"error": "busy"}'),
}


@pytest.mark.parametrize("fault", PASSING)
async def test_a_passing_fault_is_retried_visibly(provider, server, connect, fault):
    server.script = [PASSING[fault], Say("Whole")]
    talk = Talk()
    reply = await talk.step(await connect(provider))
    assert (reply.message.text, reply.message.calls) == ("Whole", ())
    assert [event.attempt for event in talk.emitted(Retry)] == [1]
    assert server.requests[0].raw == server.requests[1].raw


@pytest.mark.parametrize(
    ("say", "requests", "told"),
    [
        (Say("Down", status=503), 6, r"HTTP 503\): Down\. Try again"),
        (Say("Bad key scripted-key", status=401), 1, r"Bad key \[key\]\. Check NIGHTDESK_API_KEY"),
        (Say(status=404), 1, "Check NIGHTDESK_MODEL"),
        (Say("insufficient_quota", status=429), 1, "billing"),
        (Say("No \x1b[2Jimages", status=400), 1, r"No \\x1b\[2Jimages"),
        (Say(status=429, headers={"retry-after": "3600"}), 1, "wait of 3,600 s"),
        (Say(status=307, headers={"location": "/elsewhere"}), 1, "redirected to /elsewhere"),
        (Say(stream=b"<!doctype html>"), 1, "Check NIGHTDESK_BASE_URL"),
        (Say(), 3, "empty reply"),
        (Say(reasoning="Hmm.", finish="length"), 1, "output limit"),
    ],
)
async def test_a_lasting_fault_gives_cause_and_remedy(provider, server, connect, say, requests, told):
    server.script = lambda _: say
    with pytest.raises(ModelError, match=told):
        await Talk().step(await connect(provider))
    assert len(server.requests) == requests


async def test_a_server_that_is_not_running_is_named_without_its_password(provider, connect):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ModelError, match=f"^http://{address}/v1 cannot be reached"):
            await Talk().step(await connect(provider, base_url=f"http://me:secret@{address}"))


async def test_retry_after_is_waited_for(provider, server, connect):
    server.script = [Say(status=429, headers={"retry-after": "0.05"})]
    talk = Talk()
    await talk.step(await connect(provider))
    assert talk.emitted(Retry)[0].wait_seconds == 0.05
    assert server.requests[1].received - server.requests[0].answered >= 0.049


def test_retry_after_in_its_other_forms():
    def wait(**headers):
        return from_response(429, {k.replace("_", "-"): v for k, v in headers.items()}, "").retry_after

    assert wait(retry_after_ms="1500", retry_after="2") == 1.5
    assert wait(retry_after=formatdate(time.time() + 1000, usegmt=True)) == pytest.approx(1000, abs=100)
    assert [wait(retry_after=text) for text in ("soon", "nan", "-4")] == [None, None, 0]


async def test_a_stalled_stream_is_dropped_and_the_next_gets_longer(provider, server, connect, monkeypatch):
    monkeypatch.setattr(retries, "SILENCE_IN_OUTPUT", 0.1)
    server.script = [Say("Half", stall=60), Say("Slow", stall=0.15)]
    talk = Talk()
    assert (await talk.step(await connect(provider))).message.text == "Slow"
    assert "went silent" in talk.emitted(Retry)[0].reason


async def test_a_server_that_never_starts_is_asked_again(provider, server, connect, monkeypatch):
    assert retries.SILENCE_BEFORE_OUTPUT < 120
    model, talk = await connect(provider), Talk()
    monkeypatch.setattr(retries, "SILENCE_BEFORE_OUTPUT", 0.2)
    server.script = [Say(stall=60), Say("Here")]
    assert (await talk.step(model)).message.text == "Here"
    assert "went silent" in talk.emitted(Retry)[0].reason


async def test_the_longest_wait_is_not_repeated(provider, server, connect, monkeypatch):
    model, talk = await connect(provider), Talk()
    monkeypatch.setattr(retries, "LONGEST_SILENCE", 0.1)
    server.script = lambda seen: Say(stall=60)
    with pytest.raises(ModelError, match="went silent"):
        await talk.step(model)
    assert not talk.emitted(Retry)


@pytest.mark.parametrize(
    "stream",
    [
        b'data: {"choices": [{"delta":\r\ndata: {"content": "Hi"}\r\n'
        b'data: , "finish_reason": "stop"}]}\r\n\r\n',
        b'data: {"choices": [{"delta": {"content": "Hi"}}]}\ndata: [DONE]\n',
    ],
    ids=["one event on three lines", "two events with no blank line"],
)
async def test_events_are_cut_where_they_end(server, connect, stream):
    server.script = [Say(stream=stream)]
    assert (await Talk().step(await connect())).message.text == "Hi"


async def test_a_long_wait_for_the_first_word_is_told(provider, server, connect, monkeypatch):
    monkeypatch.setattr(model_module, "TELL_OF_WAIT_AFTER", 0)
    talk = Talk()
    await talk.step(await connect(provider))
    assert talk.emitted(Notice)[0].message == f"Still waiting for scripted at {server.url}/v1."


async def test_cancel_closes_the_stream_and_the_model_still_works(provider, server, connect):
    server.script = [Say("Half", stall=60)]
    model, talk = await connect(provider), Talk()
    step = asyncio.create_task(talk.step(model))
    while not talk.emitted(Text):
        await asyncio.sleep(0.005)
    step.cancel()
    with pytest.raises(asyncio.CancelledError):
        await step
    async with asyncio.timeout(20):
        while not server.requests[0].abandoned:
            await asyncio.sleep(0.005)
    assert (await talk.step(model)).message.text == "Done."


async def test_a_connection_closed_between_steps_is_replaced(provider, server, connect):
    model = await connect(provider)
    await Talk().step(model)
    server.hang_up()
    assert (await Talk().step(model)).message.text == "Done."


async def test_failed_attempts_are_metered(provider, server, connect):
    server.script = [Say()]
    reply = await Talk().step(await connect(provider))
    assert reply.usage.tokens - reply.usage.output_tokens == 2 * server.requests[0].tokens
    assert reply.message.context_tokens < reply.usage.tokens


@pytest.mark.parametrize("say", [Say("Half", cut=True), Say(), Say(reasoning="Hmm.", finish="length")])
async def test_a_call_that_fails_for_good_is_metered(provider, server, connect, say):
    server.script, talk = lambda _: say, Talk(user("word " * 1000))
    with pytest.raises(ModelError):
        await talk.step(await connect(provider))
    (spent,) = talk.emitted(Spent)
    sent = sum(seen.tokens for seen in server.requests)
    assert spent.usage.tokens - spent.usage.output_tokens == pytest.approx(sent, rel=0.2)


async def test_a_refused_call_is_not_metered(provider, server, connect):
    server.script, talk = lambda _: Say(status=503), Talk()
    with pytest.raises(ModelError):
        await talk.step(await connect(provider))
    assert not talk.emitted(Spent)


async def test_an_estimate_does_not_take_an_image_for_text(server, connect):
    server.script = [Say(stream=chat_stream({"content": "A cat."}))]
    talk = Talk(user("What is it?", images=(Image(media_type="image/png", data="A" * 400_000),)))
    assert 1_600 < (await talk.step(await connect())).usage.input_tokens < 2_000


async def test_refusals_and_truncated_calls_are_told_apart(provider, server, connect):
    server.script = [Say(finish="refusal"), Say("", [("read_file", '{"pa')], "Hmm.", finish="length")]
    model, talk = await connect(provider), Talk()
    assert (await Talk().step(model)).finish == "refusal"
    reply = await talk.step(model)
    assert (reply.finish, reply.message.calls[0].arguments) == ("length", '{"pa')
    assert (await talk.step(model)).finish == "done"


async def test_overflow_is_its_own_error_and_lowers_the_window(provider, server, connect):
    server.window = 4000
    model = await connect(provider)
    with pytest.raises(ContextOverflowError):
        await Talk(user("word " * 5000)).step(model)
    # OpenAI's error gives no figure.
    assert (await connect(provider, effort="low")).window == (200_000 if provider == "openai" else 4000)


@pytest.mark.parametrize(
    ("error", "window"),
    [
        ({"code": 400, "type": "exceed_context_size_error", "n_prompt_tokens": 9021, "n_ctx": 8192}, 8192),
        (
            {"message": "This endpoint's maximum context length is 131072 tokens. You asked for 140000"},
            131072,
        ),
        ({"message": "The prompt (length 9000) is longer than the maximum model length of 4096."}, 4096),
        ({"message": "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000"}, None),
    ],
)
def test_overflow_in_other_servers_words(error, window):
    failure = from_response(400, {}, json.dumps({"error": error}))
    assert (failure.kind, failure.window) == (Kind.OVERFLOW, window)


async def test_overflow_inside_a_stream(server, connect):
    server.script = [Say(stream=sse({"type": "error", "code": "context_length_exceeded", "message": "No"}))]
    with pytest.raises(ContextOverflowError):
        await Talk().step(await connect("openai"))


async def test_an_option_that_a_server_does_not_know_is_dropped_for_good(server, connect):
    server.script = lambda seen: (
        Say("Unknown field stream_options", status=422) if "stream_options" in seen.body else Say("Fine")
    )
    model = await connect()
    assert [(await Talk().step(model)).message.text for _ in range(2)] == ["Fine", "Fine"]
    assert len(server.requests) == 3
