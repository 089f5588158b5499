"""Opt-in, and it costs a few cents: `HOSTED_TESTS=1 pytest -rs tests/models/test_hosted.py`.

It calls each provider whose key is set. `DEEPSEEK_MODEL` and the like choose another model.
"""

import os
from functools import partial

import pytest
from msgspec.structs import replace

from server.core.settings import Settings
from server.models.ping import ping
from tests.models.talk import turn_with_a_tool, user

# Taken now, because each test starts with the keys and the home folder hidden.
ENVIRONMENT = dict(os.environ)
PROVIDERS = {
    "ANTHROPIC_API_KEY": {"provider": "anthropic"},
    "OPENAI_API_KEY": {"provider": "openai"},
    "AWS_REGION": {"provider": "bedrock"},
    "ANTHROPIC_VERTEX_PROJECT_ID": {"provider": "vertex"},
    "AZURE_OPENAI_ENDPOINT": {"provider": "azure", "model": "gpt-6.2-sol"},
    "DEEPSEEK_API_KEY": {"base_url": "https://api.deepseek.com", "model": "deepseek-v4-pro"},
    "GEMINI_API_KEY": {
        "base_url": "https://generativelanguage.googleapis.com/v1beta/openai",
        "model": "gemini-flash-latest",
    },
    "MISTRAL_API_KEY": {"base_url": "https://api.mistral.ai", "model": "mistral-medium-latest"},
    "GROQ_API_KEY": {"base_url": "https://api.groq.com/openai/v1", "model": "openai/gpt-oss-120b"},
    "OPENROUTER_API_KEY": {"base_url": "https://openrouter.ai/api/v1", "model": "openai/gpt-6-luna"},
}
pytestmark = pytest.mark.skipif(ENVIRONMENT.get("HOSTED_TESTS") != "1", reason="HOSTED_TESTS is not 1")


@pytest.mark.parametrize("variable", PROVIDERS)
async def test_a_call_a_second_step_the_window_and_a_history_from_elsewhere(variable, models, monkeypatch):
    if not ENVIRONMENT.get(variable):
        pytest.skip(f"{variable} is not set")
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    fields = PROVIDERS[variable]
    settings = Settings(**fields, api_key=ENVIRONMENT[variable] if "base_url" in fields else None)
    prefix = fields.get("provider", variable.partition("_")[0]).upper()
    model = await models.get(replace(settings, model=ENVIRONMENT.get(f"{prefix}_MODEL", settings.model)))

    assert await ping(partial(model.complete, emit=print)) == "used"
    assert model.window >= 32_000

    # As after a compaction and steering: calls without their reasoning, and a user right after a result.
    talk, replies = await turn_with_a_tool(model)
    talk.messages = [*(replace(m, native=None) for m in talk.messages[:-1]), user("Answer in one word.")]
    reply = await talk.step(model)
    assert replies[0].message.calls and reply.usage.cost > 0
