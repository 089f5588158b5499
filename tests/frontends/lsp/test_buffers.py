import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from server.core.lines import editor_lines
from server.frontends.lsp.buffers import Buffers
from server.frontends.lsp.lines import line_edit
from tools.drivers.lsp_client import editor_on, until
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.scripts import LESSON, call

both_clients = pytest.mark.parametrize("rich", [False, True])
ON_DISK = "def add(a, b):\n    return a + b\n"
EDIT = call("edit_file", path="calc.py", old="a + b", new="b + a")


@given(*[st.text("ab\r\n\f", max_size=12)] * 2)
def test_a_line_edit_turns_one_text_into_the_other(before, after):
    start, end, text = line_edit(before, after)
    lines = editor_lines(before)
    assert "".join([*lines[:start], text, *lines[end:]]) == after


@both_clients
async def test_unsaved_text_is_read_and_edited_and_never_saved_unasked(workspace, rich):
    typed = "# 😀\f typed\r\ndef add(a, b):\r\n    return '😀', a + b"
    with ScriptedModel([call("read_file", path="calc.py"), EDIT]) as model:
        async with editor_on(workspace, model.env(), rich=rich) as editor:
            editor.open("calc.py")
            editor.type("calc.py", typed)
            session = (await editor.ask())["sessionId"]
            assert editor.text("calc.py") == typed.replace("a + b", "b + a")
            await editor.command("undo", sessionId=session)
            assert editor.text("calc.py") == typed
    assert "typed" in model.requests[1].results[0]
    assert (workspace / "calc.py").read_text() == ON_DISK


async def test_a_clean_buffer_is_edited_and_saved_and_new_errors_come_back(workspace):
    with ScriptedModel([EDIT]) as model:
        async with editor_on(workspace, model.env(), rich=True) as editor:
            editor.open("calc.py")
            editor.problems = [{"message": "b is not defined", "line": 2}]
            await editor.ask()
    assert (workspace / "calc.py").read_text() == editor.text("calc.py") == ON_DISK.replace("a + b", "b + a")
    assert "+    return b + a" in editor.questions[0]["detail"]
    assert "b is not defined" in model.requests[1].results[0]


@pytest.mark.parametrize(
    ("disk", "shown"),
    [
        (b"# caf\xe9\nx = a + b\n", "# café\nx = a + b\n"),
        (b"one\r\ntwo\nx = a + b\n", "one\ntwo\nx = a + b\n"),
    ],
)
async def test_a_clean_buffer_that_is_only_a_rendering_leaves_every_other_byte_alone(workspace, disk, shown):
    (workspace / "calc.py").write_bytes(disk)
    with ScriptedModel([EDIT]) as model:
        async with editor_on(workspace, model.env(), rich=True) as editor:
            editor.open("calc.py", shown)
            await editor.ask()
    assert (workspace / "calc.py").read_bytes() == disk.replace(b"a + b", b"b + a")


@pytest.mark.parametrize(
    ("shown", "unsaved"),
    [("# 中文\n", False), ("# ÖÐÎÄ\n", False), ("# \ufffd\ufffd\ufffd\ufffd\n", False), ("# 中文字\n", True)],
)
async def test_a_change_of_only_other_letters_counts_as_unsaved(tmp_path, shown, unsaved):
    (path := tmp_path / "a.py").write_bytes("# 中文\r\n".encode("gbk"))
    (buffers := Buffers()).open(path.as_uri(), shown, 1)
    assert await buffers.unsaved() == [path] * unsaved


async def test_a_clean_buffer_does_not_hide_what_a_command_wrote(workspace):
    script = [
        Say("Hi."),
        call("shell", command="echo 'fresh = 1' >> calc.py"),
        call("read_file", path="calc.py"),
    ]
    with ScriptedModel(script) as model:
        async with editor_on(workspace, model.env()) as editor:
            editor.open("calc.py")
            await editor.ask()
            await editor.ask()
    assert "fresh = 1" in model.requests[-1].results[-1]


@both_clients
async def test_typing_while_the_question_is_open_is_never_overwritten(workspace, rich):
    mine = "def add(a, b):\n    return sum((a, b))\n"
    with ScriptedModel([EDIT]) as model:
        async with editor_on(workspace, model.env(), rich=rich) as editor:
            editor.open("calc.py")
            editor.answer = lambda question: editor.type("calc.py", mine) or "once"
            await editor.ask()
    assert editor.text("calc.py") == mine
    assert editor.of("toolEnd")[0]["outcome"] == "failed"


async def test_an_editor_that_only_says_applied_is_not_believed(workspace):
    with ScriptedModel([EDIT]) as model:
        async with editor_on(workspace, model.env()) as editor:
            editor.open("calc.py")
            editor.skips_edits = True
            await editor.ask()
    assert editor.of("toolEnd")[0]["outcome"] == "failed"
    assert (workspace / "calc.py").read_text() == ON_DISK


@both_clients
async def test_a_rejection_changes_no_byte_and_the_model_is_told(workspace, rich):
    with ScriptedModel([EDIT, call("shell", command="touch made")]) as model:
        async with editor_on(workspace, model.env(), rich=rich) as editor:
            editor.answer = lambda question: "reject"
            await editor.ask()
    assert all("rejected" in result for result in model.requests[-1].results)
    assert (workspace / "calc.py").read_text() == ON_DISK
    assert not (workspace / "made").exists()


@both_clients
async def test_saving_is_offered_before_a_command(workspace, rich):
    with ScriptedModel([call("shell", command="python3 calc.py")]) as model:
        async with editor_on(workspace, model.env(), rich=rich) as editor:
            editor.open("calc.py", "print('from the buffer')\n")
            await editor.ask()
    assert len(editor.questions) == 2
    assert "from the buffer" in model.requests[1].results[0]


@both_clients
async def test_a_buffer_saved_for_a_command_does_not_hide_or_overwrite_what_the_command_wrote(
    workspace, rich
):
    script = [
        call("shell", command="echo 'fresh = 1' >> calc.py"),
        call("shell", command="python3 calc.py"),
        call("read_file", path="calc.py"),
    ]
    with ScriptedModel(script) as model:
        async with editor_on(workspace, model.env(), rich=rich) as editor:
            editor.client.text_document_did_save = lambda params: None  # a client need not send it
            editor.open("calc.py", "typed = 1\n")
            await editor.ask()
    assert (workspace / "calc.py").read_text() == "typed = 1\nfresh = 1\n"
    assert "fresh = 1" in model.requests[-1].results[-1]


async def test_an_edit_that_comes_back_together_with_typing_counts_as_made(workspace):
    with ScriptedModel([EDIT]) as model:
        async with editor_on(workspace, model.env()) as editor:
            editor.open("calc.py")
            change = editor._change
            editor._change = lambda uri, text: change(uri, text if "# typed" in text else f"# typed\n{text}")
            session = (await editor.ask())["sessionId"]
            assert editor.of("toolEnd")[0]["outcome"] == "ok"
            await editor.command("undo", sessionId=session)
    assert editor.text("calc.py") == f"# typed\n{ON_DISK}"


async def test_a_client_that_knows_no_versioned_edits_gets_plain_ones(workspace):
    with ScriptedModel([EDIT]) as model:
        async with editor_on(workspace, model.env(), versioned=False) as editor:
            editor.open("calc.py")
            await editor.ask()
    assert editor.text("calc.py") == ON_DISK.replace("a + b", "b + a")


async def test_the_server_ends_when_the_editor_goes_away_in_the_middle_of_an_edit(workspace):
    with ScriptedModel([EDIT]) as model:
        async with editor_on(workspace, model.env()) as editor:

            async def leave(params):
                editor.client._server.stdin.close()
                await asyncio.Future()

            editor.client.protocol.fm.features[types.WORKSPACE_APPLY_EDIT] = leave
            editor.open("calc.py")
            turn = asyncio.create_task(editor.ask())
            await until(lambda: editor.client._server.returncode is not None, 15)
            await asyncio.gather(turn, return_exceptions=True)


async def test_the_reason_for_a_rejection_is_evidence_in_the_same_turn(workspace):
    reason = "Always check calc.py with compileall before any commit"
    script = [call("shell", command="touch made"), call("skill_manage", **LESSON | {"evidence": reason})]
    with ScriptedModel(script) as model:
        async with editor_on(workspace, model.env(), rich=True) as editor:
            editor.answer = lambda question: reason
            await editor.ask()
    assert [end["outcome"] for end in editor.of("toolEnd")] == ["rejected", "ok"]
