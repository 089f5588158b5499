import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.transcripts import claude_records, write_lines
from tools.scripted.model import Say
from tools.scripted.scripts import LESSON, call

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]


def test_a_crashed_server_restarts_and_the_chat_goes_on_in_its_mode(code):
    code.choose_mode("edits")
    code.script(
        call("shell", command="touch never"), call("write_file", path="after.txt", content=""), Say("Back.")
    )
    code.say("Remember the word marzipan.")
    expect(code.card).to_be_visible()
    (server,) = code.servers()
    server.kill()

    expect(code.card).to_have_count(0)
    code.chat.get_by_role("button", name="Continue").click()
    code.replied("Back.")
    assert b"marzipan" in code.model.requests[-1].raw
    assert (code.root / "after.txt").exists() and not (code.root / "never").exists()


def test_the_walkthrough_knows_what_was_set_up_before_it_opened(code):
    code.command("Welcome: Open Walkthrough...")
    code.option("Get Started with Nightdesk").click()
    for step in ("server", "model"):
        expect(code.page.locator(f'.complete[data-done-step-id$="#start#{step}"]')).to_be_visible()


def test_each_folder_has_its_own_server_and_chat_and_cannot_grant_itself_authority(window):
    first, second = (
        window.project(name, {f"{name}.txt": f"the {name} text\n"}) for name in ("first", "second")
    )
    settings = {
        "nightdesk.approval": "auto",
        "nightdesk.model": "planted",
        "nightdesk.serverPath": "/planted",
    }
    file = window.scratch / "both.code-workspace"
    file.write_text(
        json.dumps({"folders": [{"path": str(first)}, {"path": str(second)}], "settings": settings})
    )
    window.visit(file)
    window.script(
        call("read_file", path="first.txt"), Say("One."), call("read_file", path="second.txt"), Say("Two.")
    )
    window.say("Read.")
    window.replied("One.")
    assert "the first text" in window.model.requests[-1].results[-1]

    window.open(str(second / "second.txt"))
    window.command("Nightdesk: Ask")
    window.answer("Ask Nightdesk", "Read this.")
    window.replied("Two.")
    expect(window.chat.get_by_title("Folder")).to_have_text("second")
    expect(window.chat.get_by_title("Approval mode")).to_have_text("ask")
    assert ["the second text" in result for result in window.model.requests[-1].results] == [True]
    assert window.model.requests[-1].body["model"] == "scripted"


def test_two_folders_of_one_repository_share_one_view_of_lessons_and_keep_their_own_sessions(window):
    top = window.project("mono", {"api/side.txt": "the backend\n", "web/side.txt": "the front end\n"})
    file = window.scratch / "mono.code-workspace"
    file.write_text(json.dumps({"folders": [{"path": str(top / name)} for name in ("api", "web")]}))
    window.visit(file)
    transcript = write_lines(window.scratch / ".claude/projects/mono/one.jsonl", claude_records(top / "api"))
    window.page.get_by_text("Learn from This Workspace").click()
    expect(window.option("web")).to_be_visible()
    window.option("api").click()
    expect(window.card).to_contain_text("Claude Code")
    window.photograph("learn")
    window.press("No")
    expect(window.toast("Nothing was imported").locator(".codicon-info")).to_be_visible()
    window.script()
    window.command("Nightdesk: Learn from This Workspace")
    window.option("api").click()
    window.press("Yes")
    expect(window.toast("Imported 1 session")).to_be_visible()
    transcript.unlink()

    rule = "This folder is the backend, so never import a stylesheet."
    lesson = {"name": "backend", "description": "Use when importing.", "content": rule, "evidence": rule}
    window.script(Say("Noted, walrus."), review=[call("skill_manage", **LESSON | lesson)])
    window.say(rule)
    window.replied("walrus")
    window.command("Nightdesk: Review Now")
    expect(window.row("backend")).to_have_text([re.compile("in api")])

    window.chat.get_by_title("Folder").click()
    window.option("web").click()
    expect(window.chat.get_by_title("Folder")).to_have_text("web")
    window.script(Say("Imported."))
    window.say("When importing a stylesheet here, what about the backend?")
    window.replied("Imported.")
    assert "Skill backend: In `api/`: " in window.model.requests[-1].last_user
    window.command("Nightdesk: Search Sessions")
    window.box.fill("walrus")
    expect(window.page.locator(".quick-input-list .monaco-list-row")).to_have_text([re.compile("api · ")])
    window.photograph("two-folders")
    window.command("Nightdesk: Resume Session")
    window.option("This folder is the backend").click()
    expect(window.chat.get_by_title("Folder")).to_have_text("api")
    window.script(call("read_file", path="side.txt"), Say("Read."))
    window.say("Which side is this?")
    window.replied("Read.")
    assert "the backend" in window.model.requests[-1].results[-1]
