"""A model that the editor supplies, such as one of VS Code's Language Model API. It needs no key of ours."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ...core.errors import ModelError, Remedy
from ...core.events import Sink, Text
from ...core.messages import Message, ToolCall, Usage
from ...core.ports import Reply, Request
from ...core.text import encodable
from ...core.tokens import estimate_message, estimate_messages, estimate_prompt
from ...models.history import repair, safe_arguments, safe_content, safe_id, safe_name
from . import protocol
from .connection import Connection

T = TypeVar("T")

PREFIX = "editor:"
_SET_UP = Remedy("Set Up Model", "setUpModel")


class EditorModels:
    """Finds the editor's models, and hands each streamed piece of text to the request that it answers."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._listeners: dict[object, Callable[[str], None]] = {}

        @connection.fm.feature(types.PROGRESS)
        def hear(params: types.ProgressParams) -> None:
            if (listener := self._listeners.get(params.token)) and isinstance(params.value, str):
                listener(encodable(params.value))

    async def find(self, name: str | None) -> "EditorModel | None":
        """None for a name that is not the editor's. Raises `ModelError` if the editor lacks the model."""
        if not (name and name.startswith(PREFIX)):
            return None
        facts = await self._ask(protocol.MODEL, protocol.ModelParams(name), protocol.ModelFacts)
        return EditorModel(name, facts.window, self)

    async def chat(self, params: protocol.ChatParams, listener: Callable[[str], None]) -> protocol.ChatResult:
        self._listeners[params.partial_result_token] = listener
        try:
            return await self._ask(protocol.CHAT, params, protocol.ChatResult)
        finally:
            del self._listeners[params.partial_result_token]

    async def _ask(self, method: str, params: Any, result: type[T]) -> T:
        try:
            return msgspec.convert(await self._connection.ask(method, msgspec.to_builtins(params)), result)
        except (JsonRpcException, msgspec.ValidationError) as error:
            message = f"The model {params.model.removeprefix(PREFIX)} cannot be used. {error}"
            raise ModelError(message, remedy=_SET_UP) from None


@dataclass
class EditorModel:
    """The editor tells neither tokens nor prices, so tokens are estimated and no cost is counted."""

    name: str
    window: int
    models: EditorModels

    compact_at = None

    async def complete(self, request: Request, emit: Sink) -> Reply:
        pieces: list[str] = []

        def hear(text: str) -> None:
            pieces.append(text)
            emit(Text(text=text))

        messages, _ = repair(request.messages)
        params = protocol.ChatParams(
            self.name, request.system, [*request.tools], [*map(_as_sent, messages)], os.urandom(8).hex()
        )
        result = await self.models.chat(params, hear)
        message = Message(role="assistant", text="".join(pieces), calls=result.calls)
        if not (message.text.strip() or message.calls):
            raise ModelError(f"The model {self.name.removeprefix(PREFIX)} sent an empty reply.")
        usage = Usage(
            input_tokens=estimate_prompt(request.system, request.tools) + estimate_messages(messages),
            output_tokens=estimate_message(message),
        )
        return Reply(message, usage, "done")


def _as_sent(message: Message) -> protocol.ChatMessage:
    calls = [ToolCall(safe_id(call.id), safe_name(call), safe_arguments(call)) for call in message.calls]
    text = message.content if calls else safe_content(message)
    return protocol.ChatMessage(
        message.role, text, [*message.images], calls, message.call_id and safe_id(message.call_id)
    )
