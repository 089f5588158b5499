"""A server's tools as the agent's own. What they return is never evidence."""

import json
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

import mcp_types as types

from ...core.ports import Approval
from ...core.text import clip, one_line
from ..tool import Call, Tool, ToolResult
from .connection import McpConnection
from .schemas import portable, tool_name

Arguments = dict[str, Any]
_LONGEST_DESCRIPTION = 2_000


def server_tools(connection: McpConnection) -> list[Tool[Arguments]]:
    return [
        _tool(connection, listed)
        for name, listed in {tool.name: tool for tool in connection.tools}.items()
        if any(fnmatchcase(name, pattern) for pattern in connection.config.tools)
    ]


def _tool(connection: McpConnection, listed: types.Tool) -> Tool[Arguments]:
    name = tool_name(connection.name, listed.name)

    async def run(arguments: Arguments, call: Call) -> ToolResult:
        # Also a tool that calls itself read-only asks: that is only the server's word.
        await call.approve(
            Approval(
                kind="tool",
                title=one_line(f"Call {listed.name} of the MCP server {connection.name}?", 200),
                subject=name,
                detail=json.dumps(arguments, indent=2, ensure_ascii=False),
            )
        )
        result = await connection.call(listed.name, arguments)
        return ToolResult(clip(_text(result), call.output_limit), "failed" if result.is_error else "ok")

    description = clip(listed.description or listed.title or listed.name, _LONGEST_DESCRIPTION)
    return Tool(name, description, Arguments, run, schema=portable(listed.input_schema))


def _text(result: types.CallToolResult) -> str:
    parts = [_block(block) for block in result.content]
    if result.structured_content is not None and not _is_repeated(result):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return "\n".join(parts) or "(no output)"


def _is_repeated(result: types.CallToolResult) -> bool:
    """Servers are meant to give the structured result as text too, but many give only a summary."""
    texts = [block.text for block in result.content if block.type == "text"]
    values: list[Any] = list(texts)
    for at, text in enumerate(texts):
        with suppress(ValueError, RecursionError):
            values[at] = json.loads(text)
    forms = [*texts, *values, texts, values] if texts else []
    return any(result.structured_content in (form, {"result": form}) for form in forms)


def _block(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.EmbeddedResource(resource=types.TextResourceContents(uri=uri, text=text)):
            return f"[{uri}]\n{text}"
        case types.ResourceLink():
            return f"[{block.name}]({block.uri})"
    return f"[Left out: {block.type} content, which is not text]"
