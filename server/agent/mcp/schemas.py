"""Names and schemas that every provider takes. One that is refused would spoil its session for good."""

import hashlib
import json
import re
from typing import Any

from jsonschema import Draft202012Validator

from ...core.text import one_line

_LONGEST_NAME = 64
_LARGEST_SCHEMA = 16_000
_MOST_PLAIN_PROPERTIES = 60
_PROPERTY_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_TYPES = ("string", "number", "integer", "boolean", "array", "object")
_BRANCHES = ("allOf", "anyOf", "oneOf")
_NOT_AT_THE_TOP = (*_BRANCHES, "not", "enum", "$schema", "$ref")
_VALUES = ("default", "examples", "const", "enum")
_BY_NAME = ("properties", "$defs", "definitions")
_META_SCHEMA = Draft202012Validator(Draft202012Validator.META_SCHEMA)


def tool_name(server: str, tool: str) -> str:
    """Depends on no other tool, so that "always allow" never comes to mean another one."""
    name = f"mcp__{server}__{tool}"
    valid = re.sub(r"[^a-zA-Z0-9_-]", "_", name)
    if valid == name and len(name) <= _LONGEST_NAME and "__" not in f"{server}_":
        return name
    digest = hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()[:8]
    return f"{valid[: _LONGEST_NAME - 9]}_{digest}"


def portable(schema: dict[str, Any]) -> dict[str, Any]:
    """The server still checks arguments against its own schema, so ours may be the looser one."""
    branches = [b for key in _BRANCHES if isinstance(schema.get(key), list) for b in schema[key]]
    properties = {
        name: value
        for part in (*branches, schema)
        if isinstance(part, dict) and isinstance(part.get("properties"), dict)
        for name, value in part["properties"].items()
        if _PROPERTY_NAME.fullmatch(name)
    }
    top = {key: value for key, value in schema.items() if key not in _NOT_AT_THE_TOP}
    top |= {"type": "object", "properties": properties}
    if len(json.dumps(top)) <= _LARGEST_SCHEMA and _META_SCHEMA.is_valid(top):
        completed: dict[str, Any] = _with_items(top)
        return completed
    plain = {name: _plain(value) for name, value in list(properties.items())[:_MOST_PLAIN_PROPERTIES]}
    required = top["required"] if isinstance(top.get("required"), list) else []
    return {"type": "object", "properties": plain, "required": [name for name in plain if name in required]}


def _plain(node: Any) -> Any:
    given = node if isinstance(node, dict) else {}
    kind = {"type": given["type"]} if given.get("type") in _TYPES else {}
    return _with_items(kind | {"description": one_line(str(given.get("description", "")), 150)})


def _with_items(node: Any) -> Any:
    """OpenAI refuses an array that says nothing of its items."""
    if isinstance(node, list):
        return [_with_items(inner) for inner in node]
    if not isinstance(node, dict):
        return node
    completed: dict[str, Any] = {"items": {}} if "array" in str(node.get("type")) else {}
    for key, value in node.items():
        if key in _BY_NAME and isinstance(value, dict):
            completed[key] = {name: _with_items(inner) for name, inner in value.items()}
        else:
            completed[key] = value if key in _VALUES else _with_items(value)
    return completed
