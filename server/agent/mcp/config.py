"""`mcpServers`, in the form that other clients read too."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ...core.errors import NightdeskError

_VARIABLE = re.compile(r"\$\{(?:env:)?([\w:-]+?)(?::-([^}]*))?\}")
_URL_KEYS = {"serverUrl": "url", "httpUrl": "url"}


class ServerConfig(Struct, frozen=True):
    """Other clients' own keys are passed over, their lists of approved tools among them."""

    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    type: str = ""
    tools: list[str] = msgspec.field(default_factory=lambda: ["*"])
    timeout: Annotated[float, Meta(gt=0)] = 120


def configured(
    settings: Mapping[str, Any], file: Path, root: Path
) -> tuple[dict[str, ServerConfig], list[str]]:
    """The servers that are on, and the problems to tell of. `settings` outrank the JSON `file`."""
    entries, configs, problems = dict(settings), {}, []
    try:
        entries = _read(file) | entries
    except NightdeskError as error:
        problems.append(str(error))
    for name, entry in entries.items():
        try:
            if config := parse(entry, root):
                configs[name] = config
        except NightdeskError as error:
            problems.append(f"The MCP server {name} is left out. {error}")
    return configs, problems


def _read(path: Path) -> dict[str, Any]:
    try:
        content = msgspec.json.decode(path.read_text(encoding="utf-8-sig").strip() or "{}", type=dict)
        return msgspec.convert(content.get("mcpServers", content.get("servers", content)), dict)
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise NightdeskError(f"{path} cannot be read as UTF-8 JSON: {error}.") from error


def parse(entry: Any, root: Path) -> ServerConfig | None:
    """None if the server is switched off."""
    variables = {**os.environ, "workspaceFolder": str(root), "userHome": str(Path.home())}
    try:
        given = {_URL_KEYS.get(key, key): value for key, value in msgspec.convert(entry, dict).items()}
        if given.get("disabled") is True or given.get("enabled") is False:
            return None
        known = {key: given[key] for key in ServerConfig.__struct_fields__ if given.get(key) is not None}
        config = msgspec.convert(_expand(known, variables), ServerConfig, strict=False)
    except msgspec.ValidationError as error:
        raise NightdeskError(f"Its settings are not valid: {error}.") from error
    if bool(config.command) == bool(config.url):
        raise NightdeskError("Its settings need either `command` or `url`.")
    if config.url and not config.url.lower().startswith(("http://", "https://")):
        raise NightdeskError("Its `url` must start with http:// or https://.")
    return config


def _expand(value: Any, variables: Mapping[str, str]) -> Any:
    def look_up(match: re.Match[str]) -> str:
        found: str | None = variables.get(match[1], match[2])
        if found is None:
            raise NightdeskError(f"Its settings use {match[0]}, which is not set.")
        return found or match[2] or ""

    match value:
        case dict():
            return {key: _expand(inner, variables) for key, inner in value.items()}
        case list():
            return [_expand(inner, variables) for inner in value]
        case str():
            return _VARIABLE.sub(look_up, value)
    # People write `PORT = 8080` and `DEBUG = true`, and a process takes only text.
    return msgspec.json.encode(value).decode()
