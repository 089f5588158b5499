"""SIGKILL at random moments. Each server checks what the last one left, and is then killed in its turn."""

import asyncio
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import pytest

from tests.drills.checks import assert_databases_are_whole, assert_store_is_whole, contents, processes_with
from tests.drills.scale import SEED, times
from tests.drills.work import KINDS, Work, obey, orders
from tools.drivers.commands import git, nightdesk
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import PROVIDERS, ScriptedModel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Processes are found through /proc.")

KILLS_PER_SESSION = 10
DYING_IN_AN_EDIT = """
import os, sys
from nightdesk.main import main
def die(event, arguments):
    if event == "os.rename" and arguments[1].endswith("calc.py"):
        os.kill(os.getpid(), 9)
sys.addaudithook(die)
main()
"""


@pytest.mark.timeout(times(600, 7200))
async def test_no_kill_loses_or_tears_anything_and_every_session_resumes(workspace, home):
    chance, figures, durations = random.Random(SEED), Counter(), {}
    mark = os.urandom(8).hex()
    with ScriptedModel() as model:
        work = Work(workspace, model)
        repository = users_repository(workspace)

        def server():
            # In `auto` commands are sandboxed; in `edits` they get a yes, and are not.
            settings = {
                "NIGHTDESK_APPROVAL": chance.choice(["auto", "edits"]),
                "NIGHTDESK_REVIEW_INTERVAL": "0",
            }
            env = model.env(chance.choice(PROVIDERS)) | settings | {"DRILL": mark}
            return editor_on(workspace, env, rich=True)

        for number in range(times(5, 200)):
            kind = KINDS[number % len(KINDS)]
            async with server() as editor:
                await recover(work, editor)
                if number and number % KILLS_PER_SESSION == 0:
                    work.session = None
                    await work.say(editor, "A new task.")
                await kill_during(work, kind, editor, chance, durations)
            await no_process_is_left(f"DRILL={mark}")
            assert not work.take_note(editor)
            work.assert_files_are_whole()
            assert users_repository(workspace) == repository
            figures[f"kills in a {kind}"] += 1
            figures["left a commit half applied"] += (work.store / ".git/nightdesk-pending").exists()
            figures["left a temporary file"] += bool(temporary_files(workspace))

        async with server() as editor:
            await recover(work, editor)
            for session in list(work.results):
                work.session = session
                await work.say(editor, "Where were we?")
                await work.assert_steps_are_kept(editor, work.session)
                shown = await editor.command("sessions.show", sessionId=work.session)
                figures["left a call open"] += sum("interrupted" in m["text"] for m in shown["messages"])
            await editor.command("skills.sync")
    assert work.skills <= work.shared_skills() == set(os.listdir(work.store / "skills"))
    assert_databases_are_whole(home)
    steps = sum(map(len, work.results.values()))
    print(f"\n{dict(figures)}\n{len(work.results)} sessions, {steps} steps, {len(work.commits)} commits")


def test_the_temporary_file_of_an_edit_that_was_killed_is_cleared_away(workspace):
    edit = orders(
        ("read_file", {"path": "calc.py"}), ("edit_file", {"path": "calc.py", "old": "+", "new": "-"})
    )
    with ScriptedModel(obey) as model:
        dying = [sys.executable, "-c", DYING_IN_AN_EDIT, "run", "--yes", edit]
        assert (
            subprocess.run(dying, cwd=workspace, env=os.environ | model.env()).returncode == -signal.SIGKILL
        )
        assert temporary_files(workspace)
        nightdesk(workspace, "run", "Something else.", env=model.env())
    assert git(workspace, "status", "--porcelain") == ""


DYING_AT_A_WRITE = """
import os, sys
from nightdesk.main import main
left = int(os.environ["WRITES"])
def die(event, arguments):
    global left
    writes = event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")
    if writes and str(arguments[0]).startswith(os.getcwd()):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(die)
main()
"""


def users_files(root):
    return {
        name: data for name, data in contents(root).items() if not name.startswith((".git/", ".nightdesk/"))
    }


def test_an_undo_or_redo_that_is_killed_can_be_asked_for_again(workspace):
    before = users_files(workspace)
    line = "mkdir -p new/deep; mv calc.py new/deep; mkdir calc.py; echo 1 > calc.py/a; echo 2 > b"
    with ScriptedModel(obey) as model:
        nightdesk(workspace, "run", "--yes", orders(("shell", {"command": line})), env=model.env())
    after = users_files(workspace)
    for writes in random.Random(SEED).sample(range(7), times(2, 7)):
        for verb, expected in (("undo", before), ("redo", after)):
            dying = [sys.executable, "-c", DYING_AT_A_WRITE, verb]
            ended = subprocess.run(dying, cwd=workspace, env=os.environ | {"WRITES": str(writes)})
            assert ended.returncode == -signal.SIGKILL
            nightdesk(workspace, verb)
            assert users_files(workspace) == expected


def test_what_a_command_did_before_a_kill_can_be_undone(workspace):
    before = users_files(workspace)
    line = "rm calc.py; echo x > made; kill -9 $PPID"
    with ScriptedModel(obey) as model:
        dying = [sys.executable, "-c", DYING_IN_AN_EDIT, "run", "--yes", orders(("shell", {"command": line}))]
        assert (
            subprocess.run(dying, cwd=workspace, env=os.environ | model.env()).returncode == -signal.SIGKILL
        )
    assert users_files(workspace) != before
    nightdesk(workspace, "undo")
    assert users_files(workspace) == before


async def recover(work, editor):
    """The session goes on, the store takes a commit, and nothing of the kill shows any more."""
    await work.teach(editor)
    assert not work.take_note(editor)
    await work.assert_steps_are_kept(editor, work.session)
    assert_store_is_whole(work.store)
    assert "edited by hand" not in git(work.store, "log", "--format=%s")
    assert not temporary_files(work.root)


async def kill_during(work, kind, editor, chance, durations):
    """The moment is drawn evenly from the time that such work last took. If it ends first, draw again."""
    while True:
        command = await getattr(work, kind)(editor)
        began, running = time.monotonic(), asyncio.ensure_future(command)
        await asyncio.wait(
            [running], timeout=chance.random() * durations[kind] if kind in durations else None
        )
        if not running.done():
            break
        durations[kind] = time.monotonic() - began
        running.result()
        assert not work.take_note(editor)
    await editor.kill()
    running.cancel()
    with suppress(asyncio.CancelledError, RuntimeError):
        await running


async def no_process_is_left(variable):
    deadline = time.monotonic() + 30
    while left := processes_with(variable):
        assert time.monotonic() < deadline, left
        await asyncio.sleep(0.1)


def users_repository(root):
    return {name: data for name, data in contents(root / ".git").items() if name != "info/exclude"}


def temporary_files(root):
    return [path for path in root.rglob("*.tmp") if ".git" not in path.parts]
