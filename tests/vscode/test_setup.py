import json
import re
import socket
import sys

import pytest
from playwright.sync_api import expect

from server import VERSION
from tools.scripted.model import Say
from tools.scripted.scripts import LESSON, call

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]


@pytest.fixture
def saved(code):
    """Reads the settings that the test saved. Afterwards the environment's model is in force again."""
    file = code.scratch / "data/Machine/settings.json"
    yield lambda: file.read_text() if file.exists() else ""
    before = code.servers()
    file.write_text("{}")
    code.until(lambda: code.servers() not in ([], before))
    expect(code.status).to_contain_text("idle")


def test_set_up_checks_the_address_lets_work_end_drops_the_old_model_and_keeps_the_key_secret(code, saved):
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

    code.command("Nightdesk: Set Up Model")
    code.option("OpenAI-compatible").click()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        wrong = f"127.0.0.1:{deaf.getsockname()[1]}"
        code.answer("address", f"http://{wrong}")
        code.answer("API key", "")
        expect(code.page.locator(".quick-input-message")).to_contain_text(wrong)
    code.photograph("wrong-address")
    assert wrong not in saved()
    code.answer("address", f"{code.model.url}/v1")
    code.answer("API key", "typed-in-key")
    code.option("scripted").click()
    code.until(lambda: code.model.url in saved())
    expect(code.status).to_have_attribute("aria-label", re.compile("new settings apply once"))
    before = code.servers()
    code.press("Yes")
    expect(code.chat.locator(".welcome")).to_be_visible()
    code.until(lambda: code.servers() not in ([], before))

    expect(code.chat.get_by_title("Model")).to_have_text("scripted")
    code.script(Say("Hello."))
    code.say("Hi.")
    code.replied("Hello.")
    assert code.model.requests[-1].headers["authorization"] == "Bearer typed-in-key"
    assert "typed-in-key" not in saved()


def test_a_failure_names_no_variable_and_offers_set_up_and_retry(code):
    code.script(Say("Incorrect API key.", status=401), Say("Hello."))
    code.say("Hi.")
    note = code.chat.locator(".note.error")
    expect(note.get_by_role("button")).to_have_text(["Set Up Model", "Retry"])
    expect(note).not_to_contain_text("NIGHTDESK_")
    code.photograph("failure")
    code.press("Retry")
    code.replied("Hello.")
    expect(note.get_by_role("button")).to_have_text(["Set Up Model"])


def test_set_up_offers_vs_codes_model_first_and_it_serves_the_agent_and_the_reviewer(code, saved):
    code.command("Nightdesk: Set Up Model")
    offers = code.page.locator(".quick-input-list .monaco-list-row")
    expect(offers).to_contain_text(["Lent Model", "Ollama, on this machine", "Anthropic"])
    code.photograph("set-up")
    code.option("Lent Model").click()
    expect(code.chat.get_by_title("Model")).to_have_text("scripted/lent")
    assert json.loads(saved()) == {"nightdesk.model": "editor:scripted/lent"}

    rule = "Always greet in Welsh."
    lesson = {"name": "greeting", "description": "Use when greeting.", "content": rule, "evidence": rule}
    reads = Say("Looking.", [("read_file", {"path": "calc.py"}), ("search", {"pattern": "add"})])
    code.script(
        Say("Quota used up.", status=429),
        reads,
        Say("Croeso."),
        Say("Half a rep", stall=60),
        review=[call("skill_manage", **LESSON | lesson)],
    )
    asked = len(code.model.requests)
    code.say(rule)
    expect(code.chat.locator(".note.error")).to_contain_text("cannot be used. Quota used up.")
    code.press("Retry")
    code.replied("Croeso.")
    assert "return a + b" in code.model.requests[-1].results[0]
    code.command("Nightdesk: Review Now")
    expect(code.chat.locator(".lesson")).to_contain_text("greeting")
    expect(code.status).to_contain_text("idle")

    code.say("Go on.")
    expect(code.chat.locator(".reply").last).to_have_text("Half a rep")
    code.message.press("Escape")
    expect(code.chat.locator(".note").last).to_contain_text("Stopped.")
    assert {seen.body["model"] for seen in code.model.requests[asked:]} == {"lent"}


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for uv is a shell script")
def test_a_cancelled_install_leaves_the_installed_server_alone_and_a_finished_one_replaces_it(code):
    storage = code.scratch / "data/User/globalStorage/nightdesk.nightdesk"
    installed = storage / f"server-{VERSION}/bin/nightdesk"
    installed.parent.mkdir(parents=True)
    installed.write_text("the working server")
    uv = code.scratch / "bin/uv"
    uv.parent.mkdir()
    uv.write_text('#!/bin/sh\nif [ "$1" = venv ]; then mkdir "$4"; else exec sleep 300; fi\n')
    uv.chmod(0o755)

    code.command("Nightdesk: Install Server")
    code.until(lambda: len([*storage.iterdir()]) == 2)
    code.toast("Installing").get_by_role("button", name="Cancel").click()
    code.until(lambda: len([*storage.iterdir()]) == 1)
    assert installed.read_text() == "the working server"

    uv.write_text('#!/bin/sh\nif [ "$1" = venv ]; then mkdir "$4"; fi\n')
    code.command("Nightdesk: Install Server")
    expect(code.toast("server is installed")).to_be_visible()
    suffix = (storage / f"server-{VERSION}.txt").read_text()
    assert [path.name for path in storage.iterdir() if path.is_dir()] == [f"server-{VERSION}{suffix}"]
