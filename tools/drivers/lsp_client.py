"""An editor for tests: a real LSP client, talking to the installed `nightdesk lsp` over stdio."""

import asyncio
import os
import re
from contextlib import asynccontextmanager, suppress

from lsprotocol import types
from pytest_lsp import make_test_lsp_client

from .commands import NIGHTDESK


class Editor:
    """Knows only standard LSP, unless `rich`. Keeps buffers, and applies edits to them."""

    def __init__(self, root, rich):
        self.root, self.rich = root, rich
        self.client = make_test_lsp_client()
        self.events, self.questions, self.buffers, self.problems = [], [], {}, []
        self.answer = lambda question: "once"
        """Gives `once`, `always`, `reject` or a reason for rejecting; it may be a coroutine function."""
        self.symbol, self.errors = lambda query: {}, lambda params: []
        self.skips_edits = False
        self._version = 0
        for method, handler in {
            "nightdesk/event": lambda params: self.events.append(plain(params)),
            types.WINDOW_SHOW_MESSAGE_REQUEST: self._choose,
            types.WORKSPACE_APPLY_EDIT: self._apply,
            "nightdesk/approve": self._approve,
            "nightdesk/edit": self._edit,
            "nightdesk/save": self._save,
            "nightdesk/diagnostics": lambda params: self.problems if params.settle else [],
            "nightdesk/symbol": lambda params: self.symbol(plain(params)),
            "nightdesk/errors": lambda params: self.errors(plain(params)),
        }.items():
            self.client.protocol.fm.features[method] = handler

    async def command(self, name, /, **arguments):
        params = types.ExecuteCommandParams(f"nightdesk.{name}", [arguments])
        return plain(await self.client.workspace_execute_command_async(params))

    async def ask(self, prompt="Do the task.", **arguments):
        return await self.command("ask", prompt=prompt, **arguments)

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]

    async def event(self, kind, count=1):
        await until(lambda: len(self.of(kind)) >= count)
        return self.of(kind)[count - 1]

    def uri(self, name):
        return (self.root / name).as_uri()

    def open(self, name, text=None):
        text = (self.root / name).read_bytes().decode("utf-8-sig") if text is None else text
        self.buffers[self.uri(name)] = text
        item = types.TextDocumentItem(self.uri(name), "text", self._version, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def text(self, name):
        return self.buffers[self.uri(name)]

    def type(self, name, text):
        self._change(self.uri(name), text)

    def save(self, name):
        (self.root / name).write_bytes(self.text(name).encode())
        document = types.TextDocumentIdentifier(self.uri(name))
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(document))

    async def kill(self):
        self.client._server.kill()
        await self.client._server.wait()

    def _change(self, uri, text):
        self._version += 1
        self.buffers[uri] = text
        document = types.VersionedTextDocumentIdentifier(version=self._version, uri=uri)
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def _decide(self, question):
        self.questions.append(question)
        answer = self.answer(question)
        return await answer if asyncio.iscoroutine(answer) else answer

    async def _choose(self, params):
        return params.actions[{"once": 0, "always": 1}.get(await self._decide(params.message), -1)]

    async def _approve(self, params):
        answer = await self._decide(plain(params))
        if isinstance(answer, dict):
            return answer
        known = answer in ("once", "always", "reject")
        return {"decision": answer} if known else {"decision": "reject", "reason": answer}

    def _apply(self, params):
        changes = params.edit.changes
        if self.client.capabilities.workspace.workspace_edit.document_changes:
            changes = {change.text_document.uri: change.edits for change in params.edit.document_changes}
        for uri, (edit,) in [] if self.skips_edits else changes.items():
            start, end = (_offset(self.buffers[uri], at) for at in (edit.range.start, edit.range.end))
            self._change(uri, self.buffers[uri][:start] + edit.new_text + self.buffers[uri][end:])
        return types.ApplyWorkspaceEditResult(applied=True)

    def _edit(self, params):
        if self.buffers[params.uri] != params.before:
            return {"applied": False}
        lines = _lines(params.before)
        lines[params.startLine : params.endLine] = [params.newText]
        self._change(params.uri, "".join(lines))
        if params.save:
            self.save(params.uri.removeprefix(self.root.as_uri() + "/"))
        return {"applied": True}

    def _save(self, params):
        for uri in params.uris:
            self.save(uri.removeprefix(self.root.as_uri() + "/"))
        return {"saved": True}


@asynccontextmanager
async def editor_on(root, env=None, *, rich=False, options=None, versioned=True, languages=False):
    editor = Editor(root, rich)
    await editor.client.start_io(NIGHTDESK, "lsp", env=os.environ | (env or {}))
    capabilities = types.ClientCapabilities(
        workspace=types.WorkspaceClientCapabilities(
            apply_edit=True, workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=versioned)
        ),
        window=types.WindowClientCapabilities(work_done_progress=True),
        experimental={"nightdesk": True, "nightdeskLanguageServers": languages} if rich else None,
    )
    params = types.InitializeParams(capabilities, root_uri=root.as_uri(), initialization_options=options)
    try:
        editor.capabilities = (await editor.client.initialize_session(params)).capabilities
        yield editor
        if editor.client._server.returncode is None:
            await asyncio.wait_for(editor.client.shutdown_session(), 20)
    finally:
        with suppress(ProcessLookupError):
            editor.client._server.kill()
        await editor.client.stop()


async def until(condition, seconds=30):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.01)


def plain(value):
    """pygls hands the JSON of unknown messages over as named tuples."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


def _lines(text):
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _offset(text, position):
    lines = [*_lines(text), ""]
    head = lines[position.line].encode("utf-16-le")[: position.character * 2].decode("utf-16-le")
    return sum(map(len, lines[: position.line])) + len(head)
