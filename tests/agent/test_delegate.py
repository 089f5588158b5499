import asyncio

from tools.drivers.lsp_client import editor_on, until
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.scripts import call


async def test_a_subagents_edit_is_asked_for_and_belongs_to_the_parents_undo(workspace):
    before = (workspace / "calc.py").read_text()
    script = [
        call("delegate_task", tasks=[{"description": "Rename it."}]),
        call("read_file", path="calc.py"),
        call("edit_file", path="calc.py", old="add", new="plus"),
    ]
    with ScriptedModel(script) as model:
        async with editor_on(workspace, model.env()) as editor:
            session = (await editor.ask())["sessionId"]
            assert len(editor.questions) == 1
            assert "plus" in (workspace / "calc.py").read_text()
            await editor.command("undo", sessionId=session)
    assert (workspace / "calc.py").read_text() == before


async def test_a_cancel_reaches_running_subagents_and_starts_no_queued_one(workspace):
    tasks = [{"description": f"Part {number}."} for number in range(5)]
    with ScriptedModel([call("delegate_task", tasks=tasks), *[Say("Hm", stall=60)] * 3]) as model:
        async with editor_on(workspace, model.env()) as editor:
            turn = asyncio.create_task(editor.ask())
            await until(lambda: len(model.requests) == 4)
            await editor.command("cancel")
            await until(lambda: all(seen.abandoned for seen in model.requests[1:4]))
            assert (await editor.ask(sessionId=(await turn)["sessionId"]))["stop"] == "done"
    assert len(model.requests) == 5
