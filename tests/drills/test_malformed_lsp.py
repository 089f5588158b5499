"""Whatever a client sends, a request gets an answer and the server goes on."""

import json
import random
import subprocess
from contextlib import contextmanager

import msgspec
import pytest

from server import operations
from tests.drills.checks import refusal
from tests.drills.scale import SEED, times
from tests.drills.work import lesson, obey, orders
from tools.drivers.commands import NIGHTDESK
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import ScriptedModel

# These take an address or start a download, and a random one must not be tried.
REACHING_OUT = {
    "skills.install",
    "skills.update",
    "skills.search",
    "skills.sync",
    "doctor",
    "models.local",
    "models.list",
    "index",
}
REACHING_OUT |= {"mcp.login", "mcp.logout"}
TEXTS = ["", " ", "\0", "a\0b", "\n", "-x", "--all", "%s", '"', "*", "[", "名字", "😀", "\ud83d", "x" * 5_000]
TEXTS += ["calc.py", "calc.py/x", ".", "HEAD", "HEAD@{9}", ":/", "tables", "MEMORY.md", "~nobody-here/x"]
NUMBERS = [-1, 0, 1, 2**31, 2**63, 10**30]
WRONG = [None, True, 1.5, "text", [], [None], {}, {"a": 1}]


class Wire:
    def __init__(self, process):
        self._process = process

    def send(self, message):
        body = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0"} | message).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def answer(self, message):
        """Silence shows as the test's time running out."""
        self.send(message)
        while True:
            length = 0
            while header := self._process.stdout.readline().strip():
                length = int(header.split()[1]) if header.startswith(b"Content-Length") else length
            if "method" not in (reply := json.loads(self._process.stdout.read(length))):
                return reply

    def initialize(self, root):
        params = {"capabilities": {}, "rootUri": root.as_uri(), "processId": None}
        assert "result" in self.answer({"id": 0, "method": "initialize", "params": params})


@contextmanager
def wire_to(root):
    with subprocess.Popen(
        [NIGHTDESK, "lsp"], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield Wire(process)
        finally:
            process.kill()


LISTING = {"id": 1, "method": "workspace/executeCommand", "params": {"command": "nightdesk.sessions.list"}}


@pytest.mark.timeout(60)
def test_a_request_before_initialize_or_after_shutdown_is_refused(workspace):
    with wire_to(workspace) as wire:
        assert wire.answer(LISTING)["error"]["code"] == -32002
        assert "error" in wire.answer({"id": 0, "method": "initialize", "params": {"capabilities": 7}})
        wire.initialize(workspace)
        assert wire.answer(LISTING)["result"] == []
        wire.answer({"id": 2, "method": "shutdown"})
        assert wire.answer(LISTING)["error"]["code"] == -32600


@pytest.mark.timeout(60)
def test_what_is_no_request_gets_an_error_and_the_next_request_an_answer(workspace):
    with wire_to(workspace) as wire:
        wire.initialize(workspace)
        for message in [
            *(b"{", b"\xff\xfe", b"7", b"null", b"[]", b"{}", b"[" * 100_000),
            b'{"id": 5, "method": "shutdown"}',
            {"jsonrpc": "1.0", "id": 5, "method": "shutdown"},
            {"id": 5, "method": "no/such"},
            {"id": 5, "method": 7},
            {"id": 5, "method": "workspace/symbol"},
            {"id": 5, "method": "textDocument/hover", "params": {"textDocument": {"uri": 7}}},
            LISTING | {"params": {"command": "nightdesk.ask", "arguments": [[1]]}},
            LISTING | {"params": {"command": "nightdesk.ask", "arguments": 7}},
        ]:
            assert "error" in wire.answer(message), message
            assert wire.answer(LISTING)["result"] == []
        for method in ("textDocument/didOpen", "textDocument/didChange", "$/cancelRequest", "no/such"):
            wire.send({"method": method, "params": {"textDocument": {"uri": "file:///x"}}})
        assert wire.answer(LISTING)["result"] == []
        symbols = b'{"jsonrpc": "2.0", "id": 5, "method": "workspace/symbol", "params": {"query": "caf\xe9"}}'
        assert not wire.answer(symbols)["result"]


@pytest.mark.timeout(times(300, 3600))
async def test_no_argument_makes_a_command_fail_without_a_reason(workspace):
    chance, faults, sent = random.Random(SEED), {}, 0
    with ScriptedModel(obey) as model:
        async with editor_on(workspace, model.env(), rich=True) as editor:
            session = (await editor.ask(orders(("skill_manage", lesson("tables")))))["sessionId"]
            editor.answer = lambda question: "reject"
            for name in sorted(
                set(operations.OPERATIONS) - REACHING_OUT, key=lambda n: (n == "configure", n)
            ):
                fields = msgspec.inspect.type_info(operations.load(name).params).fields
                for _ in range(times(8, 100) if fields else 1):
                    chosen = [field for field in fields if field.required or chance.random() < 0.5]
                    arguments = {field.encode_name: odd(field.type, chance) for field in chosen}
                    if "sessionId" in arguments and chance.random() < 0.5:
                        arguments["sessionId"] = session
                    sent += 1
                    try:
                        await refusal(editor, name, **arguments)
                    except AssertionError as fault:
                        faults[f"{name} {ascii(arguments)[:200]}"] = str(fault)[:300]
    assert not faults, json.dumps(faults, indent=1)
    print(f"\n{sent} commands with odd arguments")


def odd(kind, chance):
    """Mostly of the right type, so that it gets past the check of types."""
    inspect = msgspec.inspect
    if chance.random() < 0.05:
        return chance.choice(WRONG)
    match kind:
        case inspect.UnionType():
            return odd(kind.types[0], chance)
        case inspect.ListType() | inspect.VarTupleType():
            return [odd(kind.item_type, chance) for _ in range(chance.randrange(3))]
        case inspect.StructType():
            return {field.encode_name: odd(field.type, chance) for field in kind.fields}
        case inspect.LiteralType():
            return chance.choice(kind.values)
        case inspect.IntType() | inspect.FloatType():
            return chance.choice(NUMBERS)
        case inspect.BoolType():
            return chance.random() < 0.5
    return chance.choice(TEXTS)
