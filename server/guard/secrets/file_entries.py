"""Reads the names and values in a secrets file: JSON, YAML, TOML, or lines as in dotenv and INI."""

import json
import tomllib
from collections.abc import Iterator
from contextlib import suppress

from .values import compiled

Entry = tuple[str, str]
"""A name and its value."""

_ASSIGNMENT = (
    r"""(?<![\w.-])([\w.-]++)["']?[ \t]*+(?:[:?]?=|:(?!//))[ \t]*+"""
    r"""(?:"((?:[^"\\]|\\.){1,10000}+)"(?!\w)|'([^']{1,10000}+)'(?!\w)|`([^`\n]++)`|([^\s{\[][^\n]*+))"""
)
# .netrc, .pgpass, and a file that is nothing but a key.
_WITHOUT_NAMES = r"(?m)\bpassword[ \t]+([^\s=:]\S*)|^(?:[^:\s]+:){4}(\S+)$|\A\s*([^\s=:]+=*)\s*\Z"


def entries(name: str, text: str) -> Iterator[Entry]:
    """Gives each value both as a program gets it and as it is written. A broken file is read by line."""
    yield from _parsed(name.lower(), text)
    for match in compiled(_ASSIGNMENT).finditer(text):
        double, single, backticks, bare = match.groups()[1:]
        value = double or single or backticks or compiled(r"\s[#;]").split(bare)[0].strip()
        yield match[1], value
        if double:
            with suppress(ValueError):
                yield match[1], json.loads(f'"{double}"', strict=False)
        elif bare and "#" in value:  # Some readers of dotenv start a comment here, and some do not.
            yield match[1], value.partition("#")[0]
        yield from _parsed("", value)
    for match in compiled(_WITHOUT_NAMES).finditer(text):
        yield "password", match[match.lastindex or 0]


def _parsed(name: str, text: str) -> list[Entry]:
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith("{") or ".json" in name:
            return list(_leaves("", json.loads(text), set()))
        if ".toml" in name:
            return list(_leaves("", tomllib.loads(text), set()))
        if ".yaml" in name or ".yml" in name:
            return list(_leaves("", _yaml_documents(text), set()))
    return []


def _yaml_documents(text: str) -> list[object]:
    import yaml  # Slow to load, and few workspaces have such a file.

    try:
        return list(yaml.load_all(text, yaml.BaseLoader))
    except yaml.YAMLError:
        return []


def _leaves(name: str, node: object, seen: set[int]) -> Iterator[Entry]:
    """`seen` keeps YAML's aliases from multiplying the work."""
    if isinstance(node, str | int):
        yield name, str(node)
    elif isinstance(node, dict | list) and id(node) not in seen:
        seen.add(id(node))
        if isinstance(node, list):
            children = [(name, each) for each in node]
        else:
            children = [
                (node.get("name", name) if key == "value" else key, each) for key, each in node.items()
            ]
        for key, child in children:
            yield from _leaves(str(key), child, seen)
