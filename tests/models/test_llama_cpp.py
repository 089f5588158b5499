"""Opt-in: `LLAMA_CPP_URL=http://127.0.0.1:8080 pytest tests/models/test_llama_cpp.py`.

It checks the protocols against a real server, not the quality of its model.
"""

import os

import pytest

from server.core.errors import ContextOverflowError
from server.core.events import Retry, Text
from server.core.settings import Settings
from tests.models.talk import Talk, turn_with_a_tool, user

URL = os.environ.get("LLAMA_CPP_URL")
pytestmark = [pytest.mark.skipif(not URL, reason="LLAMA_CPP_URL is not set"), pytest.mark.timeout(600)]


async def test_a_streamed_turn_with_a_tool_result(provider, models):
    talk, replies = await turn_with_a_tool(await models.get(Settings(provider=provider, base_url=URL)))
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
