"""Run by test_disks.py, in a private mount namespace."""

import random
import shutil
import subprocess
from contextlib import contextmanager, suppress

from pygls.exceptions import JsonRpcException

from tests.drills.checks import (
    assert_databases_are_whole,
    assert_is_a_sentence,
    assert_store_is_whole,
    contents,
    refusal,
)
from tests.drills.scale import SEED, times
from tests.drills.work import KINDS, TurnFailedError, Work, lesson, obey, orders
from tools.drivers.commands import git, nightdesk
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import ScriptedModel

PAGE = 4096


def mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)


def small_disk(folder):
    folder.mkdir()
    mount("-t", "tmpfs", "-o", "size=64m", "drill", folder)
    return folder


@contextmanager
def nearly_full(disk, pages):
    filler = disk / "filler"
    with filler.open("wb", buffering=0) as file:
        with suppress(OSError):
            while True:
                file.write(bytes(2**20))
        file.truncate(file.tell() - pages * PAGE)
    yield
    filler.unlink()


async def test_a_disk_that_fills_up_loses_nothing_and_work_goes_on_once_there_is_room(
    workspace, tmp_path, monkeypatch
):
    chance, failed = random.Random(SEED), 0
    disks = [small_disk(tmp_path / name) for name in ("code", "private")]
    root, home = shutil.copytree(workspace, disks[0] / "project"), disks[1] / "home"
    monkeypatch.setenv("NIGHTDESK_HOME", str(home))
    with ScriptedModel() as model:
        work = Work(root, model)
        async with editor_on(root, model.env() | {"NIGHTDESK_REVIEW_INTERVAL": "0"}, rich=True) as editor:
            await work.teach(editor)
            for number in range(rounds := times(10, 100)):
                kind, disk = KINDS[number % len(KINDS)], disks[number % 2]
                command = await getattr(work, kind)(editor)
                assert not work.take_note(editor)
                with nearly_full(disk, pages := chance.randrange(chance.choice([1, 12, 60]))):
                    failures = await failures_of(command) + work.take_note(editor)
                for failure in failures:
                    assert_is_a_sentence(failure)
                failed += bool(failures)
                work.assert_files_are_whole()
                await work.teach(editor)
                assert not work.take_note(editor), (kind, disk.name, pages)
                await work.assert_steps_are_kept(editor, work.session)
                assert_store_is_whole(work.store)
            await editor.command("skills.sync")
    assert failed and work.skills <= work.shared_skills()
    assert "edited by hand" not in git(work.store, "log") and not list(root.rglob("*.tmp"))
    assert_databases_are_whole(home)
    print(f"\n{rounds} pieces of work on a nearly full disk, of which {failed} ran out of room")


async def failures_of(command):
    try:
        await command
    except (TurnFailedError, JsonRpcException) as error:
        return [str(error)]
    return []


async def test_a_read_only_home_is_named_and_what_was_learned_can_still_be_read(workspace, home):
    edit = orders(("write_file", {"path": "new.txt", "content": "New"}))
    with ScriptedModel(obey) as model:
        nightdesk(workspace, "run", "--yes", orders(("skill_manage", lesson("tables"))), env=model.env())
        mount("--bind", "-o", "ro", home, home)
        before = contents(workspace)
        async with editor_on(workspace, model.env()) as editor:
            assert str(home) in await refusal(editor, "ask", prompt=edit)
            assert len(await editor.command("sessions.list")) == 1
            await refusal(editor, "sessions.search", query="tables")
            assert "tables" in [skill["name"] for skill in await editor.command("skills.list")]
            assert len(await editor.command("skills.log")) == 1
            assert await editor.command("skills.check") == []
            assert contents(workspace) == before
            mount("-o", "remount,bind,rw", home)
            assert not await refusal(editor, "ask", prompt=edit)
    assert (workspace / "new.txt").read_text() == "New"


def test_a_read_only_workspace_can_be_asked_about_and_each_write_says_why_it_failed(workspace):
    mount("--bind", "-o", "ro", workspace, workspace)
    calls = [
        ("read_file", {"path": "calc.py"}),
        ("edit_file", {"path": "calc.py", "old": "+", "new": "-"}),
        ("write_file", {"path": "new.txt", "content": "New"}),
        ("skill_manage", lesson("tables")),
    ]
    with ScriptedModel(obey) as model:
        nightdesk(workspace, "run", "--yes", orders(*calls), env=model.env())
    read, *writes = model.requests[1].results
    assert "return a + b" in read and all("read-only" in result.lower() for result in writes)
