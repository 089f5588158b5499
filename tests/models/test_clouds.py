"""The clouds' own SDK clients, with made-up credentials, against the scripted server."""

import json
import os
import sys

import pytest

from server.core.errors import ModelError
from server.core.settings import Settings
from tests.models.talk import READ, Talk
from tools.scripted.model import Say


@pytest.fixture(autouse=True)
def accounts(server, monkeypatch, tmp_path):
    """Every address is the scripted server's, and no client asks a metadata service."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "GOOGLE_", "CLOUD"))]:
        monkeypatch.delenv(name)
    variables = {
        "no_proxy": "*",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_REGION": "eu-west-1",
        "ANTHROPIC_BEDROCK_BASE_URL": server.url,
        "NO_GCE_CHECK": "true",
        "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "google.json"),
        "ANTHROPIC_VERTEX_PROJECT_ID": "made-up",
        "ANTHROPIC_VERTEX_BASE_URL": f"{server.url}/v1",
        "AZURE_TOKEN_CREDENTIALS": "AzureCliCredential",
        "AZURE_OPENAI_ENDPOINT": f"{server.url}/",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def two_steps(server, models):
    async def run(**settings):
        server.script, talk = [Say("Look", [READ], "Hmm.")], Talk()
        model = await models.get(Settings(headers={"X-Team": "tools"}, **settings))
        await talk.step(model)
        reply, seen = await talk.step(model), server.requests[-1]
        assert (reply.message.text, seen.results, seen.headers["x-team"]) == ("Done.", ["contents"], "tools")
        assert reply.usage.cache_read_tokens == server.requests[-2].tokens
        assert reply.usage.cost > reply.usage.estimated_cost == 0
        return seen

    return run


async def test_bedrock_signs_with_the_aws_credentials(two_steps, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "made-up-id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up-secret")
    monkeypatch.setenv("AWS_REGION", "eu-west-2")  # The SDK keeps a session for each region.
    seen = await two_steps(provider="bedrock")
    assert seen.path == "/model/global.anthropic.claude-sonnet-5-6/invoke-with-response-stream"
    assert seen.headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=made-up-id/")
    assert "cache_control" not in seen.body


async def test_vertex_takes_an_access_token(two_steps):
    seen = await two_steps(provider="vertex", api_key="made-up-token")
    assert seen.path.startswith("/v1/projects/made-up/locations/global/publishers/anthropic/models/claude-")
    assert seen.headers["authorization"] == "Bearer made-up-token"


async def test_azure_takes_a_key(two_steps, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "made-up-key")
    seen = await two_steps(provider="azure", model="gpt-6.2-sol")
    assert (seen.path, seen.headers["api-key"]) == ("/openai/v1/responses?api-version=v1", "made-up-key")


async def test_azure_takes_a_sign_in(two_steps, monkeypatch, tmp_path):
    token = json.dumps({"accessToken": "made-up-token", "expires_on": 4_000_000_000})
    (tmp_path / "az").write_text(f"#!/bin/sh\necho '{token}'\n")
    (tmp_path / "az").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    seen = await two_steps(provider="azure", model="gpt-6.2-sol")
    assert seen.headers["authorization"] == "Bearer made-up-token"


@pytest.mark.parametrize("provider", ["bedrock", "vertex", "azure"])
@pytest.mark.parametrize("key", [None, "own-key"])
async def test_a_base_url_gets_no_credentials_but_its_own(two_steps, server, monkeypatch, provider, key):
    for name in ("AWS_BEARER_TOKEN_BEDROCK", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"):
        monkeypatch.setenv(name, "ambient")
    model = "gpt-6.2-sol" if provider == "azure" else None
    sent = str((await two_steps(provider=provider, model=model, base_url=server.url, api_key=key)).headers)
    assert ("ambient" in sent, "own-key" in sent) == (False, bool(key))


@pytest.mark.parametrize(
    ("provider", "advice"), [("bedrock", "your AWS credentials"), ("vertex", "gcloud auth")]
)
async def test_missing_credentials_are_explained(server, models, provider, advice):
    with pytest.raises(ModelError, match=f"signing in failed.*{advice}"):
        await Talk().step(await models.get(Settings(provider=provider)))
    assert not server.requests


async def test_a_missing_extra_is_named(models, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore.exceptions", None)
    with pytest.raises(ModelError, match=r"nightdesk\[bedrock\]"):
        await models.get(Settings(provider="bedrock"))


async def test_custom_headers_reach_a_base_url_and_no_error_shows_them(provider, server, connect):
    server.script = [Say("Bad token made-up-token", status=401)]
    with pytest.raises(ModelError, match=r"Bad token \[key\]"):
        await Talk().step(await connect(provider, headers={"Authorization": "made-up-token"}))
    assert server.requests[0].headers["authorization"] == "made-up-token"
    with pytest.raises(ModelError, match="'X Team' in \\[headers\\]"):
        await connect(provider, headers={"X Team": "a"})
