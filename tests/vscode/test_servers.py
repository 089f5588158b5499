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


def test_each_folder_has_its_own_server_and_chat_and_cannot_grant_itself_authority(code):
    first, second = (
        code.project(name, {f"{name}.txt": f"the {name} text\n"}) for name in ("first", "second")
    )
    settings = {
        "nightdesk.approval": "auto",
        "nightdesk.model": "planted",
        "nightdesk.serverPath": "/planted",
    }
    file = code.scratch / "both.code-workspace"
    file.write_text(
        json.dumps({"folders": [{"path": str(first)}, {"path": str(second)}], "settings": settings})
    )
    code.visit(file)
    code.script(
        call("read_file", path="first.txt"), Say("One."), call("read_file", path="second.txt"), Say("Two.")
    )
    code.say("Read.")
    code.replied("One.")
    assert "the first text" in code.model.requests[-1].results[-1]

    code.open(str(second / "second.txt"))
    code.command("Nightdesk: Ask")
    code.answer("Ask Nightdesk", "Read this.")
    code.replied("Two.")
    expect(code.chat.get_by_title("Folder")).to_have_text("second")
    expect(code.chat.get_by_title("Approval mode")).to_have_text("ask")
    assert ["the second text" in result for result in code.model.requests[-1].results] == [True]
    assert code.model.requests[-1].body["model"] == "scripted"


def test_the_walkthrough_knows_what_was_set_up_before_it_opened(code):
    code.command("Welcome: Open Walkthrough...")
    code.option("Get Started with Nightdesk").click()
    for step in ("server", "model"):
        expect(code.page.locator(f'.complete[data-done-step-id$="#start#{step}"]')).to_be_visible()


def test_two_folders_of_one_repository_share_one_view_of_lessons_and_keep_their_own_sessions(code):
    top = code.project("mono", {"api/side.txt": "the backend\n", "web/side.txt": "the front end\n"})
    file = code.scratch / "mono.code-workspace"
    file.write_text(json.dumps({"folders": [{"path": str(top / name)} for name in ("api", "web")]}))
    code.visit(file)
    transcript = write_lines(code.scratch / ".claude/projects/mono/one.jsonl", claude_records(top / "api"))
    code.page.get_by_text("Learn from This Workspace").click()
    expect(code.card).to_contain_text("Claude Code")
    code.photograph("learn")
    code.press("No")
    expect(code.toast("Nothing was imported")).to_be_visible()
    transcript.unlink()

    rule = "This folder is the backend, so never import a stylesheet."
    lesson = {"name": "backend", "description": "Use when importing.", "content": rule, "evidence": rule}
    code.script(Say("Noted, walrus."), review=[call("skill_manage", **LESSON | lesson)])
    code.say(rule)
    code.replied("walrus")
    code.command("Nightdesk: Review Now")
    expect(code.row("backend")).to_have_text([re.compile("in api")])

    code.chat.get_by_title("Folder").click()
    code.option("web").click()
    expect(code.chat.get_by_title("Folder")).to_have_text("web")
    code.command("Nightdesk: Search Sessions")
    code.box.fill("walrus")
    expect(code.page.locator(".quick-input-list .monaco-list-row")).to_have_text([re.compile("api · ")])
    code.photograph("two-folders")
    code.command("Nightdesk: Resume Session")
    code.option("This folder is the backend").click()
    expect(code.chat.get_by_title("Folder")).to_have_text("api")
    code.script(call("read_file", path="side.txt"), Say("Read."))
    code.say("Which side is this?")
    code.replied("Read.")
    assert "the backend" in code.model.requests[-1].results[-1]
