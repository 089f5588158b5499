import json

import pytest
from playwright.sync_api import expect

from tools.scripted.model import Say
from tools.scripted.scripts import call

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]


def choose_mode(code, description, mode):
    code.chat.get_by_title("Approval mode").click()
    code.option(description).click()
    expect(code.chat.get_by_title("Approval mode")).to_have_text(mode)


def test_a_crashed_server_restarts_and_the_chat_goes_on_in_its_mode(code):
    choose_mode(code, "Edit freely; ask", "edits")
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
    choose_mode(code, "Ask before each", "ask")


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


def test_setting_up_a_model_lets_work_end_drops_the_old_model_and_keeps_the_key_secret(code):
    code.script(Say("Noted."))
    code.say("A session to delete.")
    code.replied("Noted.")
    code.command("Nightdesk: Choose Model")
    code.option("Another Model").click()
    code.answer("Enter", "of-the-old-provider")
    expect(code.chat.get_by_title("Model")).to_have_text("of-the-old-provider")
    code.command("Nightdesk: Delete Session")
    code.option("A session to delete.").click()
    expect(code.card).to_contain_text("for good?")

    def saved():
        return "".join(file.read_text() for file in (code.scratch / "data").rglob("settings.json"))

    code.command("Nightdesk: Set Up Model")
    code.option("OpenAI-compatible").click()
    code.answer("address", f"{code.model.url}/v1")
    code.answer("API key", "typed-in-key")
    code.answer("The model", "")
    code.until(lambda: code.model.url in saved())
    code.page.wait_for_timeout(1500)  # A restart that did not wait would withdraw the question by now.
    code.card.get_by_role("button", name="Yes").click()
    expect(code.chat.locator(".welcome")).to_be_visible()

    expect(code.chat.get_by_title("Model")).to_have_text("scripted")
    code.script(Say("Hello."))
    code.say("Hi.")
    code.replied("Hello.")
    assert code.model.requests[-1].headers["authorization"] == "Bearer typed-in-key"
    assert "typed-in-key" not in saved()
