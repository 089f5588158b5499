import subprocess
import sys

import pytest

from tools.drivers.commands import nightdesk
from tools.scripted.model import Say, ScriptedModel

PROGRAM = """
import asyncio, importlib, sys
from server.core.settings import Settings
from server.models import Models

name, unused = sys.argv[1:]
server = {"base_url": "http://127.0.0.1:9", "context_window": 8000}
asyncio.run(Models().get(Settings(provider=name, api_key="key", model="m", **server)))
assert unused not in sys.modules
sdk = importlib.import_module(name)
assert issubclass(sdk.RateLimitError, sdk.APIError) and sdk.types.Model
importlib.import_module(unused)
"""


@pytest.mark.parametrize(
    ("sdk", "unused"), [("openai", "openai.types.responses"), ("anthropic", "anthropic.types.beta")]
)
def test_an_sdk_loads_without_its_unused_parts_and_is_whole_for_a_plugin_that_wants_them(sdk, unused):
    subprocess.run([sys.executable, "-c", PROGRAM, sdk, unused], check=True)


def test_an_error_from_anthropic_is_told_without_loading_the_types_of_its_api(tmp_path):
    with ScriptedModel([Say("The key is unknown.", status=401)]) as model:
        env = model.env("anthropic") | {"PYTHONPROFILEIMPORTTIME": "1"}
        said = nightdesk(tmp_path, "run", "Hello.", env=env, status=1).stderr
    assert "The key is unknown." in said
    assert "anthropic._client" in said
    assert "anthropic.types." not in said
