"""pygls's protocol, with its gaps closed: bad messages get an answer, and commands can be cancelled."""

import asyncio
import json
import logging
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams, JsonRpcParseError
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.protocol.json_rpc import JsonRPCNotification, JsonRPCResponseMessage

log = logging.getLogger(__name__)


class Connection(LanguageServerProtocol):
    execute: Callable[[types.ExecuteCommandParams], Awaitable[Any]]
    on_exit: Callable[[int], None]

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._awaited: set[asyncio.Future[Any]] = set()
        self._leaving = False
        logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_no_refusal)

    async def listen(self, stream: BinaryIO) -> None:
        """Until the stream ends. Neovim sends a buffer's bytes as they are, UTF-8 or not."""
        loop, reader = asyncio.get_running_loop(), ThreadPoolExecutor(1)
        while body := await loop.run_in_executor(reader, _read_body, stream):
            try:
                self._receive(json.loads(body.decode(errors="replace")))
            except Exception as error:
                log.warning("A message cannot be read: %r", error)
                refusal = {"code": JsonRpcParseError.CODE, "message": "This is no JSON-RPC message."}
                self._send_data({"jsonrpc": self.VERSION, "id": None, "error": refusal})

    def _receive(self, data: dict[str, Any]) -> None:
        """pygls would serve a request that comes too early, and leave these others unanswered."""
        code, why = types.ErrorCodes.InvalidRequest, ""
        if data.get("jsonrpc") != self.VERSION:
            why = 'A message must have "jsonrpc": "2.0".'
        elif "id" in data and "method" in data:
            if self._shutdown:
                why = "The server is shut down."
            elif self._workspace is None and data["method"] != types.INITIALIZE:
                code, why = types.ErrorCodes.ServerNotInitialized, "Send initialize first."
        if why:
            self._send_data(
                {"jsonrpc": self.VERSION, "id": data.get("id"), "error": {"code": code, "message": why}}
            )
        else:
            self.handle_message(self.structure_message(data))

    def structure_message(self, data: dict[str, Any]) -> Any:
        if "jsonrpc" in data and "result" in data and self._result_types.get(data.get("id", "")) is None:
            # pygls would turn the answers to our own requests into named tuples.
            return JsonRPCResponseMessage(id=data["id"], jsonrpc=data["jsonrpc"], result=data["result"])
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" in data and "method" in data:
                error = JsonRpcInvalidParams(f"The parameters of {data['method']} are not valid.")
                self._send_response(data["id"], error=error.to_response_error())
            elif "id" in data and (waiting := self._request_futures.get(data["id"])):
                waiting.set_exception(JsonRpcInvalidParams("The editor's answer is not valid."))
            return JsonRPCNotification(method="$/ignored", jsonrpc=self.VERSION, params=None)

    # pygls runs commands behind a generator, which a cancel never reaches. A coroutine is a task of its own.
    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> Any:  # type: ignore[override]
        return await self.execute(params)

    @lsp_method(types.EXIT)
    def lsp_exit(self, *args: object) -> None:  # type: ignore[override]
        self.on_exit(0 if self._shutdown else 1)

    async def ask(self, method: str, params: object) -> Any:
        """A request to the client, withdrawn if we stop waiting for it."""
        if self._leaving:
            raise asyncio.CancelledError
        request_id = os.urandom(8).hex()
        self._awaited.add(answer := self.send_request_async(method, params, request_id))
        try:
            return await answer
        except asyncio.CancelledError:
            self.notify(types.CANCEL_REQUEST, types.CancelParams(id=request_id))
            raise
        finally:
            self._awaited.remove(answer)

    def stop_asking(self) -> None:
        """An edit outlasts its turn's cancel, and would wait for ever for an editor that has gone."""
        self._leaving = True
        for answer in self._awaited:
            answer.cancel()


def _read_body(stream: BinaryIO) -> bytes:
    """Empty at the end of the stream."""
    length = 0
    for line in stream:
        name, _, value = line.partition(b":")
        if name.lower() == b"content-length" and value.strip().isdigit():
            length = int(value)
        elif length and not line.strip():
            return stream.read(length)
    return b""


def _is_no_refusal(record: logging.LogRecord) -> bool:
    """pygls logs a traceback even for an error that is the command's proper answer."""
    return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcException))


class QueuedWriter:
    """Writes from a thread, so that an editor which is busy does not hold the event loop up."""

    def __init__(self, stream: BinaryIO) -> None:
        self._queue: SimpleQueue[bytes] = SimpleQueue()
        self._thread = threading.Thread(target=self._drain, args=(stream,), daemon=True)
        self._thread.start()

    def write(self, data: bytes) -> None:
        self._queue.put(data)

    def close(self) -> None:
        self._queue.put(b"")
        self._thread.join(timeout=1)

    def _drain(self, stream: BinaryIO) -> None:
        with suppress(OSError):
            while data := self._queue.get():
                stream.write(data)
                if self._queue.empty():
                    stream.flush()
            stream.flush()
