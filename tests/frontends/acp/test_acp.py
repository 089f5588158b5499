"""`nightdesk acp`, driven by the SDK's own client."""

import asyncio
import base64
import io
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import acp
import pytest
from acp import RequestError, schema
from PIL import Image

from server.frontends.acp.requests import ask_params
from tests.support import mcp_server
from tools.drivers.commands import NIGHTDESK
from tools.drivers.lsp_client import until
from tools.scripted.model import Say
from tools.scripted.scripts import LESSON, by_role, call, hard_work


class Client:
    def __init__(self):
        self.updates, self.questions, self.buffers, self.answer = [], [], {}, "once"

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, session_id, tool_call, options, **_):
        self.questions.append(tool_call)
        assert self.answer in [option.option_id for option in options]
        return schema.RequestPermissionResponse(outcome={"outcome": "selected", "optionId": self.answer})

    async def read_text_file(self, session_id, path, **_):
        return schema.ReadTextFileResponse(content=self.buffers.get(path) or Path(path).read_text())

    async def write_text_file(self, session_id, path, content, **_):
        self.buffers[path] = content

    def of(self, kind):
        return [update for update in self.updates if update.session_update == kind]

    def text(self, kind="agent_message_chunk"):
        return "".join(update.content.text for update in self.of(kind))


@asynccontextmanager
async def connected(env):
    client, files = Client(), schema.FileSystemCapabilities(read_text_file=True, write_text_file=True)
    started = acp.spawn_agent_process(
        client, NIGHTDESK, "acp", env=os.environ | env, transport_kwargs={"stderr": None}
    )
    async with started as (agent, _):
        await agent.initialize(acp.PROTOCOL_VERSION, schema.ClientCapabilities(fs=files))
        yield client, agent


def say(agent, session_id, text, *blocks):
    return agent.prompt(session_id=session_id, prompt=[schema.TextContentBlock(text=text), *blocks])


async def test_a_turn_with_files_an_image_and_approvals_then_a_cancel_and_a_resume(workspace, model):
    calc, crlf, cwd = workspace / "calc.py", workspace / "crlf.txt", str(workspace)
    crlf.write_bytes(b"one\r\ntwo\r\n")
    Image.new("RGB", (8, 8)).save(png := io.BytesIO(), "PNG")
    image = schema.ImageContentBlock(data=base64.b64encode(png.getvalue()).decode(), mime_type="image/png")
    links = [schema.ResourceContentBlock(name=path.name, uri=path.as_uri()) for path in (calc, crlf)]
    edits = [
        ("edit_file", {"path": "calc.py", "old": "a + b", "new": "b + a"}),
        ("edit_file", {"path": "crlf.txt", "old": "two", "new": "three"}),
    ]
    model.script = [
        Say(calls=edits, reasoning="Two edits."),
        Say("Swapped."),
        call("shell", command="touch made"),
        Say("Not made."),
        Say("Thinking", stall=100),
    ]
    async with connected(model.env()) as (client, agent):
        client.buffers[str(calc)] = unsaved = calc.read_text() + "# not saved\n"
        session_id = (await agent.new_session(cwd)).session_id
        assert (await say(agent, session_id, "Swap in", *links, image)).stop_reason == "end_turn"
        assert "# not saved" in model.requests[0].last_user and "image/png" in str(model.requests[0].body)
        assert [(Path(d.path).name, d.type) for d in client.questions[0].content] == [
            ("calc.py", "diff"),
            ("crlf.txt", "diff"),
        ]
        assert client.buffers == {str(calc): unsaved.replace("a + b", "b + a")}
        assert "a + b" in calc.read_text() and crlf.read_bytes() == b"one\r\nthree\r\n"
        start = next(update for update in client.of("tool_call") if update.kind == "edit")
        end = [
            update for update in client.of("tool_call_update") if update.tool_call_id == start.tool_call_id
        ][-1]
        assert (end.status, end.locations[0].path, end.locations[0].line) == ("completed", str(calc), 2)
        assert "a + b" in end.content[0].old_text and "b + a" in end.content[0].new_text
        assert client.text("agent_thought_chunk") == "Two edits." and client.text().startswith("Swapped.")

        client.answer = "reject"
        await say(agent, session_id, "Make it")
        assert client.questions[-1].kind == "execute" and not (workspace / "made").exists()
        await agent.set_session_mode(session_id=session_id, mode_id="edits")
        turn = asyncio.create_task(say(agent, session_id, "Ponder"))
        await until(lambda: "Thinking" in client.text())
        await agent.cancel(session_id)
        assert (await say(agent, session_id, "Enough")).stop_reason == "end_turn"
        assert (await turn).stop_reason == "cancelled"

    async with connected(model.env()) as (client, agent):
        assert [each.session_id for each in (await agent.list_sessions(cwd=cwd)).sessions] == [session_id]
        assert (await agent.load_session(cwd, session_id)).modes.current_mode_id == "edits"
        assert "Swapped." in client.text() and "Make it" in client.text("user_message_chunk")
        await say(agent, session_id, "Go on")
        assert "Swapped." in str(model.requests[-1].body)
        model.script = [Say("No such key.", status=401)]
        for request, message in [
            (say(agent, session_id, "Again"), "No such key"),
            (say(agent, session_id, "/mode sure"), "none of plan"),
            (agent.load_session(cwd, "nothing"), "nothing"),
            (agent.new_session("relative"), "absolute"),
        ]:
            with pytest.raises(RequestError, match=message):
                await request


async def test_a_plan_the_clients_mcp_server_and_a_lesson_that_is_told_and_becomes_a_command(
    workspace, model
):
    work = [Say("A plan."), call("mcp__sample__add", a=2, b=3), *hard_work()]
    model.script = by_role(work, [call("skill_manage", **LESSON)])
    server = schema.McpServerStdio(name="sample", command=sys.executable, args=[mcp_server.__file__], env=[])
    async with connected(model.env()) as (client, agent):
        session_id = (await agent.new_session(str(workspace), mcp_servers=[server])).session_id
        for line in ("/mode plan", "Plan it", "/go auto"):
            await say(agent, session_id, line)
        assert [update.current_mode_id for update in client.of("current_mode_update")] == ["plan", "auto"]
        assert "Type /go" in client.text() and model.requests[2].results[0].startswith("5")
        await until(lambda: "check-syntax" in str(client.of("available_commands_update")[-1]))
        assert "Learned: skill(check-syntax)" in client.text()
        await say(agent, session_id, "/lessons revert check-syntax")
        assert "Since your last message: Learned" in client.text()
    assert not (workspace / ".nightdesk/skills/check-syntax").exists()


def test_embedded_text_is_context_and_a_secrets_file_is_only_mentioned(tmp_path):
    def embedded(name, text):
        return schema.EmbeddedResourceContentBlock(
            resource={"uri": f"{tmp_path.as_uri()}/{name}", "text": text}
        )

    blocks = [
        schema.TextContentBlock(text="See"),
        embedded("a%20b.py#L3:4", "x = 1"),
        embedded(".env", "KEY=hunter2"),
    ]
    params = ask_params(blocks, tmp_path)
    assert params.prompt == 'See `a b.py:3-4` @".env"'
    assert params.context == "Attached, a b.py:3-4:\nx = 1"
