import shutil

import pytest

from server.agent.approval import Approvals
from server.agent.tool import Role
from server.core.errors import RejectedError
from server.core.places import Places
from server.core.ports import Decision, Frontend
from tests.support.files import Desk
from tools.drivers.commands import git


@pytest.fixture(autouse=True)
async def edited(desk, file, workspace):
    git(workspace, "add", ".")
    git(workspace, "commit", "-qm", "Add f")
    await desk.edit(file, "two = 2", "two = print(a, b)")
    desk.turn = 2


def retype(file, old, new):
    file.write_text(file.read_text().replace(old, new))


async def heard(desk, session="session"):
    return [(note.kind, note.path, note.turn, note.quote) for note in await desk.feedback.take(session)]


async def test_a_rewrite_is_heard_once_after_a_restart(desk, file):
    await desk.restart()
    retype(file, "print(a, b)\nthree", "log(a)\nTHREE")
    (note,) = await desk.feedback.take("session")
    assert (note.kind, note.turn, note.quote) == ("rewritten", 1, "two = log(a)")
    assert note.text.endswith("@@ line 2\n-two = print(a, b)\n+two = log(a)")
    retype(file, "log", "logger.info")
    assert await heard(desk) == []


async def test_the_first_other_session_hears_a_rewrite_and_its_own_still_does(desk, file):
    retype(file, "print", "log")
    note = ("rewritten", "f.py", 1, "two = log(a, b)")
    turns = ("second", "second", "third", "session", "session")
    assert [await heard(desk, session) for session in turns] == [[note], [], [], [note], []]


async def test_a_rewrite_in_an_unsaved_buffer_is_heard(desk, file):
    desk.user.types(file, file.read_text().replace("print", "log"))
    assert await heard(desk) == [("rewritten", "f.py", 1, "two = log(a, b)")]


async def test_a_rewrite_outlasts_later_edits_commands_and_commits(desk, file, workspace):
    git(workspace, "switch", "-qc", "topic")
    retype(file, "print", "log")
    git(workspace, "commit", "-qam", "Mine")
    async with desk.files.watching_command(desk.call()):
        retype(file, "one", "first")
    await desk.edit(file, "four", "FOUR")
    assert await heard(desk) == [("rewritten", "f.py", 1, "two = log(a, b)")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(a, b)", "(\n    a,\n    b,\n)"),
        ("\n", "  \r\n"),
        ("three = 3", "three = 30\nmore = 1"),
        ("one = 1\n", ""),
        ("two = print(a, b)\nthree = 3\nfour = 4\n", "three = 3\nfour = 4\ntwo = print(a, b)\n"),
    ],
)
async def test_formatting_moving_and_other_typing_are_not_feedback(desk, file, old, new):
    retype(file, old, new)
    assert await heard(desk) == []


async def test_the_agents_lines_are_followed_through_a_formatter(desk, file):
    retype(file, "(a, b)", "(\n    a,\n    b,\n)")
    await heard(desk)
    retype(file, "print", "log")
    assert await heard(desk) == [("rewritten", "f.py", 1, "two = log(")]


async def test_commands_and_other_sessions_are_not_the_user(desk, file):
    await desk.edit(file, "four", "FOUR")
    async with desk.files.watching_command(desk.call()):
        retype(file, "print", "generated")
    desk.session = "another"
    await desk.edit(file, "FOUR", "vier")
    assert await heard(desk) == []


@pytest.mark.parametrize("steps", ["stash -q", "switch -qc topic; commit -qam Work; switch -q main"])
async def test_a_branch_switch_is_not_feedback(desk, file, workspace, steps):
    for step in steps.split(";"):
        git(workspace, *step.split())
    assert "print" not in file.read_text()
    assert await heard(desk) == []


@pytest.mark.parametrize(
    "steps",
    [
        "add f.py; reset -q",
        "stash -q; stash pop -q",
        "switch -qc topic; commit -qm X --allow-empty; switch -q main",
    ],
)
async def test_a_rewrite_is_heard_after_git_has_left_the_file_alone(desk, file, workspace, steps):
    for step in steps.split(";"):
        git(workspace, *step.split())
    retype(file, "print", "log")
    assert await heard(desk) == [("rewritten", "f.py", 1, "two = log(a, b)")]


async def test_typing_on_a_branch_that_lacks_the_agents_lines_is_not_feedback(desk, file, workspace):
    for step in ("switch -qc topic", "commit -qam Work", "switch -q main"):
        git(workspace, *step.split())
    retype(file, "two = 2", "two = 22")
    assert await heard(desk) == []


async def test_an_undo_is_heard_as_one(desk):
    await desk.undo()
    assert await heard(desk) == [("undone", "f.py", 1, "")]


@pytest.mark.parametrize("reason", ["use tabs", ""])
async def test_a_rejection_is_kept_with_its_reason(desk, file, reason):
    desk.user.verdict = Decision(decision="reject", reason=reason)
    with pytest.raises(RejectedError):
        await desk.edit(file, "one", "ONE")
    assert await heard(desk) == [("rejected", "f.py", 2, reason)]


@pytest.mark.parametrize("mode", ["plan", "ask"])
async def test_a_no_from_the_mode_or_from_nobody_is_not_feedback(desk, file, places, mode):
    desk.role = Role("main", desk.role.model, {}, Approvals(places, Frontend(), print, lambda _: mode), 1)
    with pytest.raises(RejectedError):
        await desk.edit(file, "one", "ONE")
    assert await heard(desk) == []


async def test_secrets_files_give_no_feedback(desk, workspace):
    await desk.write(".env", "KEY=\n")
    (workspace / ".env").write_text("KEY=hunter2\n")
    assert await heard(desk) == []
    (workspace / ".env").write_text("KEY=\n")
    assert (await desk.undo()).restored == [".env"]
    assert await heard(desk) == []


async def test_feedback_can_be_switched_off(places, file):
    desk = Desk(places, feedback=False)
    await desk.edit(file, "one", "ONE")
    await desk.undo()
    assert await heard(desk) == []
    await desk.files.close()


async def test_a_large_undo_does_not_crowd_out_the_users_words(desk, file):
    retype(file, "print", "log")
    for n in range(14):
        await desk.write(f"{n}.py", "x\n")
    await desk.undo()
    notes = await heard(desk)
    assert len(notes) == 12 and ("rewritten", "f.py", 1, "two = log(a, b)") in notes


async def test_an_edit_in_another_worktree_is_no_rewrite(desk, workspace, tmp_path):
    git(workspace, "worktree", "add", "-q", str(tmp_path / "linked"))
    there = Desk(Places(tmp_path / "linked"))
    await there.edit("calc.py", "add", "plus")
    await there.files.close()
    assert await desk.feedback.take("session") == []


async def test_a_new_checkout_at_the_same_path_is_no_rewrite(desk, workspace):
    original = (workspace / "calc.py").read_text()
    await desk.edit("calc.py", "add", "plus")
    shutil.rmtree(workspace / ".git")
    (workspace / "calc.py").write_text(original)
    git(workspace, "init", "-q")
    assert await desk.feedback.take("session") == []


async def test_typing_that_was_discarded_is_no_rewrite(desk, file):
    await desk.edit(file, "two", "TWO")
    desk.user.types(file, file.read_text().replace("TWO", "mine"))
    await desk.command("true")
    desk.user.buffers.clear()
    assert await desk.feedback.take("session") == []
    desk.user.types(file, file.read_text())
    await desk.edit(file, "one", "ONE")
    desk.user.buffers.clear()
    assert await desk.feedback.take("session") == []


async def test_an_undo_that_was_redone_is_no_feedback(desk, file):
    await desk.edit(file, "two", "TWO")
    await desk.undo()
    await desk.redo()
    assert await desk.feedback.take("session") == []
