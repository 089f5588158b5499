"""What the user made of an edit is learned from, even if its session never goes on."""

import asyncio

import pytest

from tools.drivers.lsp_client import editor_on, until
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.scripts import by_role, call, reviews

EDIT = [call("edit_file", path="calc.py", old="a + b", new="sum([a, b])"), Say("Changed.")]
THEIRS = "return operator.add(a, b)"
LESSON = call(
    "memory", action="add", target="workspace", content="Use operator.", reason="Rewritten.", evidence=THEIRS
)


async def rewritten_session(editor, workspace):
    session = (await editor.ask())["sessionId"]
    (workspace / "calc.py").write_text(f"def add(a, b):\n    {THEIRS}\n")
    return session


async def test_a_rewrite_is_heard_and_learned_from_in_a_new_session(workspace):
    with ScriptedModel(by_role(EDIT, [LESSON])) as model:
        async with editor_on(workspace, model.env()) as editor:
            await rewritten_session(editor, workspace)
            second = (await editor.ask("Something else."))["sessionId"]
            assert THEIRS in model.requests[2].last_user
            assert (await editor.event("skillCommitted"))["sessionId"] == second
    assert "Use operator." in (workspace / ".nightdesk/MEMORY.md").read_text()


async def test_an_undo_is_heard_in_a_new_session_after_a_restart(workspace):
    with ScriptedModel(by_role(EDIT)) as model:
        async with editor_on(workspace, model.env()) as editor:
            await editor.command("undo", sessionId=(await editor.ask())["sessionId"])
        async with editor_on(workspace, model.env()) as editor:
            await editor.ask("Something else.")
            assert "another session" in model.requests[2].last_user
            assert "undid your edits of calc.py" in model.requests[2].last_user
            await until(lambda: reviews(model))


@pytest.mark.parametrize("ending", [Say("Half", stall=600), Say(status=401)], ids=["cancelled", "failed"])
async def test_the_lesson_outlasts_a_session_that_heard_it_and_was_given_up(workspace, ending):
    with ScriptedModel(by_role([*EDIT, ending], [LESSON])) as model:
        async with editor_on(workspace, model.env()) as editor:
            await rewritten_session(editor, workspace)
            turn = asyncio.create_task(editor.ask("Something else."))
            await until(lambda: len(model.requests) == 3)
            await editor.command("cancel") if ending.stall else await turn
            await editor.ask("A third thing.")
            assert (await editor.event("skillCommitted"))["sessionId"] == (await turn)["sessionId"]
