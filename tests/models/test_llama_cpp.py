"""Opt-in: `LLAMA_CPP_URL=http://127.0.0.1:8080 pytest tests/models/test_llama_cpp.py`.

It checks the protocols against a real server, not the quality of its model.
"""

import os

import pytest

from server.core.errors import ContextOverflowError
from server.core.events import Retry, Text
from server.core.messages import Message, ToolCall
from server.core.settings import Settings
from tests.models.talk import Talk, user

URL = os.environ.get("LLAMA_CPP_URL")
pytestmark = [pytest.mark.skipif(not URL, reason="LLAMA_CPP_URL is not set"), pytest.mark.timeout(600)]


async def turn(model):
    # A small model is likelier to call a tool once it has seen that done.
    talk = Talk(
        user("Read the file a.txt."),
        Message(role="assistant", calls=(ToolCall("call_1", "read_file", '{"path": "a.txt"}'),)),
        Message(role="tool", call_id="call_1", text="The door is red."),
        Message(role="assistant", text="The door is red."),
        user("Read the file b.txt."),
    )
    replies = []
    while len(replies) < 4 and (not replies or replies[-1].message.calls):
        replies.append(await talk.step(model, result="The roof is green."))
    return talk, replies


async def test_a_streamed_turn_with_a_tool_result(provider, models):
    model = await models.get(Settings(provider=provider, base_url=URL))
    # Replies are sampled, and a small model often answers without the tool.
    for _ in range(10):
        talk, replies = await turn(model)
        if replies[0].message.calls and not replies[-1].message.calls:
            break

    assert replies[0].message.calls[0].name == "read_file"
    assert replies[-1].message.text.strip()
    assert "".join(event.text for event in talk.emitted(Text)).endswith(replies[-1].message.text)
    assert replies[-1].usage.cache_read_tokens > 0
    assert replies[-1].message.context_tokens > replies[0].message.context_tokens > 0
    assert not talk.emitted(Retry)


async def test_an_overflow_tells_the_window_that_the_server_lists(provider, models):
    listed = await models.get(Settings(provider=provider, base_url=URL))
    model = await models.get(Settings(provider=provider, base_url=URL, context_window=10_000_000))
    with pytest.raises(ContextOverflowError):
        await Talk(user("word " * 2 * listed.window)).step(model)
    assert model.window == listed.window
