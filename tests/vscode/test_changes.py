import pytest
from playwright.sync_api import expect

from tools.scripted.model import Say
from tools.scripted.scripts import call

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]

POEM = "".join(f"verse {number}\n" for number in range(1, 101))


def test_a_turn_is_summed_up_and_shown_and_a_hunk_and_a_file_are_reverted(code):
    poem, made = code.root / "poem.txt", code.root / "made.txt"
    poem.write_text(POEM)
    code.choose_mode("edits")
    code.script(
        call("read_file", path="poem.txt"),
        call("edit_file", path="poem.txt", old="verse 90\n", new="late line\n"),
        call("edit_file", path="poem.txt", old="verse 2\n", new="early line\n"),
        call("write_file", path="made.txt", content="one\ntwo\n"),
        Say("Changed."),
    )
    code.say("Rework the poem.")
    code.replied("Changed.")
    summary = code.chat.locator(".changes")
    expect(summary.locator("> .row").first).to_contain_text("2 files changed+4 −2")

    code.press("View")
    for text in ("late line", "two"):
        expect(code.page.locator(".multiDiffEditor")).to_contain_text(text)
    code.photograph("turn")
    code.page.locator(".multiDiffEditor").get_by_text("early line").click()
    code.editor_action("Revert This Hunk").click()
    code.until(lambda: poem.read_text() == POEM.replace("verse 90", "late line"))
    expect(summary.locator("> .row").first).to_contain_text("2 files changed+3 −1")
    expect(code.page.locator(".multiDiffEditor")).to_contain_text("late line")
    expect(code.page.locator(".multiDiffEditor")).not_to_contain_text("early line")

    code.press("Revert made.txt")
    expect(summary).to_contain_text("1 file changed")
    assert not made.exists()

    code.chat.get_by_title("Show this edit").first.click()
    expect(code.page.locator(".statusbar")).to_contain_text("Ln 90, Col 1")
    expect(code.tab("poem.txt (turn)")).to_be_visible()
    expect(code.page.get_by_text("late line")).to_be_in_viewport()
    code.photograph("edit-row")


def test_undo_redo_and_a_rewind_that_puts_the_message_back_into_the_box(code):
    first, second = code.root / "first.txt", code.root / "second.txt"
    code.choose_mode("edits")
    for file in (first, second):
        code.script(call("write_file", path=file.name, content="text\n"), Say(f"Wrote {file.name}."))
        code.say(f"Write {file.name}.")
        code.replied(file.name)
    code.press("Undo")
    expect(code.chat.locator(".note")).to_have_text("Deleted second.txt. Redo")
    expect(code.chat.locator(".changes:visible")).to_have_count(1)
    assert first.exists() and not second.exists()
    code.press("Redo")
    code.until(second.exists)
    expect(code.chat.locator(".changes:visible")).to_have_count(2)

    code.command("Nightdesk: Show Session's Changes")
    for file in (first, second):
        expect(code.page.locator(".multiDiffEditor")).to_contain_text(file.name)

    code.chat.locator(".user").last.hover()
    code.press("Rewind to Here")
    expect(code.option("Files and Conversation")).to_be_visible()
    code.photograph("rewind")
    code.option("Files and Conversation").click()
    expect(code.message).to_have_value("Write second.txt.")
    expect(code.chat.locator(".user")).to_have_text(["Write first.txt."])
    assert first.exists() and not second.exists()
    code.script(Say("Another way."))
    code.say("Do something else.")
    code.replied("Another way.")
    assert b"Wrote second.txt" not in code.model.requests[-1].raw


def test_a_diff_stays_with_its_turn_and_a_conflict_is_passed_by_a_button(code):
    file = code.root / "tally.txt"
    file.write_text("0\n")
    code.choose_mode("edits")

    def count(number):
        write = call("write_file", path=file.name, content=f"{number}\n")
        code.script(call("read_file", path=file.name), write, Say(f"Counted {number}."))
        code.say("Count on.")
        code.replied(f"Counted {number}.")

    count(1)
    count(2)
    code.command("Nightdesk: Show Last Turn's Changes")
    code.editor_action("Revert This File").click()
    expect(code.chat.locator(".changes:visible")).to_have_count(1)
    assert file.read_text() == "1\n"

    count(3)
    expect(code.tab("turn")).to_have_count(0)  # It did not go on to show the turn before.
    file.write_text("mine\n")
    code.press("Undo")
    note = code.chat.locator(".note").last
    expect(note).to_contain_text("changed again since")
    expect(note).not_to_contain_text("--skip")
    code.photograph("conflict")
    code.press("Keep the Later Change")
    expect(code.chat.locator(".changes:visible")).to_have_count(1)
    assert file.read_text() == "mine\n"
