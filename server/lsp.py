"""The language server: its capabilities, and which handler takes which message."""

import asyncio
import logging
import os
import signal
import sys
from typing import Any, BinaryIO, NoReturn, cast

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from . import VERSION
from .core.stdio import claim_stdio
from .frontends.lsp.client import Client
from .frontends.lsp.commands import COMMANDS, CommandHandler
from .frontends.lsp.connection import Connection, QueuedWriter
from .frontends.lsp.language import Language
from .frontends.lsp.protocol import OPEN
from .frontends.lsp.symbols import session_symbols
from .frontends.lsp.watch import SkillWatcher

_CHANGING_CODE = (
    "nightdesk.ask",
    "nightdesk.undo",
    "nightdesk.redo",
    "nightdesk.changes.revert",
    "nightdesk.skills.fix",
)


def serve() -> NoReturn:
    incoming, outgoing = claim_stdio()
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(name)s: %(message)s")
    status = asyncio.new_event_loop().run_until_complete(_serve(incoming, outgoing))
    # An ordinary exit would wait for the thread that is reading stdin.
    os._exit(status)


async def _serve(incoming: BinaryIO, outgoing: BinaryIO) -> int:
    # Full sync, since pygls's incremental sync corrupts text that holds a form feed.
    server = LanguageServer(
        "nightdesk", VERSION, protocol_cls=Connection, text_document_sync_kind=types.TextDocumentSyncKind.Full
    )
    connection = cast(Connection, server.protocol)
    client = Client(connection)
    _register(server, client)

    loop = asyncio.get_running_loop()
    status: asyncio.Future[int] = loop.create_future()

    def end(code: int) -> None:
        if not status.done():
            status.set_result(code)

    connection.on_exit = end
    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            loop.add_signal_handler(number, end, 1)
    writer = QueuedWriter(outgoing)
    connection.set_writer(writer)
    reading = asyncio.create_task(connection.listen(incoming))
    reading.add_done_callback(lambda _: end(1))
    await status
    await client.close()
    writer.close()
    return status.result()


def _register(server: LanguageServer, client: Client) -> None:
    buffers = client.buffers
    commands, watch = CommandHandler(client), SkillWatcher(client)
    language = Language(watch, client)

    async def execute(params: types.ExecuteCommandParams) -> Any:
        if params.command == OPEN:
            return await language.open_skill(params.arguments)
        result = await commands.execute(params)
        if params.command in _CHANGING_CODE:
            watch.after_edits()
        return result

    client.connection.execute = execute
    client.connection.fm.commands.update(dict.fromkeys([*COMMANDS, OPEN], execute))

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        client.initialize(params)

    @server.feature(types.INITIALIZED)
    def initialized(params: types.InitializedParams) -> None:
        watch.start()

    @server.feature(types.SHUTDOWN)
    async def shutdown(params: None) -> None:
        await watch.stop()
        await client.close()

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        buffers.open(params.text_document.uri, params.text_document.text, params.text_document.version)
        watch.typed(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        buffers.change(uri, server.workspace.get_text_document(uri).source, params.text_document.version)
        watch.typed(uri)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def did_save(params: types.DidSaveTextDocumentParams) -> None:
        buffers.save(params.text_document.uri)
        watch.written([params.text_document.uri])
        client.saved(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        buffers.close(params.text_document.uri)
        watch.typed(params.text_document.uri)

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def files_changed(params: types.DidChangeWatchedFilesParams) -> None:
        watch.written([change.uri for change in params.changes])

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        return await language.hover(params)

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    async def lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
        return await language.lenses(params)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
    async def actions(params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        return await language.actions(params)

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    async def definition(params: types.DefinitionParams) -> list[types.Location] | None:
        return await language.definition(params)

    @server.feature(types.WORKSPACE_SYMBOL)
    async def symbols(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        return await session_symbols(client, params.query)
