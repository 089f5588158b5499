"""Every private name of a dependency that the server uses. Any release may change one, hence the pins."""

import tomllib
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name

import pytest
from pygls.lsp.server import LanguageServer

PRIVATE_NAMES = {
    "anthropic": [
        "anthropic._client:AsyncAnthropic._make_status_error",
        "anthropic._error_classes:make_status_error",
        "anthropic._exceptions:AnthropicError",
        "anthropic.lib._tracing:finish_api_call_span",
        "anthropic.lib._tracing._config:OpenTelemetryConfig",
    ],
    "honcho-ai": ["honcho:Honcho._async_http_client"],
    "mcp": ["mcp.shared._httpx_utils:create_mcp_http_client"],
    "openai": ["openai._client:AsyncOpenAI", "openai._exceptions:OpenAIError"],
    "pygls": [
        f"{__name__}:PROTOCOL.{name}"
        for name in (
            "_request_futures",
            "_result_types",
            "_send_data",
            "_send_response",
            "_shutdown",
            "_workspace",
        )
    ],
}
# pygls sets most of its names on the instance.
PROTOCOL = LanguageServer("test", "0").protocol


@pytest.mark.parametrize("package", PRIVATE_NAMES)
def test_the_private_names_exist(package):
    for name in PRIVATE_NAMES[package]:
        resolve_name(name)


@pytest.mark.parametrize("package", PRIVATE_NAMES)
def test_the_package_is_pinned_to_the_tested_minor_version(package):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    major, minor = map(int, version(package).split(".")[:2])
    pins = {line for group in groups for line in group if line.partition(">")[0] == package}
    assert pins == {f"{package}>={major}.{minor},<{major}.{minor + 1}"}
