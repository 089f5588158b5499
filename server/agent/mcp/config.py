"""`mcpServers`, in the form that other clients read too."""

import json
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
_MOST_BYTES = 1_000_000
_TEXT = r'(?P<text>"(?:[^"\\]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_TEXT}|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.S)
_TRAILING_COMMA = re.compile(rf"{_TEXT}|,(?=\s*[]}}])", re.S)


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


def read_file(path: Path) -> bytes:
    """A file of servers; empty if there is none."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise NightdeskError(f"{path} cannot be read: {error}.") from error
    if len(content) > _MOST_BYTES:
        raise NightdeskError(f"{path} cannot be read: it is over {_MOST_BYTES:,} bytes.")
    return content


def entries_in(content: bytes, name: str) -> dict[str, Any]:
    """The servers of a JSON file, by name. As in VS Code, it may have comments and trailing commas."""

    def blank(found: re.Match[str]) -> str:
        return found["text"] or re.sub(r"[^\n]", " ", found[0])  # An error keeps its line and column.

    try:
        text = _TRAILING_COMMA.sub(blank, _COMMENT.sub(blank, content.decode(json.detect_encoding(content))))
        fields = msgspec.convert(json.loads(text if text.strip() else "{}"), dict)
        entries = fields.get("mcpServers", fields.get("servers", fields))
        return msgspec.json.decode(msgspec.json.encode(entries), type=dict)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise NightdeskError(f"{name} cannot be read as JSON: {error}.") from error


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
