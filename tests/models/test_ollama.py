"""Opt-in: `OLLAMA_URL=http://127.0.0.1:11434 OLLAMA_MODEL=NAME pytest tests/models/test_ollama.py`.

It checks Nightdesk against a real Ollama, not the quality of its model. Each test unloads the model first.
"""

import asyncio
import os

import httpx2
import pytest

from server.core.errors import ContextOverflowError, ModelError
from server.core.events import Retry
from server.core.settings import Settings
from server.models.local import find_local_servers
from tests.models.talk import Talk, turn_with_a_tool, user

URL, MODEL = os.environ.get("OLLAMA_URL", ""), os.environ.get("OLLAMA_MODEL")
pytestmark = [
    pytest.mark.skipif(not (URL and MODEL), reason="OLLAMA_URL and OLLAMA_MODEL are not set"),
    pytest.mark.timeout(600),
]


@pytest.fixture(autouse=True)
async def loaded():
    async with httpx2.AsyncClient(base_url=URL, trust_env=False, timeout=60) as http:

        async def running():
            listed = (await http.get("/api/ps")).json()["models"]
            return [entry for entry in listed if entry["name"] in (MODEL, f"{MODEL}:latest")]

        await http.post("/api/generate", json={"model": MODEL, "keep_alive": 0})
        while await running():
            await asyncio.sleep(0.05)
        yield running


async def test_it_is_found_and_left_cold(loaded):
    (found,) = await find_local_servers(Settings(local_ports=(httpx2.URL(URL).port,)))
    assert found.name == "Ollama" and {MODEL, f"{MODEL}:latest"} & set(found.models)
    assert not await loaded()


async def test_its_window_is_known_from_cold_and_nothing_is_cut(models, loaded):
    model = await models.get(Settings(base_url=URL, model=MODEL, context_window=10_000_000))
    assert model.window == (await loaded())[0]["context_length"]
    with pytest.raises(ContextOverflowError, match="It would cut this request"):
        await Talk(user("word " * model.window)).step(model)
    with pytest.raises(ModelError, match=r"too small to work in.*OLLAMA_CONTEXT_LENGTH"):
        await Talk(system="word " * model.window).step(model)


async def test_a_streamed_turn_with_a_tool_result(provider, models):
    talk, replies = await turn_with_a_tool(
        await models.get(Settings(provider=provider, base_url=URL, model=MODEL))
    )
    assert replies[0].message.calls[0].name == "read_file"
    assert replies[-1].message.text.strip()
    assert replies[-1].message.context_tokens > replies[0].message.context_tokens > 0
    assert not talk.emitted(Retry)


async def test_an_effort_that_the_model_lacks_gives_way(models):
    talk = Talk(user("Say hello."))
    reply = await talk.step(await models.get(Settings(base_url=URL, model=MODEL, effort="xhigh")), tools=())
    assert reply.message.text
    assert "does not take the effort xhigh" in talk.notices[0]
