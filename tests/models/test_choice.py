import asyncio
import os
import socket
import subprocess
import sys

import pytest

from server.core.errors import ModelError
from server.core.settings import Settings
from server.models import choose, model_names
from tests.models.talk import Talk, user

AMBIENT = {
    "OPENAI_API_KEY": "ambient-1",
    "OPENAI_ADMIN_KEY": "ambient-2",
    "OPENAI_ORG_ID": "ambient-3",
    "OPENAI_PROJECT_ID": "ambient-4",
    "OPENAI_CUSTOM_HEADERS": "X-Team: ambient-5\nAuthorization: Bearer ambient-6",
    "ANTHROPIC_API_KEY": "ambient-7",
    "ANTHROPIC_AUTH_TOKEN": "ambient-8",
    "ANTHROPIC_CUSTOM_HEADERS": "X-Team: ambient-9\nX-Api-Key: ambient-10",
}


def test_with_nothing_set_the_three_ways_are_given():
    with pytest.raises(ModelError, match=r"ANTHROPIC_API_KEY.*OPENAI_API_KEY.*NIGHTDESK_BASE_URL"):
        choose(Settings())


def test_the_provider_is_inferred_from_base_url_then_anthropic_then_openai(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "o")
    assert choose(Settings()).model == "gpt-6.2-sol"
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret-a\r\n")
    choice = choose(Settings())
    assert (choice.provider, choice.model, choice.api_key) == ("anthropic", "claude-sonnet-5-6", "secret-a")
    assert "secret" not in repr(choice)
    choice = choose(Settings(base_url="http://localhost:1"))
    assert (choice.provider, choice.api_key) == ("openai-compatible", "")


def test_the_aux_model_is_cheap_by_default_and_takes_no_effort(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a")
    choice = choose(Settings(effort="max"), aux=True)
    assert (choice.model, choice.effort) == ("claude-haiku-5-5", None)
    assert choose(Settings(model="mine"), aux=True).model == "mine"
    assert choose(Settings(model="mine", aux_model="small"), aux=True).model == "small"


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"provider": "openai"}, "Set OPENAI_API_KEY"),
        ({"provider": "openai-compatible"}, "needs NIGHTDESK_BASE_URL"),
        ({"base_url": "localhost:11434"}, "not a valid URL"),
        ({"base_url": "http://localhost:port"}, "not a valid URL"),
        ({"provider": "openai", "api_key": "a\nb"}, "line break"),
    ],
)
def test_unusable_settings_are_explained(fields, told):
    with pytest.raises(ModelError, match=told):
        choose(Settings(**fields))


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions", "/v1?api-version=2"])
async def test_a_base_url_works_as_people_type_it(provider, server, connect, path):
    assert (await Talk().step(await connect(provider, base_url=server.url + path))).message.text == "Done."
    assert server.requests[0].path.partition("?")[2] == path.partition("?")[2]


@pytest.mark.parametrize("key", [None, "own-key"])
async def test_a_base_url_gets_only_its_own_key(provider, server, connect, monkeypatch, key):
    for name, value in AMBIENT.items():
        monkeypatch.setenv(name, value)
    await Talk().step(await connect(provider, api_key=key, model=None, context_window=None))
    assert server.probes
    for seen in [*server.probes, *server.requests]:
        assert "ambient" not in str(seen.headers)
        assert seen.headers.get("authorization") == (key and f"Bearer {key}")


async def test_a_local_server_is_not_reached_through_a_proxy(server, connect, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    await Talk().step(await connect())
    assert server.requests[0].path == "/v1/chat/completions"


@pytest.mark.parametrize(("provider", "path"), [("anthropic", ""), ("openai", "/v1")])
async def test_a_hosted_model_is_priced_and_its_window_looked_up(provider, path, server, models, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "hosted-key")
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url + path)
    monkeypatch.setenv("no_proxy", "*")
    model, talk = await models.get(Settings()), Talk(user("word " * 4000))
    assert not server.probes
    first = (await talk.step(model)).usage
    talk.messages.append(user("More"))
    second = (await talk.step(model)).usage
    assert server.requests[0].headers["authorization"] == "Bearer hosted-key"
    sent = 2 * first.input_tokens + 2.5 * first.cache_write_tokens
    assert first.cost == pytest.approx((sent + 10 * first.output_tokens) / 1e6)
    assert 0 < second.cost < first.cost / 10
    assert model.window == (1_000_000 if provider == "anthropic" else 1_050_000)


async def test_a_gateway_on_this_machine_is_priced_but_a_local_model_is_free(connect):
    assert (await Talk().step(await connect(model="anthropic/claude-sonnet-5-6"))).usage.cost > 0
    assert (await Talk().step(await connect(model="gpt-oss-20b"))).usage.cost == 0


async def test_the_only_model_is_used_and_several_are_listed(provider, server, connect):
    assert (await connect(provider, model=None)).name == "scripted"
    server.pages["/v1/models"] = {"data": [{"id": "b"}, {"id": "a"}]}
    with pytest.raises(ModelError, match=r"one of: a, b\."):
        await connect(provider, model=None, effort="low")
    del server.pages["/v1/models"]
    with pytest.raises(ModelError, match="NIGHTDESK_MODEL is not set"):
        await connect(provider, model=None, effort="low")


async def test_an_address_and_a_key_are_checked_by_listing_the_models(provider, server):
    settings = Settings(provider=provider, base_url=server.url, api_key="new-key")
    assert await model_names(settings) == ["scripted"]
    assert server.probes[0].headers["authorization"] == "Bearer new-key"
    del server.pages["/v1/models"]
    assert await model_names(settings) == []
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="cannot be reached") as raised:
            await model_names(Settings(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}"))
    assert "NIGHTDESK" not in str(raised.value)


async def window_becomes(model, tokens):
    async with asyncio.timeout(20):
        while model.window != tokens:
            await asyncio.sleep(0.005)


@pytest.mark.parametrize(
    "pages",
    [
        {
            "/v1/models": {
                "data": [{"id": "x", "max_model_len": 4096}, {"id": "scripted", "max_model_len": 9000}]
            }
        },
        {"/v1/models": {"data": [{"id": "scripted", "meta": {"n_ctx": 9000, "n_ctx_train": 99000}}]}},
        {"/v1/models": ["odd"], "/props": {"default_generation_settings": {"n_ctx": 9000}}},
    ],
)
async def test_the_server_tells_the_window(server, connect, pages):
    server.pages |= pages
    await window_becomes(await connect(context_window=None), 9000)
    assert (await connect(context_window=5000)).window == 5000


def test_only_what_a_model_needs_is_imported(server):
    script = """
import asyncio, sys
from server.core.settings import load_settings
from server.models import Models, choose
from tests.models.talk import Talk
def loaded():
    print(*sorted({"anthropic", "genai_prices", "httpx2", "openai", "openai.resources"} & set(sys.modules)))
async def main():
    choose(load_settings())
    loaded()
    await Talk().step(await Models().get(load_settings()))
    loaded()
asyncio.run(main())
"""
    environment = os.environ | server.env() | {"NIGHTDESK_CONTEXT_WINDOW": ""}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.splitlines() == ["", "httpx2 openai"]
