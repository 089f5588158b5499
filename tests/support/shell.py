"""The shell tool behind the real gate, with a user whose answers are set beforehand."""

import asyncio
from contextlib import nullcontext, suppress
from types import SimpleNamespace

import psutil

from server.agent.approval import Approvals
from server.agent.tool import Call, Role
from server.agent.tools.shell import ShellArguments, shell_tool
from server.core.ports import Decision, Frontend
from server.core.transcript import Transcript
from server.workspace.commands import Commands
from server.workspace.commands.read_only import inspect
from server.workspace.commands.rules import covering_rules
from server.workspace.files.bounds import Bounds


class User(Frontend):
    def __init__(self, decision="once", reason=""):
        self.decision, self.reason = decision, reason
        self.questions, self.events, self.dirty = [], [], []

    def emit(self, event):
        self.events.append(event)

    async def approve(self, request):
        self.questions.append(request)
        return Decision(decision=self.decision, reason=self.reason)

    async def unsaved(self):
        return self.dirty

    async def save(self, paths):
        for path in paths:
            path.write_text("saved")
        self.dirty = []
        return True


class Shell:
    def __init__(self, places, mode="auto", sandbox=lambda: None):
        self.user = User()
        self.commands = Commands(places, self.user, sandbox=sandbox)
        files = SimpleNamespace(
            watching_command=lambda call: nullcontext([]),
            watch_background=lambda end: None,
            bounds=Bounds(places),
        )
        self.tool = shell_tool(self.commands, files)
        gate = Approvals(places, self.user, self.user.emit, lambda _: mode)
        role = Role("main", SimpleNamespace(window=20_000), {}, gate, 1)
        self.call = Call("call", role, Transcript("session", "", []), self.user.emit, "session", 1)

    async def __call__(self, command, **options):
        return await self.tool.run(ShellArguments(command, **options), self.call)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.commands.close()


def sleepers(folder):
    """The live `sleep` processes that were started in a folder."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.name() == "sleep" and process.cwd() == str(folder):
                found.append(process)
    return found


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.02)


def is_read_only(line, places):
    return inspect(line, places).read_only


def command_rule(line, root):
    return covering_rules(line, root)[0]
