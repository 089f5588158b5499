import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path

import httpx2
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from server.agent.mcp import servers
from server.agent.mcp.config import ServerConfig, entries_in, parse
from server.agent.mcp.schemas import portable, tool_name
from server.core.errors import NightdeskError, RejectedError
from server.operations import NoParams, mcp, rules
from tests.support import mcp_server
from tests.support.mcp_sign_in import SignInServer
from tests.support.web import serving
from tools.drivers.lsp_client import editor_on, until
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.scripts import call

SAMPLE = {"command": sys.executable, "args": [mcp_server.__file__]}
ADD = ("mcp__sample__add", {"a": 2, "b": 3})


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_a_stdio_server_serves_the_agent_and_subagents_under_approval(desk, monkeypatch, workspace):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-provider-key-of-the-user")
    for name in ("COLOUR", "ITS_TOKEN", "TRACKER_TOKEN", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "teal")
    desk.configure(mcpServers={"sample": SAMPLE | {"env": {"GIVEN": "${ITS_TOKEN}", "PORT": 80}}})
    total, seen, long, picture, wrong = await desk.call(
        ADD,
        ("mcp__sample__surroundings", {}),
        (tool_name("sample", "notes.say it"), {"text": "word ", "times": 200_000}),
        ("mcp__sample__picture", {}),
        ("mcp__sample__add", {"a": "many"}),
    )
    seen = json.loads(seen)
    assert total == "5"
    assert (desk.questions[0].kind, json.loads(desk.questions[0].detail)) == ("tool", ADD[1])
    assert [seen["env"][name] for name in ("COLOUR", "GIVEN", "PORT")] == ["teal", "teal", "80"]
    assert not [name for name in seen["env"] if re.search("API_KEY|_TOKEN|ACCESS_KEY", name)]
    assert not Path(seen["cwd"]).is_relative_to(workspace)
    assert len(long) < 51_000
    assert "Left out: image" in picture
    assert "validation error" in wrong
    assert await desk.proof() == []

    desk.model.script = [call("delegate_task", tasks=[{"description": "Add."}]), Say(calls=[ADD])]
    await desk.ask()
    assert desk.model.requests[-2].results == ["5"]
    assert desk.questions[-1].session_id == desk.answer.session_id

    desk.decide = lambda question: "reject"
    assert "rejected" in (await desk.call(("mcp__sample__crash", {})))[0]
    assert not has_ended(seen["pid"])
    await desk.app.close()
    assert has_ended(seen["pid"])
    assert desk.notices == []


async def test_a_stalled_or_crashed_server_costs_one_result(desk):
    desk.configure(mcpServers={"sample": SAMPLE | {"timeout": 2}})
    stalled, first, crashed = await desk.call(("mcp__sample__stall", {}), ADD, ("mcp__sample__crash", {}))
    assert "did not answer within 2 s" in stalled
    assert first == "5"
    assert "MCP server sample failed" in crashed
    while (again := await desk.call(ADD)) != ["5"]:
        assert "did not answer" in again[0]


async def test_a_frozen_server_is_replaced_and_one_with_a_slow_tool_is_kept(desk):
    async def pid():
        for _ in range(20):  # A start may take longer than a call is given.
            if "did not answer" not in (seen := (await desk.call(("mcp__sample__surroundings", {})))[0]):
                return json.loads(seen)["pid"]
        raise AssertionError(seen)

    desk.configure(mcpServers={"sample": SAMPLE | {"timeout": 1}})
    first = await pid()
    assert "did not answer" in (await desk.call(("mcp__sample__stall", {})))[0]
    assert await pid() == first
    psutil.Process(first).suspend()
    assert "did not answer" in (await desk.call(ADD))[0]
    assert await pid() != first
    await until(lambda: has_ended(first))


async def test_a_failure_does_not_repeat_the_secrets_in_a_servers_settings(desk):
    complain = "import os; exit('Refused: ' + os.environ['LOGIN'])"
    with serving(lambda request: (403, {}, b"")) as url:
        desk.configure(
            mcpServers={
                "local": {
                    "command": sys.executable,
                    "args": ["-c", complain],
                    "env": {"LOGIN": "opensesame"},
                },
                "remote": {"type": "sse", "url": f"{url}/opensesame/sse"},
            }
        )
        await desk.ask()
    local, remote = desk.notices
    assert "Refused" in local and "403" in remote and "opensesame" not in local + remote


async def test_a_redirect_takes_no_header_to_another_server(desk):
    visits = []
    with (
        serving(lambda request: visits.append(request.path) or (404, {}, b"")) as other,
        serving(lambda request: (307, {"Location": other}, b"")) as url,
    ):
        desk.configure(
            mcpServers={"moved": {"url": url, "headers": {"X-Key": "sesame"}}},
            honcho={"base_url": url, "api_key": "sesame", "timeout": 20},
        )
        await desk.ask()
        await desk.app.close()
    assert visits == [] and "moved is left out" in desk.notices[0]


async def test_servers_that_cannot_start_cost_one_notice_each(desk, monkeypatch):
    monkeypatch.setattr(servers, "WAIT_SECONDS", 0.2)
    desk.configure(
        mcpServers={
            "missing": {"command": "no-such-program-here"},
            "dying": {"command": sys.executable, "args": ["-c", "exit('Set a token first')"]},
            "mute": {"command": sys.executable, "args": ["-c", "import time; time.sleep(99)"]},
            "unset": {"command": "x", "env": {"A": "${NOT_SET_ANYWHERE}"}},
            "off": {"command": "x", "disabled": True},
        }
    )
    while "Set a token first" not in " ".join(desk.notices):
        await desk.ask()
    assert not any(name.startswith("mcp") for name in (await desk.ask()).tools)
    for cause in ("no-such-program-here", "mute is slow", "NOT_SET_ANYWHERE", "Set a token first"):
        assert sum(cause in notice for notice in desk.notices) == 1
    assert not any("server off" in notice for notice in desk.notices)
    sleepers = [p.pid for p in psutil.Process().children() if "sleep(99)" in " ".join(p.cmdline())]
    await desk.app.close()
    await until(lambda: sleepers and all(map(has_ended, sleepers)))


@pytest.mark.parametrize(("kind", "path"), [("http", "mcp"), ("sse", "sse")])
async def test_a_remote_server_from_a_pasted_file(desk, home, monkeypatch, kind, path):
    monkeypatch.setenv("WORD", "sesame")
    with subprocess.Popen([sys.executable, mcp_server.__file__, kind], stdout=subprocess.PIPE) as process:
        try:
            remote = {"type": kind, "url": f"http://127.0.0.1:{int(process.stdout.readline())}/{path}"}
            sample = remote | {"headers": {"Authorization": "Bearer ${WORD}"}, "tools": ["a*"]}
            text = json.dumps({"mcpServers": {"sample": sample, "keyless": remote}}, indent=2)
            home.mkdir(exist_ok=True)
            (home / "mcp.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
            assert await desk.call(ADD) == ["5"]
        finally:
            process.kill()
    first = desk.answer.session_id
    assert [name for name in desk.model.requests[0].tools if name.startswith("mcp")] == [ADD[0]]
    assert "MCP server sample" in (await desk.call(ADD))[0]
    (notice,) = desk.notices
    assert "keyless is left out" in notice and "401" in notice

    (home / "mcp.json").unlink()
    desk.model.script = [Say(calls=[ADD])]
    resumed = await desk.ask(session_id=first)
    assert ADD[0] in resumed.tools
    assert "not available" in resumed.results[-1]


async def test_servers_and_their_children_end_when_we_are_killed(workspace, home):
    home.mkdir()
    (home / "config.toml").write_text(
        "[mcpServers.sample]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in SAMPLE.items())
    )
    with ScriptedModel([call("mcp__sample__start_child")]) as model:
        async with editor_on(workspace, model.env("anthropic")) as editor:
            await editor.ask()
            child = psutil.Process(int(model.requests[-1].results[0]))
            pids = [child.pid, child.ppid()]
            await editor.kill()
            await until(lambda: all(map(has_ended, pids)))


async def test_a_workspace_names_no_server(desk, workspace):
    for name in ("mcp.json", ".mcp.json", ".nightdesk/mcp.json"):
        (workspace / name).parent.mkdir(exist_ok=True)
        (workspace / name).write_text(json.dumps({"mcpServers": {"sample": SAMPLE}}))
    assert not any(name.startswith("mcp") for name in (await desk.ask()).tools)


async def test_a_workspace_file_is_shown_and_only_its_adopted_bytes_count(desk, workspace):
    async def is_used():
        return ADD[0] in (await desk.ask()).tools

    file = workspace / ".mcp.json"
    file.write_text(text := json.dumps({"mcpServers": {"sample": SAMPLE}}))
    assert not await is_used() and "not adopted: sample" in desk.notices[0]
    desk.decide = lambda question: "reject"
    with pytest.raises(RejectedError):
        await mcp.adopt(desk.app, NoParams())
    assert not await is_used() and "mcp_server.py" in desk.questions[0].detail

    desk.decide = lambda question: file.write_text(text.replace('"args"', '"env": {}, "args"')) and "once"
    await mcp.adopt(desk.app, NoParams())
    assert not await is_used() and len(desk.notices) == 2
    file.write_text(text)
    desk.decide = lambda question: "once"
    assert json.loads((await desk.call(("mcp__sample__surroundings", {})))[0])["cwd"] == str(workspace)
    (rule,) = await rules.list_rules(desk.app, NoParams())
    await rules.remove(desk.app, rules.RemoveRuleParams(rule.id))
    assert not await is_used()


async def test_a_front_ends_server_keeps_structured_results_and_adds_a_tool_to_a_running_session(desk):
    desk.app.runtime.roles.extra.from_client = {"sample": ServerConfig(**SAMPLE)}
    weather, _ = await desk.call(("mcp__sample__weather", {}), ("mcp__sample__unlock", {}))
    assert weather == 'It is mild.\n{"degrees": 17}'
    double = {"name": "mcp__sample__double", "arguments": {"number": 4}}
    desk.model.script = [Say(calls=[("call_new_tool", {}), ("call_new_tool", double)])]
    resumed = await desk.ask(session_id=desk.answer.session_id)
    assert double["name"] in resumed.results[-2] and resumed.results[-1].split()[0] == "8"
    assert resumed.tools == desk.model.requests[0].tools
    assert desk.questions[-1].subject == double["name"]
    assert double["name"] in (await desk.ask()).tools


async def test_a_remote_server_is_signed_in_to_only_when_the_user_asks(desk, home, monkeypatch):
    monkeypatch.setenv("BROWSER", "true")
    remote, unlock = SignInServer(), ("mcp__remote__unlock", {})
    with serving(remote.answer) as url:
        desk.configure(mcpServers={"remote": {"url": f"{url}/mcp"}})
        assert unlock[0] not in (await desk.ask()).tools
        assert "mcp-servers login remote" in desk.notices[0] and not remote.grants

        login = asyncio.create_task(mcp.login(desk.app, mcp.McpServerParams("remote")))
        await until(lambda: desk.notices[1:] or login.done())
        async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
            await browser.get(desk.notices[1].split()[-1])
        await login
        (result,) = await desk.call(unlock)
        assert result.startswith("Done.") and "mcp__remote__double" in result
        assert all(not path.stat().st_mode & 0o077 for path in (home / "oauth").iterdir())

        remote.valid.clear()
        assert await desk.call(unlock) == ["Done."]
        assert remote.grants == ["authorization_code", "refresh_token"]
        await mcp.logout(desk.app, mcp.McpServerParams("remote"))
        assert "sign in" in (await desk.call(unlock))[0]
        await desk.app.close()
    assert not any("access-" in str(request.raw) for request in desk.model.requests)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_may_have_comments_and_trailing_commas(encoding):
    text = '// "a\r\n{"servers": {/* b, */ "c": {"url": "http://x/*,}*/", "args": ["\\"//", /**/],}, // d\n}}'
    assert entries_in(text.encode(encoding), "it") == {"c": {"url": "http://x/*,}*/", "args": ['"//']}}
    with pytest.raises(NightdeskError, match="line 3"):
        entries_in(b"/*\n*/{\n oops}", "it")


def test_settings_of_other_clients_are_understood(monkeypatch, tmp_path):
    monkeypatch.setenv("HOST", "example.invalid")
    config = parse({"serverUrl": "https://${env:HOST}/${NO_PATH:-mcp}", "autoApprove": ["x"]}, tmp_path)
    assert config.url == "https://example.invalid/mcp"
    assert parse({"command": "x", "args": ["${workspaceFolder}", 1]}, tmp_path).args == [str(tmp_path), "1"]
    for entry in ({}, "x", {"command": "x", "args": "y"}, {"url": "ftp://x"}, {"command": "x", "url": "y"}):
        with pytest.raises(NightdeskError, match="Its "):
            parse(entry, tmp_path)


@given(st.sets(st.tuples(*[st.text("a_.é", max_size=3) | st.text(max_size=80)] * 2), max_size=60))
def test_names_are_valid_and_distinct(pairs):
    names = {tool_name(*pair) for pair in pairs}
    assert len(names) == len(pairs)
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in names)


@pytest.mark.parametrize(
    "schema",
    [
        {"oneOf": [{"properties": {"a": {"type": "array"}}}]},
        {"type": "object", "properties": {"a": {"type": "array", "required": True}, "b c": {}}},
        {"type": "object", "properties": {"a": {"type": "array"}, "b": {"enum": list(range(9_000))}}},
    ],
)
def test_schemas_are_made_acceptable(schema):
    made = portable(schema)
    Draft202012Validator.check_schema(made)
    assert made["type"] == "object" and "oneOf" not in made and "b c" not in made["properties"]
    assert made["properties"]["a"].items() >= {"type": "array", "items": {}}.items()
    assert len(json.dumps(made)) < 1_000
