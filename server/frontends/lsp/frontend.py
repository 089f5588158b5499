"""The user's side of the work, through LSP. `Editor` is any client; `RichEditor` is one of ours."""

import asyncio
import codecs
import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ...core.diffs import merge
from ...core.events import Event, Notice, SkillCommitted
from ...core.files import write_atomically
from ...core.lines import editor_lines
from ...core.ports import Approval, Buffer, Decision, Diagnostic, Frontend, Model, SymbolAnswer, SymbolQuery
from ...core.text import clip, printable
from . import protocol
from .buffers import Buffers, OpenDocument
from .connection import Connection
from .lines import line_edit, width
from .model import EditorModels
from .progress import report

log = logging.getLogger(__name__)
T = TypeVar("T")

_ECHO_SECONDS = 2
_DIAGNOSTICS_SECONDS, _ERRORS_SECONDS, _SYMBOL_SECONDS = 3, 10, 60
_DIFF_CHARACTERS = 4_000
_UNANSWERED = Decision(decision="unanswered", reason="The editor could not ask the user.")


class BaseEditor(Frontend, ABC):
    def __init__(self, connection: Connection, buffers: Buffers) -> None:
        self._connection, self._buffers = connection, buffers

    def emit(self, event: Event) -> None:
        self._connection.notify(protocol.EVENT, msgspec.to_builtins(event))
        report(event)

    async def buffer(self, path: Path) -> Buffer | None:
        return await self._buffers.buffer(path)

    async def unsaved(self) -> list[Path]:
        return await self._buffers.unsaved()

    async def save(self, paths: Sequence[Path]) -> bool:
        saved = await self._save([document for path in paths if (document := self._buffers.by_path(path))])
        # Compared now, before a command changes the disk and makes a saved buffer look unsaved.
        await self.unsaved()
        return saved

    @abstractmethod
    async def _save(self, documents: list[OpenDocument]) -> bool: ...

    async def _ask(self, method: str, params: object, otherwise: object = None) -> Any:
        """`otherwise` if the client fails or does not know the request."""
        try:
            return await self._connection.ask(method, params)
        except JsonRpcException as error:
            log.warning("The editor did not answer %s: %s", method, error)
            return otherwise


class Editor(BaseEditor):
    def emit(self, event: Event) -> None:
        super().emit(event)
        if isinstance(event, SkillCommitted):
            self._show(f"Nightdesk {'proposes' if event.proposal else 'learned'}: {event.subject}")
        elif isinstance(event, Notice):
            self._show(event.message)

    async def approve(self, request: Approval) -> Decision:
        always = f"Always allow {printable(request.always)}"
        titles = ["Allow once", *([always] if request.always else []), "Reject"]
        subject = "" if request.subject in request.title or request.kind == "edit" else request.subject
        detail = clip(request.detail, _DIFF_CHARACTERS) if request.kind == "edit" else request.detail
        params = types.ShowMessageRequestParams(
            type=types.MessageType.Warning,
            message=printable("\n".join(dict.fromkeys(filter(None, (request.title, subject, detail))))),
            actions=[types.MessageActionItem(title=title) for title in titles],
        )
        answer = await self._ask(types.WINDOW_SHOW_MESSAGE_REQUEST, params, otherwise=False)
        if answer is False:
            return _UNANSWERED
        choice = getattr(answer, "title", None)
        return Decision(
            decision="once" if choice == titles[0] else "always" if choice == always else "reject"
        )

    async def buffer(self, path: Path) -> Buffer | None:
        buffer = await super().buffer(path)
        workspace = self._connection.client_capabilities.workspace
        return buffer if buffer and (buffer.unsaved or (workspace and workspace.apply_edit)) else None

    async def edit(self, path: Path, before: str, after: str, *, save: bool) -> bool:
        document = self._buffers.by_path(path)
        if not document or document.text != before:
            return False
        document.changed.clear()
        params = types.ApplyWorkspaceEditParams(edit=self._workspace_edit(document, after), label="Nightdesk")
        if not getattr(await self._ask(types.WORKSPACE_APPLY_EDIT, params), "applied", False):
            return False
        # Neovim says "applied" of an edit that it skipped, so believe only the text that comes back.
        with suppress(TimeoutError):
            async with asyncio.timeout(_ECHO_SECONDS):
                while not await asyncio.to_thread(_holds_edit, document.text, before, after):
                    await document.changed.wait()
                    document.changed.clear()
                return True
        return False

    async def _save(self, documents: list[OpenDocument]) -> bool:
        """LSP cannot ask a client to save, so the buffers' text is written for it."""
        return all([await asyncio.to_thread(_write_buffer, document) for document in documents])

    def _workspace_edit(self, document: OpenDocument, after: str) -> types.WorkspaceEdit:
        start, end, text = line_edit(document.text, after)
        lines = editor_lines(document.text)
        stop = types.Position(end, 0)
        if lines and end == len(lines) and not lines[-1].endswith(("\r", "\n")):
            stop = types.Position(
                end - 1, width(lines[-1], self._connection.workspace.position_encoding or "utf-16")
            )
        edit = types.TextEdit(types.Range(types.Position(start, 0), stop), text)
        workspace = self._connection.client_capabilities.workspace
        known = workspace.workspace_edit if workspace else None
        if not (known and (known.document_changes or known.resource_operations)):
            return types.WorkspaceEdit(changes={document.uri: [edit]})
        target = types.OptionalVersionedTextDocumentIdentifier(uri=document.uri, version=document.version)
        return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(target, [edit])])

    def _show(self, message: str) -> None:
        params = types.ShowMessageParams(type=types.MessageType.Info, message=printable(message))
        self._connection.notify(types.WINDOW_SHOW_MESSAGE, params)


class RichEditor(BaseEditor):
    def __init__(self, connection: Connection, buffers: Buffers) -> None:
        super().__init__(connection, buffers)
        self._models = EditorModels(connection)

    async def supply_model(self, name: str | None) -> Model | None:
        return await self._models.find(name)

    async def approve(self, request: Approval) -> Decision:
        return await self._request(protocol.APPROVE, request, _UNANSWERED)

    async def edit(self, path: Path, before: str, after: str, *, save: bool) -> bool:
        document = self._buffers.by_path(path)
        if not document:
            return False
        params = protocol.EditParams(document.uri, before, *line_edit(before, after), save)
        result = await self._request(protocol.EDIT, params, protocol.EditResult(applied=False))
        if result.applied and document.text == before:  # the client's didChange may lag behind its answer
            self._buffers.change(document.uri, after, document.version)
        if save:
            await self.buffer(path)  # compared now, as after any other save
        return result.applied

    async def _save(self, documents: list[OpenDocument]) -> bool:
        params = protocol.SaveParams([document.uri for document in documents])
        return (await self._request(protocol.SAVE, params, protocol.SaveResult(False))).saved

    async def diagnostics(self, path: Path, *, settle: bool = False) -> list[Diagnostic]:
        if document := self._buffers.by_path(path):
            with suppress(TimeoutError):
                async with asyncio.timeout(_DIAGNOSTICS_SECONDS):
                    return await self._request(
                        protocol.DIAGNOSTICS, protocol.DiagnosticsParams(document.uri, settle), []
                    )
        return []

    async def symbol(self, query: SymbolQuery) -> SymbolAnswer:
        silent = SymbolAnswer(problem="The editor's language server did not answer.")
        with suppress(TimeoutError):
            async with asyncio.timeout(_SYMBOL_SECONDS):
                return await self._request(protocol.SYMBOL, query, silent)
        return silent

    async def errors(self, edited: Sequence[Path] = (), *, settle: bool = False) -> list[Diagnostic]:
        with suppress(TimeoutError):
            async with asyncio.timeout(_ERRORS_SECONDS):
                return await self._request(
                    protocol.ERRORS, protocol.ErrorsParams([*map(str, edited)], settle), []
                )
        return []

    async def _request(self, method: str, params: object, otherwise: T) -> T:
        answer = await self._ask(method, msgspec.to_builtins(params))
        try:
            result: T = msgspec.convert(answer, protocol.REQUESTS[method][1])
        except msgspec.ValidationError as error:
            log.warning("The editor's answer to %s is not valid: %s", method, error)
            return otherwise
        return result


def _holds_edit(*texts: str) -> bool:
    """Of the text now, before and after. The user may have typed on, and an editor evens line endings out."""
    now, before, after = (
        "".join(line.rstrip("\r\n") + "\n" for line in editor_lines(text)) for text in texts
    )
    return merge(before, now, after) == now


def _write_buffer(document: OpenDocument) -> bool:
    old = document.path.read_bytes() if document.path.exists() else b""
    try:
        old.decode()
        new = document.text.encode()
    except UnicodeError:  # only the editor knows the file's encoding
        return False
    write_atomically(document.path, (codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b"") + new)
    return True
