import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.drills.checks import assert_databases_are_whole, assert_store_is_whole
from tests.drills.scale import times
from tests.drills.work import RULE, lesson, obey, orders
from tools.drivers.commands import git
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import PROVIDERS, ScriptedModel

ROUNDS, EDITS = times(2, 15), 10


@pytest.mark.timeout(times(300, 3600))
async def test_three_servers_that_start_together_lose_no_edit_lesson_or_message(workspace, home):
    names = [f"{who}{number}x" for who in ("ant", "bee", "cat") for number in range(ROUNDS)]
    lines = [f"{name} {number} to do\n" for name in names for number in range(EDITS)]
    (workspace / "shared.txt").write_text("".join(lines))
    together = asyncio.Barrier(3)

    async def work(editor, mine):
        session = None
        for name in mine:
            read = ("read_file", {"path": "shared.txt"})
            edits = [
                ("edit_file", {"path": "shared.txt", "old": line, "new": line.replace("to do", "done")})
                for line in lines
                if line.startswith(name)
            ]
            fact = {
                "action": "add",
                "target": "workspace",
                "content": name,
                "reason": "Told.",
                "evidence": RULE,
            }
            await together.wait()
            prompt = orders(read, *edits, ("skill_manage", lesson(name)), ("memory", fact))
            session = (await editor.ask(prompt, sessionId=session))["sessionId"]
        assert (
            [event for event in editor.of("toolEnd") if event["outcome"] != "ok"] == editor.of("error") == []
        )
        return session

    with ScriptedModel(obey) as model:
        async with AsyncExitStack() as stack:
            envs = [model.env(provider) | {"NIGHTDESK_APPROVAL": "edits"} for provider in PROVIDERS]
            editors = [await stack.enter_async_context(editor_on(workspace, env, rich=True)) for env in envs]
            shares = [names[start : start + ROUNDS] for start in range(0, len(names), ROUNDS)]
            sessions = await asyncio.gather(*map(work, editors, shares))
            for editor in editors:
                assert set(names) <= {skill["name"] for skill in await editor.command("skills.list")}
                for session, share in zip(sessions, shares, strict=True):
                    assert (await editor.command("sessions.search", query=share[-1]))[0][
                        "sessionId"
                    ] == session

    store = workspace / ".nightdesk"
    assert [line for line in (workspace / "shared.txt").read_text().splitlines() if "done" not in line] == []
    assert all(name in (store / "MEMORY.md").read_text() for name in names)
    assert git(store, "log", "--format=%an").split() == ["agent"] * 2 * len(names)
    assert_store_is_whole(store)
    assert_databases_are_whole(home)
    print(f"\n{len(lines)} edits of one file, {2 * len(names)} commits")
