"""What an ACP client sends, in Nightdesk's terms."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import msgspec
from acp import schema

from ...agent.mcp.config import ServerConfig
from ...app.shapes import AskParams
from ...core.errors import NightdeskError
from ...core.messages import Image
from ...core.ports import Approval, Decision
from ...core.text import encodable
from ...guard.secrets.files import is_secret_file

_LINES = re.compile(r"L(\d+)(?:[:-]L?(\d+))?")


def ask_params(blocks: list[Any], root: Path) -> AskParams:
    """A link to a file becomes a mention. Embedded text is context, so it is never taken for typed words."""
    words, context, images = [], [], []
    for block in blocks:
        match block.resource if isinstance(block, schema.EmbeddedResourceContentBlock) else block:
            case schema.TextContentBlock(text=text):
                words.append(text)
            case (
                schema.ImageContentBlock(data=data, mime_type=kind)
                | schema.BlobResourceContents(blob=data, mime_type=kind)
            ):
                images.append(_image(data, kind))
            case schema.TextResourceContents(uri=uri, text=text) if not _is_secret(uri):
                words.append(f"`{_name(uri, root)}`")
                context.append(f"Attached, {_name(uri, root)}:\n{text}")
            case schema.ResourceContentBlock(uri=uri) | schema.TextResourceContents(uri=uri):
                words.append(f'@"{_name(uri, root)}"' if _path(uri) else uri)
            case _:
                raise NightdeskError(f"Nightdesk does not take {block.type} in a prompt.")
    prompt = "".join(
        f" {word}" if before[-1:].strip() and word[:1].strip() else word
        for before, word in zip(["", *words], words, strict=False)
    )
    return AskParams(encodable(prompt), context=encodable("\n\n".join(context)), images=images)


def server_configs(servers: list[Any]) -> dict[str, ServerConfig]:
    configs = {}
    for server in servers:
        if isinstance(server, schema.McpServerStdio):
            env = {variable.name: variable.value for variable in server.env}
            configs[server.name] = ServerConfig(command=server.command, args=server.args, env=env)
        elif isinstance(server, schema.HttpMcpServer | schema.SseMcpServer):
            headers = {header.name: header.value for header in server.headers}
            configs[server.name] = ServerConfig(url=server.url, headers=headers, type=server.type)
        else:
            raise NightdeskError(f"The MCP server {server.name} speaks neither stdio, HTTP nor SSE.")
    return configs


def decision(answer: schema.RequestPermissionResponse, request: Approval) -> Decision:
    if not isinstance(answer.outcome, schema.AllowedOutcome):
        return Decision(decision="unanswered", reason="The question was withdrawn.")
    if answer.outcome.option_id == "always" and request.always:
        return Decision(decision="always")
    return Decision(decision="once" if answer.outcome.option_id == "once" else "reject")


def _image(data: str, kind: str | None) -> Image:
    try:
        return msgspec.convert({"mediaType": kind, "data": data}, Image)
    except msgspec.ValidationError:
        raise NightdeskError(f"An attachment ({kind}) is no text, PNG, JPEG, GIF or WebP.") from None


def _path(uri: str) -> Path | None:
    return Path(url2pathname(urlsplit(uri).path)) if uri.startswith("file:") else None


def _is_secret(uri: str) -> bool:
    """Such a file is read as a mention is, which asks first."""
    return bool((path := _path(uri)) and is_secret_file(path))


def _name(uri: str, root: Path) -> str:
    if not (path := _path(uri)):
        return uri
    lines = _LINES.fullmatch(urlsplit(uri).fragment)
    name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
    return f"{name}:{lines[1]}-{lines[2] or lines[1]}" if lines else name
