"""The file tools behind the real gate, with a user at an editor that lives in memory."""

import asyncio
import json
from types import SimpleNamespace

import msgspec

from server.agent.approval import Approvals
from server.agent.tool import Call, Role
from server.agent.tools.files import file_tools
from server.agent.tools.outline import outline_tool
from server.agent.tools.search import search_tool
from server.core.messages import Message, ToolCall
from server.core.ports import Buffer, Decision, Frontend
from server.core.transcript import Transcript
from server.review.feedback.log import FeedbackLog
from server.workspace.files import Files
from server.workspace.files.database import EditDatabase
from server.workspace.files.documents import Documents
from server.workspace.files.undo_report import UndoChoice


class User(Frontend):
    def __init__(self):
        self.buffers, self.asked = {}, []
        self.verdict = Decision(decision="once")
        self.while_deciding = lambda: None

    def types(self, path, text):
        self.buffers[path] = Buffer(text, unsaved=True)

    async def approve(self, request):
        self.asked.append(request)
        self.while_deciding()
        return self.verdict

    async def buffer(self, path):
        return self.buffers.get(path)

    async def unsaved(self):
        return [path for path, buffer in self.buffers.items() if buffer.unsaved]

    async def edit(self, path, before, after, *, save):
        if self.buffers[path].text != before:
            return False
        self.buffers[path] = Buffer(after, unsaved=not save)
        if save:
            path.write_bytes(after.encode())
        return True


class Desk:
    def __init__(self, places, feedback=True, recorded=True):
        self.places, self.user = places, User()
        self.mode, self.session, self.turn = "ask", "session", 1
        self.messages = []
        self.open(feedback, recorded)
        gate = Approvals(places, self.user, print, lambda _: self.mode)
        self.role = Role("main", SimpleNamespace(window=100_000), {}, gate, 1)

    def open(self, feedback=True, recorded=True):
        documents, edits = Documents(self.places, self.user), EditDatabase(self.places) if recorded else None
        self.feedback = FeedbackLog(edits if feedback and edits else EditDatabase(None), documents)
        self.files = Files(documents, self.user, edits, self.feedback)

    def call(self, agent=""):
        transcript = Transcript(agent or self.session, "", [], [] if agent else self.messages)
        return Call("call", self.role, transcript, lambda _: None, self.session, self.turn)

    async def run(self, name, agent="", **arguments):
        tools = [*file_tools(self.files), search_tool(self.files), outline_tool(self.files)]
        tool = next(tool for tool in tools if tool.name == name)
        result = await tool.run(msgspec.convert(arguments, tool.arguments), call := self.call(agent))
        made = ToolCall(str(len(self.messages)), name, json.dumps(arguments))
        call.transcript.messages += [
            Message(role="assistant", calls=(made,)),
            Message(role="tool", call_id=made.id, text=getattr(result, "text", result)),
        ]
        return result

    async def read(self, path, **more):
        return await self.run("read_file", path=str(path), **more)

    async def edit(self, path, old, new, **more):
        return await self.run("edit_file", path=str(path), old=old, new=new, **more)

    async def write(self, path, content, **more):
        return await self.run("write_file", path=str(path), content=content, **more)

    async def undo(self, since=None, **choice):
        return await self.files.checkpoints.undo(self.session, UndoChoice(**choice), since)

    async def redo(self, **choice):
        return await self.files.checkpoints.redo(self.session, UndoChoice(**choice))

    async def changes(self, turn=None, whole=False):
        return await self.files.checkpoints.changes(self.session, turn, whole=whole)

    async def revert(self, path, hunk=None):
        return await self.files.checkpoints.revert(self.session, None, False, path, hunk)

    async def command(self, line):
        async with self.files.watching_command(self.call()):
            await (await asyncio.create_subprocess_shell(line, cwd=self.places.root)).wait()

    async def restart(self):
        await self.files.close()
        self.open()
