"""The scripted server is only worth having if it really refuses."""

import json
import os
import subprocess
import sys
from http.client import HTTPConnection

import pytest

from tests.models.talk import READ, Talk
from tools.scripted.model import Say, ScriptedModel


def post(url, path, body):
    connection = HTTPConnection(url.split("/")[2])
    connection.request("POST", path, body, {"anthropic-version": "2023-06-01"})
    response = connection.getresponse()
    answer = response.status, response.read().decode()
    connection.close()
    return answer


def doubled(body):
    items = body.get("input") or body["messages"]
    items += [item for item in items if "call_a" in json.dumps(item)]


def swapped(old, new, count=-1):
    return lambda body: body.update(json.loads(json.dumps(body).replace(old, new, count)))


SPOILERS = {
    "last message|no result": lambda body: (body.get("input") or body["messages"]).pop(),
    "no result|answers no open call": swapped("call_a", "call_b", 1),
    "duplicate call id": doubled,
    "not valid": swapped("call_a", "call:a"),
    "empty": swapped('"Hello"', '" "'),
    "surrogates": swapped("Hello", "\\ud83d"),
    "tools must not be": lambda body: body.update(tools=[]),
}


@pytest.fixture
def refusal(server, connect):
    """Sends a sound request again, spoiled, and gives the complaint."""

    async def send(provider, spoil):
        server.script = [Say("Looking", [READ], "Pondering", ids=["call_a"])]
        model, talk = await connect(provider), Talk()
        await talk.step(model)
        await talk.step(model)
        sound = server.requests[-1]
        assert post(server.url, sound.path, json.dumps(sound.body))[0] == 200
        body = json.loads(sound.raw)
        spoil(body)
        assert post(server.url, sound.path, json.dumps(body))[0] == 400
        return server.refused.pop()

    return send


@pytest.mark.parametrize("complaint", SPOILERS)
async def test_an_invalid_history_is_refused(provider, refusal, complaint):
    told = await refusal(provider, SPOILERS[complaint])
    assert any(words in told for words in complaint.split("|"))


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
@pytest.mark.parametrize("changed", ["Pondering", "Hello", "Be brief", "Read a file", "scripted"])
async def test_reasoning_is_bound_to_itself_and_all_before_it(provider, refusal, changed):
    assert "different conversation" in await refusal(provider, swapped(changed, "Other"))


@pytest.mark.parametrize("provider", ["openai-compatible", "openai"])
async def test_broken_arguments_are_refused(provider, refusal):
    assert "JSONDecodeError" in await refusal(provider, swapped('\\"a\\"}', ""))


async def test_store_must_be_off(refusal):
    assert "store" in await refusal("openai", lambda body: body.pop("store"))


def test_an_unexpected_refusal_fails_the_test():
    with pytest.raises(AssertionError, match="refused"), ScriptedModel() as model:
        post(model.url, "/v1/messages", "{}")


def test_it_runs_as_a_process(tmp_path):
    script = tmp_path / "script.json"
    script.write_text('[{"text": "!"}]')
    command = [sys.executable, "-m", "tools.scripted.model", os.fspath(script)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        url = json.loads(process.stdout.readline())["NIGHTDESK_BASE_URL"]
        body = {"model": "m", "stream": True, "messages": [{"role": "user", "content": "Hi"}]}
        assert '"content": "!"' in post(url, "/v1/chat/completions", json.dumps(body))[1]
    assert process.returncode == 0
