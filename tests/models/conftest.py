import pytest

from server.core.settings import Settings
from server.models import Models, retries
from tools.scripted.model import PROVIDERS, ScriptedModel


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return request.param


@pytest.fixture
def server():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
async def models():
    pool = Models()
    yield pool
    await pool.close()


@pytest.fixture
def connect(server, models):
    async def get(provider="openai-compatible", **overrides):
        return await models.get(Settings(**server.settings(provider) | overrides))

    return get


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)
