import asyncio
import os
import shutil

import pytest

from server.core.errors import NightdeskError
from server.core.places import Places
from server.core.ports import Buffer
from server.workspace.files import restoring
from server.workspace.files.documents import PlannedEdit
from server.workspace.files.undo_report import UndoChoice
from server.workspace.snapshots import upkeep
from server.workspace.snapshots.entries import MAX_FILE_BYTES
from tests.support.files import Desk
from tools.drivers.commands import git


async def test_turns_are_undone_one_by_one_after_a_restart(desk, file, workspace):
    original = file.read_text()
    await desk.edit(file, "one", "ONE")
    desk.turn = 2
    await desk.edit(file, "two", "TWO")
    await desk.edit(file, "TWO", "2")
    await desk.write("新 a/b/-n\new.py", "x\n")
    await desk.edit("新 a/b/-n\new.py", "x", "y")
    await desk.restart()
    assert not await desk.files.has_changed("other") and await desk.files.has_changed("session")
    undone = await desk.undo()
    assert undone.restored == ["f.py", "新 a/b/-n\new.py"]
    assert undone.message.startswith("Restored f.py. Deleted 新 a/b/")
    assert file.read_text() == original.replace("one", "ONE") and not (workspace / "新 a").exists()
    assert (await desk.undo()).message == "Restored f.py."
    assert file.read_text() == original
    assert (await desk.undo()).message == "There is nothing to undo."


async def test_later_edits_commits_and_the_index_are_left_alone(desk, file, workspace):
    await desk.edit(file, "two", "TWO")
    file.write_bytes(b"zero = 0\r\none = 1\r\nTWO = 2\r\nthree = 33\r\n")
    git(workspace, "add", ".")
    git(workspace, "commit", "-qm", "Later")
    await desk.command("true")
    state = git(workspace, "log"), (workspace / ".git/index").read_bytes()
    await desk.undo()
    assert file.read_bytes() == b"zero = 0\r\none = 1\r\ntwo = 2\r\nthree = 33\r\n"
    assert (git(workspace, "log"), (workspace / ".git/index").read_bytes()) == state


async def test_lines_that_the_user_changed_again_are_a_conflict(desk, file, workspace):
    await desk.edit(file, "two", "TWO")
    await desk.edit("calc.py", "add", "plus")
    await desk.write("new.py", "x\n")
    file.write_text(mine := file.read_text().replace("TWO", "mine"))
    (workspace / "new.py").write_text("x\nmine\n")
    (workspace / "calc.py").unlink()
    assert (await desk.undo()).conflicts == ["calc.py", "f.py", "new.py"]
    assert (file.read_text(), (workspace / "new.py").read_text()) == (mine, "x\nmine\n")


async def test_an_open_file_is_undone_in_its_buffer(desk, file):
    desk.user.types(file, "typed\nline\n")
    assert "not on disk" in (await desk.edit(file, "line", "LINE")).text
    await desk.undo()
    assert desk.user.buffers[file] == ("typed\nline\n", True) and "typed" not in file.read_text()


async def test_typing_stays_while_the_edit_leaves_both_buffer_and_disk(desk, file):
    original = file.read_text()
    desk.user.buffers[file] = Buffer(original, unsaved=False)
    await desk.edit(file, "two", "TWO")
    desk.user.types(file, "typed\n" + file.read_text())
    await desk.undo()
    assert (file.read_text(), desk.user.buffers[file]) == (original, ("typed\n" + original, True))
    await desk.redo()
    assert "TWO" in file.read_text() and desk.user.buffers[file].text == "typed\n" + file.read_text()


async def test_an_undo_that_fails_halfway_changes_nothing(desk, file, workspace, monkeypatch):
    await desk.command("echo x >> f.py; echo x > new")
    restore, left = restoring.restore, file.read_text()

    def fail_once(plan, objects):
        monkeypatch.undo()
        del plan.steps["new"]
        restore(plan, objects)
        raise OSError("disk full")

    monkeypatch.setattr(restoring, "restore", fail_once)
    with pytest.raises(NightdeskError, match="disk full"):
        await desk.undo()
    assert file.read_text() == left
    assert (await desk.undo()).restored == ["f.py", "new"]


async def test_a_conflict_stops_all_of_it_and_keeps_the_record(desk, file, workspace):
    await desk.write("first", "x\n")
    desk.turn = 2
    await desk.command("sed -i s/two/TWO/ f.py; echo > made")
    file.write_text((left := file.read_text()).replace("TWO", "mine"))
    refused = await desk.undo()
    assert (refused.done, refused.conflicts, refused.restorable) == (False, ["f.py"], ["made"])
    assert (await desk.undo(partial=True)).restored == ["made"]
    assert not (await desk.undo(partial=True)).done
    file.write_text(left)
    assert (await desk.undo()).restored == ["f.py"]
    await desk.redo()
    file.write_text("mine\n")
    assert (await desk.undo(skip=True)).done and file.read_text() == "mine\n"
    assert (await desk.undo()).restored == ["first"]


async def test_wiped_work_comes_back_exactly_without_the_repository(desk, workspace):
    files = {
        ".gitattributes": b"* text eol=lf\n",
        ".gitignore": b".env\n",
        ".env": b"A=1\r\n",
        "calc.py": b"\xe9\r\n",
    }
    for name, data in files.items():
        (workspace / name).write_bytes(data)
    await desk.command("git checkout -q -- . && git clean -qfdx -e .nightdesk")
    shutil.rmtree(workspace / ".git")
    assert (await desk.undo()).done
    assert {name: (workspace / name).read_bytes() for name in files} == files


async def test_what_has_no_copy_is_named_first_and_never_deleted(desk, file, workspace):
    await desk.command("echo 'build/' > .gitignore; mkdir build; echo 1 > build/out; echo 1 > build/other")
    desk.turn = 2
    await desk.command("echo 2 > build/out; echo >> f.py; mkdir __pycache__")
    refused = await desk.undo()
    assert (refused.done, refused.not_restorable) == (False, ["build/out"])
    assert (await desk.undo(partial=True)).restored == ["f.py"]
    desk.turn = 3
    await desk.command("rm .gitignore")
    assert (await desk.undo()).restored == [".gitignore"]
    assert (await desk.undo()).left_in_place == ["build"] and (workspace / "build/other").exists()


async def test_huge_files_and_repositories_that_were_moved_are_moved_back(desk, workspace):
    with (workspace / "huge").open("wb") as huge:
        huge.truncate(MAX_FILE_BYTES + 1)
    git(workspace, "init", "-q", "nested")
    (workspace / "nested/a").write_text("a")
    await desk.command("mv huge moved; mv nested other")
    assert (await desk.undo()).done
    assert (workspace / "huge").exists() and (workspace / "nested/.git/HEAD").exists()
    assert not (workspace / "other").exists() and not (workspace / "moved").exists()


async def test_a_tracked_file_in_an_ignored_folder_is_kept(desk, workspace):
    (workspace / "dist").mkdir()
    (workspace / "dist/keep").write_text("1")
    git(workspace, "add", "dist")
    (workspace / ".gitignore").write_text("dist\n")
    await desk.command("echo 2 > dist/keep")
    assert (await desk.undo()).restored == ["dist/keep"]


async def test_what_others_do_during_a_command_is_not_the_commands(desk, file, workspace):
    async with desk.files.watching_command(desk.call()):
        (workspace / "made").write_text("x")
        (workspace / "saved").write_text("mine")
        await desk.files.saved_by_user(workspace / "saved")
        desk.session = "other"
        await desk.edit(file, "one", "ONE")
    desk.session = "session"
    assert (await desk.undo()).restored == ["made"]


async def test_undo_acts_where_the_turn_ran(workspace):
    for name in ("web", "api"):
        (workspace / name).mkdir()
    (workspace / "api/.nvmrc").write_text("22\n")
    web, api = Desk(Places(workspace / "web")), Desk(Places(workspace / "api"))
    await web.write(".nvmrc", "22\n")
    await api.undo()
    assert (workspace / "api/.nvmrc").exists() and not (workspace / "web/.nvmrc").exists()
    await asyncio.gather(web.files.close(), api.files.close())


async def test_changes_leave_out_the_users_and_a_reverted_hunk(desk, file, workspace):
    file.write_text(original := "".join(f"line {n}\n" for n in range(1, 10)))
    await desk.command("sed -i 's/line 2/two/; s/line 8/eight/' f.py; mv calc.py moved.py")
    summary = await desk.files.end_turn("session", 1)
    assert [(c.path, c.status, c.added, c.removed) for c in summary] == [
        ("f.py", "modified", 2, 2),
        ("moved.py", "renamed", 0, 0),
    ]
    file.write_text("mine\n" + file.read_text())
    change, _ = await desk.changes()
    assert change.before == "mine\n" + original and [hunk.start_line for hunk in change.hunks] == [3, 9]
    await desk.revert("f.py", change.hunks[0].id)
    await desk.revert("moved.py")
    assert [c.hunks for c in await desk.changes()] == [change.hunks[1:]] and (workspace / "calc.py").exists()
    assert {note.kind for note in await desk.feedback.take("session")} == {"rejected"}
    with pytest.raises(NightdeskError, match="has changed since"):
        await desk.revert("f.py", change.hunks[0].id)
    await desk.undo()
    assert file.read_text() == "mine\n" + original


async def test_a_move_with_edits_is_written_whole_or_not_at_all(desk, file, workspace):
    load, original = desk.files.documents.load, file.read_text()
    source, target, calc = [await load(workspace / name) for name in ("f.py", "lib/g.py", "calc.py")]
    plans = [PlannedEdit(target._replace(text=original), "g\n", ""), PlannedEdit(calc, "calc\n", "")]
    desk.user.buffers[calc.path] = Buffer(calc.text, unsaved=False)
    desk.user.edit = lambda *_, save: asyncio.sleep(0, False)
    with pytest.raises(NightdeskError, match="did not take"):
        await desk.files.write_together(plans, desk.call(), (source, target))
    assert file.read_text() == original and not target.path.exists()
    desk.user.buffers.clear()
    await desk.files.write_together(plans, desk.call(), (source, target))
    assert target.path.read_text() == "g\n" and not file.exists()
    await desk.undo()
    assert file.read_text() == original and not (workspace / "lib").exists()


async def test_the_oldest_turns_give_way_to_new_ones(desk, file, monkeypatch):
    monkeypatch.setattr(upkeep, "KEPT_BYTES", 400_000)
    file.write_text(os.urandom(50_000).hex() + "\n<0>\n")
    for desk.turn in range(12):
        await desk.edit(file, f"<{desk.turn}>", f"<{desk.turn + 1}>")
        await desk.files.end_turn("session", desk.turn)
    assert desk.files.checkpoints.storage.objects.disk_usage() <= 500_000
    await desk.undo()
    assert file.read_text().endswith("<11>\n")


async def test_a_forgotten_session_leaves_only_what_others_hold(desk, file, workspace, places):
    await desk.command("echo confidential > secret-name")
    (workspace / "secret-name").unlink()
    desk.session = "other"
    await desk.edit(file, "one", "ONE")
    await desk.files.forget("session")
    assert b"confidential" not in b"".join(
        (objects := desk.files.checkpoints.storage.objects).read(objects.sizes()).values()
    )
    assert not any(b"secret-name" in path.read_bytes() for path in places.private.glob("*.db*"))
    assert (await desk.undo()).restored == ["f.py"]


async def test_a_damaged_copy_is_reported_and_never_restored(desk, file):
    await desk.edit(file, "one", "ONE")
    assert "1 turn are whole" in await desk.files.check_checkpoints()
    for path in desk.files.checkpoints.storage.objects.folder.glob("objects/??/*"):
        path.write_bytes(b"")
    with pytest.raises(NightdeskError, match="2 of the 2 copies"):
        await desk.files.check_checkpoints()
    assert (await desk.undo()).not_restorable == ["f.py"] and "ONE" in file.read_text()


async def test_a_file_that_was_deleted_and_written_again_is_not_removed(desk, file):
    await desk.edit(file, "one", "ONE")
    file.unlink()
    await desk.write(file, "again\n")
    assert (await desk.undo()).conflicts == ["f.py"]
    assert file.read_text() == "again\n"


async def test_the_only_copy_of_what_left_an_ignored_folder_is_not_deleted(desk, workspace):
    (workspace / ".gitignore").write_text("build/\n")
    (workspace / "build/data").mkdir(parents=True)
    (workspace / "build/data/only").write_text("mine")
    os.utime(workspace / "build/data/only", (1, 1))
    await desk.command("mv build/data kept && touch kept/new")
    undone = await desk.files.checkpoints.undo("session", UndoChoice(partial=True))
    assert (undone.restored, undone.left_in_place) == (["kept/new"], ["kept/only"])
    assert (workspace / "kept/only").read_text() == "mine"


async def test_undo_says_when_it_deletes_what_a_command_moved_in(desk, workspace, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "notes"
    outside.write_text("mine")
    os.utime(outside, (1, 1))
    await desk.write(workspace / "written", "the agent's")
    os.utime(workspace / "written", (1, 1))
    await desk.command(f"mv {outside} notes && echo new > made")
    assert (await desk.undo()).message == (
        "Deleted made, notes, written. "
        "If a command moved notes here, that was the only copy: `nightdesk redo` brings it back."
    )
    await desk.files.checkpoints.redo("session", UndoChoice())
    assert (workspace / "notes").read_text() == "mine"
