"""Every operation as the command `nightdesk.<name>`."""

import asyncio
import json
from contextlib import nullcontext, suppress
from typing import Any

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from ... import operations
from ...app.shapes import AskParams, EditorContext, Selection
from ...core.errors import NightdeskError, RejectedError
from ...core.text import encodable
from .client import Client
from .progress import showing_progress

COMMANDS = {f"nightdesk.{name}": name for name in operations.OPERATIONS}

_LONG = {
    "ask": "Nightdesk",
    "plan.accept": "Nightdesk",
    "review": "Nightdesk: reviewing",
    "compact": "Nightdesk: compacting",
    "learn": "Nightdesk: learning",
    "sessions.import": "Nightdesk: importing",
    "curate": "Nightdesk: curating",
    "evolve": "Nightdesk: evolving",
    "trial": "Nightdesk: trial",
    "skills.install": "Nightdesk: installing",
    "skills.update": "Nightdesk: updating",
    "skills.sync": "Nightdesk: syncing",
}


class CommandHandler:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._loaded: dict[str, operations.Operation] = {}
        self._arrival = asyncio.Lock()

    async def execute(self, params: types.ExecuteCommandParams) -> Any:
        name = COMMANDS.get(params.command)
        if name is None:
            raise JsonRpcInvalidParams(f"There is no command {params.command}.")
        title = _LONG.get(name)
        try:
            # Commands start in the order sent, or a cancel could overtake the ask that it is meant for.
            async with self._arrival:
                if name not in self._loaded:
                    self._loaded[name] = await asyncio.to_thread(operations.load, name)
                app = await self._client.app()
            operation = self._loaded[name]
            arguments = _arguments(params, operation)
            connection = self._client.connection
            with showing_progress(connection, title, params.work_done_token) if title else nullcontext():
                return msgspec.to_builtins(await operation.run(app, arguments))
        except (NightdeskError, OSError) as error:
            raise failure(error) from None


def failure(error: Exception) -> JsonRpcException:
    remedy = error.remedy if isinstance(error, NightdeskError) else None
    data = {"remedy": msgspec.to_builtins(remedy)} if remedy else None
    if isinstance(error, RejectedError):
        data = (data or {}) | {"rejected": True}
    return JsonRpcException(str(error), code=types.LSPErrorCodes.RequestFailed, data=data)


def _arguments(params: types.ExecuteCommandParams, operation: operations.Operation) -> Any:
    # Lua cannot tell an empty table from an empty list.
    given = params.arguments[0] if params.arguments and params.arguments[0] not in (None, []) else {}
    if operation.params is AskParams and isinstance(given, dict):
        given = given | {"context": _understood(given.get("context"))}
    else:
        given = _nameable(given)
    try:
        return msgspec.convert(given, operation.params)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise JsonRpcInvalidParams(f"The argument of {params.command} is not valid: {error}.") from None


def _nameable(value: Any) -> Any:
    """JSON can carry characters that no path, and no argument of a program, can hold."""
    match value:
        case dict():
            return {name: _nameable(inner) for name, inner in value.items()}
        case list():
            return [*map(_nameable, value)]
        case str() if "\0" in value:
            raise JsonRpcInvalidParams("An argument holds a NUL character.")
    return encodable(value) if isinstance(value, str) else value


def _understood(context: Any) -> Any:
    """A context as any client may send it. One in other terms than ours reaches the model as JSON text."""
    if not context or isinstance(context, str):
        return context or None
    if isinstance(context, dict):
        fields = {"file" if name == "path" else name: value for name, value in context.items() if value}
        with suppress(msgspec.ValidationError, UnicodeError):
            known = msgspec.convert(fields, EditorContext)
            if fields.keys() <= {*known.__struct_fields__} and known.selection != Selection():
                return fields
    return encodable(json.dumps(context, ensure_ascii=False))
