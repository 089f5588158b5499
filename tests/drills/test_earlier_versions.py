"""Whatever an earlier version wrote, as kept in tests/fixtures, opens whole."""

import base64
import json
import os
import shutil
from pathlib import Path

import pytest

from tests.drills.checks import assert_databases_are_whole, assert_store_is_whole, private
from tests.drills.work import lesson, obey, orders
from tests.fixtures import keep
from tests.support.learning import ATTACK, write_skill
from tools.drivers.commands import git
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import ScriptedModel

FIXTURES = Path(keep.__file__).parent
KEPT = sorted({FIXTURES / "0.1.0", *FIXTURES.glob("[0-9]*")})


@pytest.fixture(params=KEPT, ids=lambda folder: folder.name)
def restored(request, workspace, home):
    shutil.copytree(request.param / "home", home)
    for name, store in (("store", workspace / ".nightdesk"), ("user", home / "user")):
        git(workspace, "init", "-q", "-b", "main", store)
        git(store, "fetch", "-q", "--update-head-ok", request.param / f"{name}.bundle", "refs/*:refs/*")
        git(store, "reset", "-q", "--hard")
    record = private(home) / "workspace.json"
    here = {"root": base64.b64encode(os.fsencode(workspace.resolve())).decode()}
    record.write_text(json.dumps(json.loads(record.read_text()) | here))
    (workspace / "calc.py").write_text(keep.EDITED)
    write_skill(workspace / ".claude/skills", "allowed", ATTACK)
    return workspace


async def test_a_store_and_a_home_from_an_earlier_version_open_whole(restored, home):
    with ScriptedModel(obey) as model:
        env = model.env("anthropic") | {"NIGHTDESK_REVIEW_INTERVAL": "0"}
        async with editor_on(restored, env, rich=True) as editor:
            await check_sessions(editor, model, restored)
            await check_store(editor, model, restored)
    assert_store_is_whole(restored / ".nightdesk")
    assert_databases_are_whole(home)


async def check_sessions(editor, model, root):
    latest, learning, imported = [each["sessionId"] for each in await editor.command("sessions.list")]
    for query, session in [("加法", latest), ("rebuild", learning), ("lighthouse", imported)]:
        assert (await editor.command("sessions.search", query=query))[0]["sessionId"] == session
    messages = (await editor.command("sessions.show", sessionId=latest))["messages"]
    assert [message["role"] for message in messages].count("tool") == 6 and messages[0]["images"] == 1
    assert {"agent", "review"} < {row["role"] for row in await editor.command("usage", days=36_500)}

    assert (await editor.command("undo", sessionId=latest))["restored"] == ["calc.py"]
    assert (root / "calc.py").read_text() == keep.CALC
    await editor.ask(orders(("shell", {"command": keep.COMMAND})), sessionId=latest)
    assert "42" in model.requests[-1].results[-1] and not editor.questions
    assert b"The operands were swapped." in model.requests[-1].raw
    for session in (learning, imported):
        assert (await editor.ask("Go on.", sessionId=session))["stop"] == "done"


async def check_store(editor, model, root):
    skills = {skill["name"]: skill for skill in await editor.command("skills.list")}
    owners = {name: skills[name]["owner"] for name in ("tables", "by-hand", "installed")}
    assert owners == {"tables": "agent", "by-hand": "user", "installed": "hub"}
    assert skills["tables"]["pinned"] and "allowed" in skills and not {"archived", "reverted"} & set(skills)
    assert keep.RULE in json.dumps(await editor.command("skills.log", name="tables"))

    await editor.ask(orders(("skill_manage", lesson("reverted")), ("skill_view", {"name": "tables"})))
    refused, viewed = model.requests[-1].results
    assert refused.startswith("Error") and "references/notes.md" in viewed
    assert "on Mondays" in model.requests[-1].system and "short answers" in model.requests[-1].system

    (proposal,) = await editor.command("skills.proposals")
    await editor.command("skills.accept", target=proposal["commit"])
    await editor.command("skills.restore", name="archived")
    assert "tiny" in (root / ".nightdesk/skills/by-hand/SKILL.md").read_text()
    assert "Sweep the yard" in (root / ".nightdesk/skills/archived/SKILL.md").read_text()
    (root / "calc.py").write_text("")
    assert [stale["skill"] for stale in await editor.command("skills.check")] == ["tables"]
