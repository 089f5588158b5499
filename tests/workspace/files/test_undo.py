import asyncio
import os

import pytest

from server.core.errors import NightdeskError
from server.workspace.files import undo
from tools.drivers.commands import git


async def command(desk, line):
    await asyncio.sleep(0.02)  # File times are only as fine as the kernel's tick.
    async with desk.files.watching_command(desk.call()):
        await (await asyncio.create_subprocess_shell(line, cwd=desk.places.root)).wait()
    await asyncio.sleep(0.02)


async def test_turns_are_undone_one_by_one_after_a_restart(desk, file, workspace):
    original = file.read_text()
    await desk.edit(file, "one", "ONE")
    desk.turn = 2
    await desk.edit(file, "two", "TWO")
    await desk.edit(file, "TWO", "2")
    await desk.write("新 a/b/-n\new.py", "x\n")
    await desk.edit("新 a/b/-n\new.py", "x", "y")
    await desk.restart()
    assert (await desk.files.undo("other")).restored == []
    assert (await desk.files.undo("session")).restored == ["f.py", "新 a/b/-n\new.py"]
    assert file.read_text() == original.replace("one", "ONE") and not (workspace / "新 a").exists()
    assert (await desk.files.undo("session")).message == "Restored f.py."
    assert file.read_text() == original
    assert (await desk.files.undo("session")).message == "There is nothing to undo."


async def test_later_edits_commits_and_the_index_are_left_alone(desk, file, workspace):
    await desk.edit(file, "two", "TWO")
    file.write_bytes(b"zero = 0\r\none = 1\r\nTWO = 2\r\nthree = 33\r\n")
    git(workspace, "add", ".")
    git(workspace, "commit", "-qm", "Later")
    await command(desk, "true")
    state = git(workspace, "log"), (workspace / ".git/index").read_bytes()
    await desk.files.undo("session")
    assert file.read_bytes() == b"zero = 0\r\none = 1\r\ntwo = 2\r\nthree = 33\r\n"
    assert (git(workspace, "log"), (workspace / ".git/index").read_bytes()) == state


async def test_lines_that_the_user_changed_again_are_a_conflict(desk, file, workspace):
    await desk.edit(file, "two", "TWO")
    await desk.edit("calc.py", "add", "plus")
    await desk.write("new.py", "x\n")
    file.write_text(mine := file.read_text().replace("TWO", "mine"))
    (workspace / "new.py").write_text("x\nmine\n")
    (workspace / "calc.py").unlink()
    assert (await desk.files.undo("session")).conflicts == ["calc.py", "f.py", "new.py"]
    assert (file.read_text(), (workspace / "new.py").read_text()) == (mine, "x\nmine\n")


async def test_an_open_file_is_undone_in_its_buffer(desk, file):
    desk.user.types(file, "typed\nline\n")
    assert "not on disk" in (await desk.edit(file, "line", "LINE")).text
    await desk.files.undo("session")
    assert desk.user.buffers[file] == ("typed\nline\n", True) and "typed" not in file.read_text()


async def test_an_undo_that_cannot_write_can_be_tried_again(desk, file):
    await desk.edit(file, "two", "TWO")
    file.chmod(0o444)
    with pytest.raises(NightdeskError, match="read-only"):
        await desk.files.undo("session")
    file.chmod(0o644)
    assert (await desk.files.undo("session")).restored == ["f.py"]


async def test_files_that_commands_changed_are_named(desk, file, workspace):
    for name in ("untracked", "moved", "users"):
        (workspace / name).write_text("x")
    await desk.edit(file, "one", "ONE")
    await command(desk, "rm calc.py untracked; mv moved there; echo > made")
    await desk.edit(file, "two", "TWO")
    (workspace / "users").write_text("y")
    undone = await desk.files.undo("session")
    assert undone.restored == ["f.py"]
    assert undone.not_restorable == ["calc.py", "made", "moved", "there", "untracked"]


async def test_a_turn_of_commands_counts_only_if_they_changed_files(desk, file):
    await desk.edit(file, "one", "ONE")
    desk.turn = 2
    await command(desk, "echo > made")
    desk.turn = 3
    await command(desk, "cat made")
    assert (await desk.files.undo("session")).message == "Cannot restore what commands changed in made."
    assert (await desk.files.undo("session")).restored == ["f.py"]


async def test_the_oldest_turns_give_way_to_new_ones(desk, file, places, monkeypatch):
    monkeypatch.setattr(undo, "KEPT_BYTES", 600_000)
    file.write_text(os.urandom(50_000).hex() + "\n<0>\n")
    for desk.turn in range(30):
        await desk.edit(file, f"<{desk.turn}>", f"<{desk.turn + 1}>")
    await desk.restart()
    assert (places.private / "edits.db").stat().st_size < 1_000_000
    await desk.files.undo("session")
    assert file.read_text().endswith("<29>\n")


async def test_a_forgotten_session_leaves_no_text(desk, file, places):
    await desk.edit(file, "one", "confidential")
    await desk.files.forget("session")
    await desk.files.close()
    assert not any(b"confidential" in path.read_bytes() for path in places.private.glob("edits.db*"))


async def test_an_edit_in_the_same_instant_as_a_command_is_not_the_commands(desk, file):
    async with desk.files.watching_command(desk.call()):
        await desk.edit(file, "one", "ONE")
    assert (await desk.files.undo("session")).message == "Restored f.py."


async def test_a_file_that_was_deleted_and_written_again_is_not_removed(desk, file):
    await desk.edit(file, "one", "ONE")
    file.unlink()
    await desk.write(file, "again\n")
    assert (await desk.files.undo("session")).conflicts == ["f.py"]
    assert file.read_text() == "again\n"
