"""Finds the tool calls that a model wrote as text, because its server did not recognise them."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..core.messages import ToolSpec

_START = re.compile(
    r"^[ \t]*```|(?<!`)(<tool_call>(?=\s*(?:[{]|<function=))|<function=[\w.-]+>|\[TOOL_CALLS\])", re.MULTILINE
)
_MISTRAL = re.compile(r"\[TOOL_CALLS\]([\w.-]+)(?:\[ARGS\])?\s*")
_CLOSING_BLOCK = re.compile(
    r'^```(?:json)?\s*\{\s*"name"\s*:\s*"([\w.-]+)"\s*,\s*"arguments"(?:(?!```).)*```\s*\Z', re.M | re.S
)
_WRAPPER = re.compile(r"(?:\s|</?tool_call>)*")
_FUNCTION = re.compile(r"<function=([\w.-]+)>")
_PARAMETER = re.compile(r"\s*<parameter=([\w.-]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_FUNCTION_END = re.compile(r"\s*</function>")
_NAME = re.compile(r'"name"\s*:\s*"([\w.-]+)"|(?:<function=|\[TOOL_CALLS\])([\w.-]+)')
_JSON = json.JSONDecoder(strict=False)


class WrittenCalls(NamedTuple):
    text: str
    """The reply without them."""
    calls: list[tuple[str, str]]
    """Name and arguments. A call that cannot be read has its text as arguments, so its result says so."""


def written_calls(text: str, tools: Sequence[ToolSpec]) -> WrittenCalls:
    """The calls that end the reply, or are all of it. A call quoted as code within an answer is none."""
    schemas = {tool.name: tool.parameters.get("properties", {}) for tool in tools}
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        bare = text.strip().removeprefix("```json").removeprefix("```").removesuffix("```")
        if (call := _from_json(json.loads(bare, strict=False)))[0] in schemas:
            return WrittenCalls("", [call])
    if (start := _first_call(text)) is None:
        # A block that ends an answer may be only an example, so it is not run: the model is asked again.
        block = _CLOSING_BLOCK.search(text)
        return WrittenCalls(text, [(block[1], block[0])] if block and block[1] in schemas else [])
    try:
        calls = _read_to_end(text, start, schemas)
    except (ValueError, LookupError, TypeError, RecursionError):
        if not (named := _NAME.search(text, start)) or (name := named[1] or named[2]) not in schemas:
            return WrittenCalls(text, [])
        return WrittenCalls(text, [(name, text[start:])])
    return WrittenCalls(text[:start].rstrip(), calls)


def _first_call(text: str) -> int | None:
    fenced = False
    for found in _START.finditer(text):
        if not found[1]:
            fenced = not fenced
        elif not fenced:
            return found.start()
    return None


def _read_to_end(text: str, position: int, schemas: dict[str, Any]) -> list[tuple[str, str]]:
    calls = []
    while (wrapper := _WRAPPER.match(text, position)) and (position := wrapper.end()) < len(text):
        if function := _FUNCTION.match(text, position):
            arguments, position = {}, function.end()
            while parameter := _PARAMETER.match(text, position):
                schema = schemas.get(function[1], {}).get(parameter[1], {})
                arguments[parameter[1]], position = _typed(parameter[2], schema), parameter.end()
            if not (end := _FUNCTION_END.match(text, position)):
                raise ValueError("The call has no end.")
            calls.append((function[1], json.dumps(arguments, ensure_ascii=False)))
            position = end.end()
        elif named := _MISTRAL.match(text, position):
            value, position = _JSON.raw_decode(text, named.end())
            calls.append(_from_json({"name": named[1], "arguments": value}))
        else:
            value, position = _JSON.raw_decode(text, position)
            calls.append(_from_json(value))
    return calls


def _from_json(call: Any) -> tuple[str, str]:
    arguments = call["arguments" if "arguments" in call else "parameters"]
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return str(call["name"]), text


def _typed(value: str, schema: dict[str, Any]) -> Any:
    """The XML form has only text, so the tool's schema says what is a number or a list."""
    if not any("string" in option.get("type", "") for option in schema.get("anyOf", [schema])):
        with suppress(ValueError):
            return json.loads(value.lower() if value in ("True", "False") else value)
    return value
