import asyncio
import base64
import json
import os
from subprocess import PIPE

import psutil
import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tools.drivers.commands import NIGHTDESK
from tools.drivers.lsp_client import editor_on, plain, until
from tools.scripted.model import PROVIDERS, Say, ScriptedModel
from tools.scripted.scripts import call, looks


async def test_opening_a_folder_creates_nothing_and_calls_no_model(workspace, home):
    before = sorted(workspace.rglob("*"))
    with ScriptedModel() as model:
        async with editor_on(workspace, model.env()) as editor:
            editor.open("calc.py")
            assert (await editor.command("status"))["model"] == "scripted"
            assert await editor.command("sessions.list") == await editor.command("usage") == []
            assert not await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams("add"))
            await editor.command("skills.list")
    assert (model.requests, model.probes, home.exists()) == ([], [], False)
    assert sorted(workspace.rglob("*")) == before


async def test_with_no_model_the_answer_says_how_to_set_one_and_config_is_read_again(workspace, home):
    with ScriptedModel() as model:
        async with editor_on(workspace) as editor:
            answer = await editor.ask()
            assert answer["stop"] == "error"
            assert all(way in answer["text"] for way in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "BASE_URL"))
            home.mkdir()
            (home / "config.toml").write_text(f'base_url = "{model.url}/v1"\n')
            assert (await editor.ask())["stop"] == "done"


async def test_bad_parameters_get_an_error_and_the_server_goes_on(workspace):
    with ScriptedModel() as model:
        async with editor_on(workspace, model.env()) as editor:
            for name, arguments, cause in [
                ("ask", {}, "prompt"),
                ("ask", {"prompt": 5}, "prompt"),
                ("ask", {"prompt": " "}, "empty"),
                ("undo", {"sessionId": "nope"}, "nope"),
                ("configure", {"approval": "yolo"}, "yolo"),
                ("frobnicate", {}, "no command"),
            ]:
                with pytest.raises(JsonRpcException, match=cause):
                    await editor.command(name, **arguments)
            for method in ("workspace/symbol", "workspace/executeCommand"):
                waiting = editor.client.protocol._request_futures[method] = asyncio.Future()
                editor.client.protocol._send_data(
                    {"jsonrpc": "2.0", "id": method, "method": method, "params": 7}
                )
                with pytest.raises(JsonRpcException, match="not valid"):
                    await waiting
            assert "nope" in (await editor.ask(sessionId="nope"))["text"]
            assert (await editor.ask("half an emoji \ud83d"))["stop"] == "done"


@pytest.mark.parametrize("how", ["command", "request", "progress"])
async def test_cancel_ends_the_command_and_leaves_a_valid_session(workspace, how):
    script = [Say(calls=[("shell", {"command": "sleep 300 & echo $! > pid; wait"}), ("search", {})])]
    with ScriptedModel(script) as model:
        async with editor_on(workspace, model.env("anthropic")) as editor:
            params = types.ExecuteCommandParams("nightdesk.ask", [{"prompt": "Wait."}])
            turn = asyncio.wrap_future(
                editor.client.protocol.send_request("workspace/executeCommand", params, msg_id="turn")
            )
            await until(lambda: (workspace / "pid").exists() and (workspace / "pid").read_text())
            sleeper = psutil.Process(int((workspace / "pid").read_text()))
            if how == "command":
                assert await editor.command("cancel") == {"turns": 1}
            elif how == "request":
                editor.client.cancel_request(types.CancelParams("turn"))
            else:
                (token,) = editor.client.progress_reports
                editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
            answer = plain(await turn)
            assert answer["stop"] == "cancelled"
            await until(lambda: not sleeper.is_running() or sleeper.status() == psutil.STATUS_ZOMBIE)
            assert (await editor.ask(sessionId=answer["sessionId"]))["stop"] == "done"
    assert len(model.requests[-1].results) == 2


async def test_a_cancel_sent_right_after_the_ask_is_not_lost(workspace):
    with ScriptedModel([Say("Slow", stall=60)]) as model:
        async with editor_on(workspace, model.env()) as editor:
            answer, _ = await asyncio.gather(editor.ask(), editor.command("cancel"))
    assert answer["stop"] == "cancelled"


async def test_a_message_during_a_turn_steers_it_at_the_next_step(workspace):
    script = [call("shell", command="until [ -e go ]; do sleep 0.02; done"), Say("Steered.")]
    with ScriptedModel(script) as model:
        async with editor_on(workspace, model.env("anthropic")) as editor:
            turn = asyncio.create_task(editor.ask())
            session = (await editor.event("toolStart"))["sessionId"]
            steer = asyncio.create_task(editor.ask("Use tabs.", sessionId=session))
            await editor.event("steered")
            (workspace / "go").touch()
            assert await turn == await steer
    assert [seen.last_user for seen in model.requests] == ["Do the task.", "Use tabs."]


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_after_a_kill_the_session_resumes_with_its_finished_steps(workspace, provider):
    with ScriptedModel([*looks(3), call("shell", command="touch started; sleep 300")]) as model:
        async with editor_on(workspace, model.env(provider)) as editor:
            turn = asyncio.create_task(editor.ask())
            await until((workspace / "started").exists)
            await editor.kill()
            await asyncio.wait([turn])
            assert turn.exception()
        async with editor_on(workspace, model.env(provider)) as again:
            answer = await again.ask(sessionId=editor.of("turnStart")[0]["sessionId"])
    assert answer["stop"] == "done"
    assert model.requests[-1].results[:3] == model.requests[3].results
    assert "interrupted" in model.requests[-1].results[3]


async def test_two_servers_take_turns_on_one_session(workspace):
    with ScriptedModel([Say("One."), Say("Two."), Say("Slow", stall=60)]) as model:
        async with editor_on(workspace, model.env()) as one, editor_on(workspace, model.env()) as two:
            session = (await one.ask("First."))["sessionId"]
            await two.ask("Second.", sessionId=session)
            turn = asyncio.create_task(one.ask("Third.", sessionId=session))
            await until(lambda: len(model.requests) == 3)
            assert "middle of a turn" in (await two.ask(sessionId=session))["text"]
            await one.command("cancel", sessionId=session)
            await turn
    assert [turn.text for turn in model.requests[2].messages] == [
        "First.",
        "One.",
        "Second.",
        "Two.",
        "Third.",
    ]


async def test_context_mentions_and_images_reach_the_model(workspace):
    (workspace / "AGENTS.md").write_bytes(b"\xef\xbb\xbfPrefer small functions.\r\n")
    (workspace / "CLAUDE.md").write_text("This one too.")
    (workspace / ".env").write_text("TOKEN=hunter2\n")
    skill = workspace / ".claude/skills/release"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: release\ndescription: Cut a release.\n---\nTag it first.\n")
    image = {"mediaType": "image/png", "data": base64.b64encode(b"picture").decode()}
    at = {"line": 1, "character": 0}
    context = {
        "uri": (workspace / "calc.py").as_uri(),
        "selection": {"text": "a + b", "startLine": 2},
        "diagnostics": [{"message": "a is unused", "severity": 1, "range": {"start": at, "end": at}}],
    }
    with ScriptedModel() as model:
        async with editor_on(workspace, model.env()) as editor:
            editor.answer = lambda question: "reject"
            await editor.ask("/release after reading @calc.py, and @.env", context=context, images=[image])
            await editor.ask(context={"file": ".env", "selection": "TOKEN=hunter2"})
            assert await editor.command("complete", word="@clc") == [{"text": "@calc.py", "detail": ""}]
            assert (await editor.command("complete", word="/rel"))[0]["text"] == "/release"
    first = model.requests[0]
    assert "Prefer small functions." in first.system
    assert "This one too." in first.system
    for part in ("file: calc.py", "lines 2-2", "line 2: a is unused", "def add(a, b)", "Tag it first."):
        assert part in first.last_user
    assert image["data"].encode() in first.raw
    assert not any(b"hunter2" in seen.raw for seen in model.requests)


async def test_model_and_effort_switch_in_mid_session(workspace):
    with ScriptedModel([Say("One.", reasoning="Thinking.")]) as model:
        async with editor_on(workspace, model.env("openai"), options={"model": "from-editor"}) as editor:
            session = (await editor.ask())["sessionId"]
            await editor.command("configure", model="other", effort="high")
            await editor.ask(sessionId=session)
    assert [seen.body["model"] for seen in model.requests] == ["from-editor", "other"]
    assert model.requests[1].body["reasoning"]["effort"] == "high"


async def test_sessions_are_found_as_symbols_at_the_matching_line(workspace):
    with ScriptedModel([Say("First line.\nThe zanzibar deploys hold a lock.")]) as model:
        async with editor_on(workspace, model.env()) as editor:
            await editor.ask()
            (symbol,) = await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams("deployed"))
            assert not await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams("za"))
        async with editor_on(workspace, options={"sessionSymbols": False}) as editor:
            assert not await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams("zanzibar"))
    assert symbol.name.startswith("deployed · 01 ")
    with open(symbol.location.uri.removeprefix("file://")) as transcript:
        assert "zanzibar" in transcript.readlines()[symbol.location.range.start.line]


def send_ask(editor, request_id, **arguments):
    params = types.ExecuteCommandParams("nightdesk.ask", [arguments])
    protocol = editor.client.protocol
    return asyncio.wrap_future(protocol.send_request("workspace/executeCommand", params, msg_id=request_id))


async def test_a_message_right_after_a_cancel_gets_a_turn_of_its_own(workspace):
    with ScriptedModel([call("shell", command="touch started; sleep 300"), Say("Second.")]) as model:
        async with editor_on(workspace, model.env()) as editor:
            first = send_ask(editor, "first", prompt="Wait.")
            await until((workspace / "started").exists)
            editor.client.cancel_request(types.CancelParams("first"))
            second = await editor.ask("Do this instead.", sessionId=editor.of("turnStart")[0]["sessionId"])
            assert (plain(await first)["stop"], second["text"]) == ("cancelled", "Second.")


async def test_cancelling_the_request_that_steered_a_turn_cancels_the_turn(workspace):
    with ScriptedModel([Say("Slow", stall=60)]) as model:
        async with editor_on(workspace, model.env()) as editor:
            first = send_ask(editor, "first", prompt="Wait.")
            session = (await editor.event("text"))["sessionId"]
            second = send_ask(editor, "second", prompt="Hurry.", sessionId=session)
            await editor.event("steered")
            editor.client.cancel_request(types.CancelParams("second"))
            assert plain(await second)["stop"] == plain(await first)["stop"] == "cancelled"


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_what_the_user_read_before_a_cancel_stays_in_the_session(workspace, provider):
    with ScriptedModel([Say("Void.", cut=True), Say("Plan A.", reasoning="Hm.", stall=60)]) as model:
        async with editor_on(workspace, model.env(provider)) as editor:
            turn = asyncio.create_task(editor.ask("Plan."))
            await until(lambda: "".join(event["text"] for event in editor.of("text")).endswith("Plan A."))
            await editor.command("cancel")
            answer = await turn
            await editor.ask("Not that one.", sessionId=answer["sessionId"])
    assert answer["text"] == "Plan A."
    assert [turn.text for turn in model.requests[-1].messages] == ["Plan.", "Plan A.", "Not that one."]


async def test_bytes_that_are_not_utf8_are_read_and_broken_json_gets_an_answer(workspace):
    def send(body):
        server.stdin.write(b"content-length: %d\r\n\r\n%b" % (len(body), body))

    async def answer():
        message = {}
        while "id" not in message:
            head = await server.stdout.readuntil(b"\r\n\r\n")
            message = json.loads(await server.stdout.readexactly(int(head.split()[1])))
        return message

    with ScriptedModel() as model:
        server = await asyncio.create_subprocess_exec(
            NIGHTDESK, "lsp", stdin=PIPE, stdout=PIPE, cwd=workspace, env=os.environ | model.env()
        )
        send(b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}')
        await answer()
        for broken in (b'{"jsonrpc": ', b"7"):
            send(broken)
            assert (await answer())["error"]["code"] == -32700
        ask = b'{"command": "nightdesk.ask", "arguments": [{"prompt": "caf\xe9"}]}'
        send(b'{"jsonrpc": "2.0", "id": 2, "method": "workspace/executeCommand", "params": %b}' % ask)
        assert (await answer())["result"]["stop"] == "done"
        await server.communicate(b"\n")
    assert model.requests[0].last_user == "caf\ufffd"


async def test_a_context_in_a_clients_own_terms_is_neither_lost_nor_refused(workspace):
    contexts = [
        ({"path": "calc.py", "selection": "a + b", "diagnostics": None}, "Current file: calc.py"),
        ({"file": "calc.py", "selectedText": "a + b"}, "a + b"),
        ({"selection": {"start": {"line": 41}}}, "41"),
        ({"diagnostics": "E501 too long"}, "E501"),
        ([{"file": "calc.py"}], "calc.py"),
    ]
    with ScriptedModel() as model:
        async with editor_on(workspace, model.env()) as editor:
            for context, part in contexts:
                await editor.ask(context=context)
                assert part in model.requests[-1].last_user
