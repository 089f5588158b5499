import sys
import threading

import pytest
from playwright.sync_api import expect

from tools.scripted.model import Say
from tools.scripted.scripts import call

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]


def edit(path, old, new):
    return call("edit_file", path=path, old=old, new=new)


def accept(code):
    code.card.get_by_role("button", name="Accept").click()


def test_reject_one_edit_accept_another_and_undo_it_in_the_editor(code):
    file = code.root / "greet.txt"
    file.write_bytes(b"hello \r\nworld")
    edits = [edit("greet.txt", "world", word) for word in ("mars", "moon")]
    code.script(call("read_file", path="greet.txt"), *edits, Say("Changed."))
    code.say("Greet another place.")

    proposed = code.page.locator(".monaco-diff-editor .modified .view-lines").first
    expect(proposed).to_contain_text("mars")
    code.card.get_by_label("Reason for rejecting").fill("Too far away")
    code.keys.press("Enter")
    expect(proposed).to_contain_text("moon")
    assert "Too far away" in code.model.requests[-1].results[-1]
    assert file.read_bytes() == b"hello \r\nworld"

    code.editor_action("Accept").click()
    code.replied("Changed.")
    assert file.read_bytes() == b"hello \r\nmoon"
    expect(code.tab("(proposed)")).to_have_count(0)
    expect(code.chat.locator(".verdict:not(:empty)")).to_have_text(["rejected"])

    code.editor.click()
    code.keys.press("Control+z")
    code.keys.press("Control+s")  # The user's own save does trim the space.
    code.until(lambda: file.read_bytes() == b"hello\r\nworld")


def test_an_edit_keeps_unsaved_work_and_leaves_it_unsaved(code):
    code.open("draft.txt", "one\n\ntwo\n")
    code.keys.type("typed ")
    code.script(call("read_file", path="draft.txt"), edit("draft.txt", "two", "three"), Say("Changed."))
    code.say("Count on.")
    accept(code)
    code.replied("Changed.")

    assert "typed one" in code.model.requests[-1].results[0]
    assert (code.root / "draft.txt").read_text() == "one\n\ntwo\n"
    code.editor.click()
    code.keys.press("Control+s")
    code.until(lambda: (code.root / "draft.txt").read_text() == "typed one\n\nthree\n")

    code.keys.press("Control+Home")
    code.keys.type("more ")
    code.command("Nightdesk: Undo Last Turn")
    code.until(lambda: "three" not in (code.root / "draft.txt").read_text())
    expect(code.editor).to_contain_text("two")
    code.editor.click()
    code.keys.press("Control+s")
    code.until(lambda: (code.root / "draft.txt").read_text() == "more typed one\n\ntwo\n")


def test_an_undo_does_not_hide_what_another_program_wrote_under_unsaved_work(code):
    file, text = code.root / "shared.txt", "one\n\ntwo\n\nthree\n"
    code.choose_mode("edits")
    code.open(file.name, text)
    code.script(call("read_file", path=file.name), edit(file.name, "two", "2"), Say("Changed."))
    code.say("Use a digit.")
    code.replied("Changed.")
    code.editor.click()
    code.keys.press("Control+Home")
    code.keys.type("typed ")
    code.command("Nightdesk: Show Last Turn's Changes")
    expect(code.page.locator(".monaco-diff-editor .modified")).to_contain_text(["typed"])
    file.write_text(file.read_text() + "theirs\n")

    code.press("Undo")
    expect(code.chat.locator(".note")).to_contain_text("Restored shared.txt.")
    code.command("File: Save All Files")
    expect(code.toast("The content of the file is newer")).to_be_visible()
    assert file.read_text() == text + "theirs\n"
    code.open(file.name)
    code.command("File: Revert File")


def test_typing_goes_on_while_edits_are_proposed_and_after_a_key_accepts_one(code):
    names = [f"other{number}.txt" for number in range(3)]
    for name in names:
        (code.root / name).write_text("old\n")
    first, *others = [("edit_file", {"path": name, "old": "old", "new": "new"}) for name in names]
    reads = [("read_file", {"path": name}) for name in names]
    code.script(Say(calls=reads), Say(calls=[first]), Say(calls=others), Say("Changed."))
    script, typing = code.model.script, threading.Event()
    code.model.script = lambda seen: typing.wait(60) and script(seen)
    code.say("Change the others.")
    code.open("mine.txt", "")
    typing.set()
    typed = []

    def type_until(locator):
        def has_come():
            there = locator.count()
            typed.append(f"w{len(typed)};")
            code.keys.type(typed[-1])
            return there

        code.until(has_come)

    type_until(code.page.locator(".monaco-diff-editor .line-insert"))
    code.photograph("typing")
    for key in ("Control+k", "y"):
        code.keys.press(key)
    type_until(code.tab("Proposed edits"))
    for key in ("Control+k", "y"):
        code.keys.press(key)
    type_until(code.chat.get_by_text("Changed."))
    code.keys.press("Control+s")
    code.until(lambda: (code.root / "mine.txt").read_text() == "".join(typed))
    assert [(code.root / name).read_text() for name in names] == ["new\n"] * 3


def test_the_edits_of_a_reply_are_one_question_and_are_accepted_by_file(code):
    writes = [
        ("write_file", {"path": f"{name}.txt", "content": f"{name} text\n"}) for name in ("ash", "elm", "oak")
    ]
    code.script(Say(calls=writes), Say("Made."))
    code.say("Plant three trees.")
    expect(code.editor).to_contain_text("+elm text")
    expect(code.message).to_be_focused()
    code.card.get_by_label("elm.txt").uncheck()
    code.photograph("batch")
    code.press("Show Diff")
    expect(code.page.locator(".multiDiffEditor")).to_contain_text("oak text")
    code.photograph("batch-diff")
    code.editor_action("Accept").click()
    code.replied("Made.")
    assert [(code.root / f"{name}.txt").exists() for name in ("ash", "elm", "oak")] == [True, False, True]
    expect(code.tab("Proposed edits")).to_have_count(0)


def test_stopping_withdraws_the_question_and_its_diff(code):
    code.script(call("write_file", path="new.txt", content="text\n"))
    code.say("Make a file.")
    expect(code.tab("new.txt (proposed)")).to_be_visible()
    expect(code.status).to_contain_text("needs your answer")
    code.message.press("Escape")
    expect(code.card).to_have_count(0)
    expect(code.tab("(proposed)")).to_have_count(0)
    assert not (code.root / "new.txt").exists()


def test_fix_this_problem_and_the_new_error_goes_back_to_the_agent(code):
    code.open("data.json", '{"a": 1 "b": 2}\n')
    expect(code.page.locator(".squiggly-error").first).to_be_attached()
    code.script(
        call("read_file", path="data.json"), edit("data.json", '1 "b": 2', '1, "b": 2,'), Say("Tried.")
    )
    code.quick_fix("Fix with Nightdesk")
    accept(code)
    code.replied("Tried.")
    assert "Expected comma" in code.model.requests[-1].last_user
    assert "Trailing comma" in code.model.requests[-1].results[-1]


def test_edit_selection_sends_the_selected_lines(code):
    code.open("list.txt", "alpha\nbeta\ngamma\n")
    for key in ("ArrowDown", "Shift+ArrowDown", "Control+k", "i"):
        code.keys.press(key)
    code.script(Say("Seen."))
    code.answer("Edit Selection", "shout")
    code.replied("Seen.")
    expect(code.chat.locator(".user .chip")).to_have_text("list.txt:2")
    assert "(lines 2-2):\n<selection>\nbeta\n" in code.model.requests[-1].last_user


def test_a_key_answers_the_diff_on_screen_and_a_double_click_answers_nothing_more(code):
    code.script(Say("Noted."), call("write_file", path="newer.txt", content="text\n"), Say("Made."))
    code.say("A session to keep.")
    code.replied("Noted.")
    code.command("Nightdesk: Delete Session")
    code.option("A session to keep.").click()
    expect(code.card).to_contain_text("for good?")
    code.say("Make a file.")
    expect(code.tab("newer.txt (proposed)")).to_be_visible()
    code.status.focus()
    code.keys.press("Control+k")
    code.keys.press("y")
    code.replied("Made.")
    assert (code.root / "newer.txt").exists()

    code.card.get_by_role("button", name="Yes").dispatch_event("click", {"detail": 2})
    code.command("Nightdesk: Reject")
    code.answer("Why not?", "I need it", after_looking_away=True)
    expect(code.toast("Nothing was deleted. I need it")).to_be_visible()


def test_a_selection_in_an_untitled_text_goes_with_the_question(code):
    code.command("File: New Untitled Text File")
    code.editor.click()
    code.keys.insert_text("a pasted traceback")
    code.keys.press("Control+a")
    code.script(Say("Seen."))
    code.keys.press("Control+k")
    code.keys.press("a")
    code.answer("Untitled-1:1", "Why?", after_looking_away=True)
    code.replied("Seen.")
    assert "<selection>\na pasted traceback" in code.model.requests[-1].last_user
    code.command("View: Revert and Close Editor")


@pytest.mark.skipif(sys.platform == "win32", reason="a name cannot hold a colon")
def test_a_files_name_is_no_link_to_a_command(code):
    code.open("[open](command:nightdesk.showLog).txt", "text\n")
    code.command("Nightdesk: Ask")
    expect(code.page.locator(".quick-input-message")).to_contain_text("(command:nightdesk.showLog)")
    code.box.press("Escape")
