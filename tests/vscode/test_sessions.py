import re
import threading

import pytest
from playwright.sync_api import expect

from tools.scripted.model import Say
from tools.scripted.scripts import call

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]


def test_plan_mode_outlasts_a_reload_and_one_button_starts_the_work(code):
    write = call("write_file", path="planned.txt", content="text\n")
    code.choose_mode("plan")
    code.reload()
    expect(code.mode).to_have_text("plan")
    code.script(write, Say("First, write planned.txt."), write, Say("Written."))
    code.say("Plan a file.")
    code.replied("First, write")
    assert not (code.root / "planned.txt").exists()

    code.photograph("plan")
    code.press("Accept Plan and Start")
    expect(code.mode).to_have_text("ask")
    code.press("Accept")
    code.replied("Written.")
    assert (code.root / "planned.txt").exists()
    expect(code.chat.get_by_role("button", name="Accept Plan")).to_have_count(0)


def test_a_reload_in_mid_turn_shows_what_happened_and_offers_to_continue(code):
    code.choose_mode("edits")
    code.script(
        call("write_file", path="undone.txt", content="text\n"),
        Say("Written."),
        Say("Now I will", [("shell", {"command": "touch pending"})]),
        Say("Half a rep", stall=300),
        Say("Going on."),
    )
    code.say("Write a file.")
    code.replied("Written.")
    code.command("Nightdesk: Undo Last Turn")
    expect(code.chat.locator(".note")).to_contain_text(["undone.txt"])
    code.say("Run something.")
    expect(code.card).to_be_visible()
    (server,) = code.servers()

    code.reload()
    expect(code.mode).to_have_text("edits")
    code.until(lambda: server not in code.servers())
    expect(code.chat.locator(".verdict").last).to_have_text("never ran")
    expect(code.chat.locator(".note")).to_contain_text(["undone.txt", "Continue"])
    code.photograph("reloaded")
    code.press("Continue")
    expect(code.chat.locator(".reply").last).to_have_text("Half a rep")

    code.reload()
    expect(code.chat.locator(".items > *").last).to_have_text(re.compile("(Stopped|interrupted). Continue"))
    code.press("Continue")
    code.replied("Going on.")


def test_a_background_session_names_itself_when_it_asks_and_keeps_its_own_draft(code):
    code.script(call("shell", command="touch fed"), Say("Fed."))
    script, left = code.model.script, threading.Event()
    code.model.script = lambda seen: left.wait(60) and script(seen)
    asked = len(code.model.requests)
    code.say("Feed the axolotl.")
    code.until(lambda: code.model.requests[asked:])
    code.message.fill("and the newt")
    code.new_session()
    expect(code.message).to_have_value("")

    left.set()
    expect(code.card).to_contain_text("From another session: Feed the axolotl.")
    code.photograph("background")
    code.press("Go There")
    expect(code.message).to_have_value("and the newt")
    expect(code.card.locator(".asker")).to_be_hidden()
    code.press("Allow")
    code.replied("Fed.")


def test_a_search_shows_shell_text_whole_and_finds_its_line_in_a_transcript_that_has_grown(code):
    def find(word):
        code.command("Nightdesk: Search Sessions")
        code.box.fill(word)
        return code.option(word)

    code.script(Say("The okapi is in $(pwd)."), Say("The narwhal is here.\n\n" + "Filler.\n\n" * 80))
    code.say("Where is it?")
    code.replied("okapi")
    expect(find("okapi")).to_contain_text("$(pwd)")
    code.photograph("search")
    code.option("okapi").click()
    expect(code.editor).to_contain_text("okapi")

    code.say("And the other?")
    code.replied("narwhal")
    find("narwhal").click()
    (transcript,) = [file for file in code.scratch.glob("home/**/*.md") if "okapi" in file.read_text()]
    code.until(lambda: "narwhal" in transcript.read_text())
    line = transcript.read_text().split("\n").index("The narwhal is here.") + 1
    expect(code.page.locator(".statusbar")).to_contain_text(f"Ln {line}, Col 1")


def test_an_always_rule_is_listed_and_removed(code):
    touch = call("shell", command="touch ruled")
    code.script(touch, touch, Say("Twice."), touch)
    code.say("Touch it.")
    code.card.get_by_role("button", name="Always allow").click()
    code.replied("Twice.")
    code.command("Nightdesk: Remove an Always-Allow Rule")
    code.option("touch ruled").click()
    expect(code.toast("ask again")).to_be_visible()
    code.say("Once more.")
    code.press("Reject")
    code.replied("Done.")
