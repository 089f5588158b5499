import asyncio
import re
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.core.errors import NightdeskError, RejectedError
from server.core.programs import find_program
from server.core.settings import Settings
from server.guard.secrets.masker import Masker
from server.workspace.commands import runner, sandbox_for
from server.workspace.commands.output import Output
from server.workspace.commands.sandbox import sandbox_problem
from tests.support.shell import Shell, sleepers, until
from tests.support.web import serving

needs_sandbox = pytest.mark.skipif(bool(sandbox_problem()), reason="needs bubblewrap")
both_ways = pytest.mark.parametrize("sandboxed", [False, pytest.param(True, marks=needs_sandbox)])
TREE = "(setsid sleep 300 &); setsid env -i sleep 300 & (env -i sleep 300 &); trap '' TERM; sleep 300"


@pytest.fixture
def sandboxed():
    return False


@pytest.fixture
async def shell(places, sandboxed):
    async with Shell(
        places, sandbox=lambda: sandbox_for(Settings(), places.root) if sandboxed else None
    ) as it:
        yield it


@both_ways
async def test_output_and_status_reach_the_model(shell, workspace):
    result = await shell("pwd; echo 坏 >&2; read line || test -t 1 || exit 3")
    assert (result.text, result.outcome) == (f"{workspace}\n坏\n[Exit status 3.]", "failed")


async def test_escapes_progress_bars_and_binary_become_plain_text(shell):
    result = await shell(r"printf '\033[31mred\033[0m\033]0;title\a\r\n1%%\r99%%\n\377\0'")
    assert result.text == "red\n99%\n\ufffd"


async def test_long_output_keeps_head_and_tail_in_bounded_memory(shell):
    tracemalloc.start()
    result = await shell("echo first; yes | head -c 50000000; echo last")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.text.startswith("first\n") and result.text.endswith("\nlast")
    assert len(result.text) <= shell.call.output_limit
    assert peak < 5_000_000


@given(st.lists(st.text("ab\n", max_size=60)), st.integers(2, 30))
def test_head_and_tail_do_not_depend_on_how_output_arrives(pieces, half):
    output, whole = Output(2 * half), "".join(pieces)
    for piece in pieces:
        output.add(piece.encode())
    assert output.text().startswith(whole[:half]) and output.text().endswith(whole[-half:])
    assert output.since(0, half) == whole[-half:].encode()


async def test_endless_output_is_streamed_sparingly_until_the_timeout(shell):
    result = await shell("yes", timeout=0.5)
    assert "Timed out after 0.5 s" in result.text
    assert shell.user.events and all(len(event.text) < 4_100 for event in shell.user.events)


@both_ways
async def test_cancel_ends_the_whole_tree_and_nothing_else(shell, workspace):
    await shell("sleep 300", background=True)
    running = asyncio.create_task(shell(TREE))
    await until(lambda: len(sleepers(workspace)) == 5)
    running.cancel()
    await asyncio.wait([running])
    await until(lambda: len(sleepers(workspace)) == 1)


@both_ways
async def test_nothing_is_left_after_the_server_is_killed(workspace, sandboxed, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(temporary := tmp_path / "temporary"))
    temporary.mkdir()
    code = f"""
import asyncio, pathlib
from server.workspace.commands import Commands, sandbox_for
from server.core.places import Places
from server.core.settings import Settings
async def main():
    root = pathlib.Path({str(workspace)!r})
    sandbox = sandbox_for(Settings(), root) if {sandboxed} else None
    commands = Commands(Places(root), None, sandbox=lambda: sandbox)
    await commands.start_in_background("sleep 300", sandbox, {{}})
    await commands.run({TREE!r}, timeout=300)
asyncio.run(main())
"""
    server = await asyncio.create_subprocess_exec(sys.executable, "-c", code, cwd=Path(__file__).parents[2])
    try:
        await until(lambda: len(sleepers(workspace)) == 5)
    finally:
        server.kill()
        await server.wait()
    await until(lambda: not sleepers(workspace) and not any(temporary.iterdir()))


async def test_a_daemon_that_keeps_the_pipe_does_not_hold_up_the_step_and_ends_with_us(shell, workspace):
    assert (await shell("setsid sleep 300 & echo started")).text == "started"
    await until(lambda: sleepers(workspace))
    await shell.commands.close()
    await until(lambda: not sleepers(workspace))


@both_ways
async def test_a_background_command_can_be_read_and_stopped_as_the_model_is_told(shell, workspace):
    result = await shell("yes | head -c 3000000; echo ready; sleep 300", background=True)
    log, stop = re.search(r"read_file (\S+) and stop it with `(.*)`", result.text).groups()
    await until(lambda: Path(log).read_text().endswith("ready\n"))
    assert Path(log).stat().st_size < 300_000
    await until(lambda: sleepers(workspace))
    assert (await shell(f"tail -1 {log}")).text == "ready"
    await shell(stop.replace("kill", "kill -0"))
    assert sleepers(workspace)
    await shell(stop)
    await until(lambda: not sleepers(workspace) and "Ended with status 137" in Path(log).read_text())
    assert result.evidence == ()


async def test_our_keys_do_not_reach_commands_but_the_users_variables_do(shell, monkeypatch):
    for name in (
        "ANTHROPIC_API_KEY",
        "OPENAI_API_KEY",
        "NIGHTDESK_API_KEY",
        "HONCHO_API_KEY",
        "GROQ_API_KEY",
    ):
        monkeypatch.setenv(name, "made-up-key-value")
    monkeypatch.setenv("NIGHTDESK_USER_PYTHONPATH", "/mine")
    monkeypatch.setenv("DEPLOY_TOKEN", "theirs")
    result = await shell("env | grep -e made-up -e NIGHTDESK_; echo $PYTHONPATH $DEPLOY_TOKEN")
    assert result.text == "/mine theirs"


async def test_unsaved_files_are_offered_for_saving_and_a_no_is_passed_on(shell, workspace):
    shell.user.dirty, shell.user.decision = [workspace / "calc.py"], "reject"
    assert re.fullmatch(r"def add.*unsaved changes in: calc.py.*", (await shell("cat calc.py")).text, re.S)
    shell.user.decision = "once"
    assert (await shell("cat calc.py")).text == "saved"


async def test_a_rejected_command_does_not_run_and_was_shown_whole(places, workspace):
    line = f"echo {'a' * 300}\ntouch made"
    async with Shell(places, "ask") as shell:
        shell.user.decision = "reject"
        with pytest.raises(RejectedError, match="did not run"):
            await shell(line)
    assert shell.user.questions[0].detail == line
    assert not (workspace / "made").exists()


@pytest.mark.parametrize("line", [" ", "a\0b", "a" * 200_000], ids=["empty", "nul", "huge"])
async def test_a_line_that_cannot_run_is_refused(shell, line):
    with pytest.raises(NightdeskError, match="The command is"):
        await shell(line)


@both_ways
async def test_run_takes_input_folder_variables_and_a_memory_limit(shell, workspace):
    (workspace / "sub").mkdir()
    run = shell.commands.run
    finished = await run(
        "wc -c; pwd; echo $A", timeout=60, stdin=b"x" * 10**6, cwd=workspace / "sub", env={"A": "1"}
    )
    assert finished == (0, f"1000000\n{workspace}/sub\n1\n", False)
    assert (await run("true", timeout=60, stdin=b"x" * 10**6)).status == 0
    assert (await run("sleep 300", timeout=0.05)).timed_out
    if sys.platform == "linux":
        greedy = await run(f"{sys.executable} -c 'bytearray(10**9)'", timeout=60, memory_limit=10**8)
        assert "MemoryError" in greedy.output


@pytest.mark.parametrize("filler", [3_000, 100_000])
async def test_no_part_of_a_key_survives_the_cut(shell, workspace, filler):
    key, half = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hL5xR7", (shell.call.output_limit - 600) // 2
    margin = "." * (half - 20)
    (workspace / "log").write_text(f"{margin} {key} {'.' * filler} {key} {margin}")
    text = (await shell("cat log")).text
    assert "left out" in text and key[:12] not in text and key[-12:] not in text


def test_output_that_is_mostly_keys_shows_no_half_of_one(places):
    output = Output(200_000, Masker(places.home / "mask.key").mask)
    output.add(f"sk-ant-api03-{'aB3dE5gH7' * 30}\n".encode() * 5_000)
    assert "masked" in output.text() and "B3dE" not in output.text()


async def test_a_command_can_reach_bash_through_a_file(shell, monkeypatch, tmp_path):
    monkeypatch.setattr(runner, "_THROUGH_A_FILE", True)
    text = "a\\\\b é" * 3_000
    script, said = (await shell(f"echo $0; printf %s '{text}' | wc -c")).text.split()
    assert int(said) == len(text.encode())
    await until(lambda: not Path(script).exists())
    assert script.endswith(".sh")


def test_a_script_in_the_folder_is_not_taken_for_git_on_windows(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in ("git.js", "git.exe", "bin/git.js", "bin/git.exe"):
        (tmp_path / name).touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f".:{tmp_path / 'bin'}")
    assert find_program("git", windows=True) == str(tmp_path / "bin/git.exe")


@needs_sandbox
@pytest.mark.parametrize("sandboxed", [True])
async def test_a_command_asks_once_for_the_network_or_to_leave_the_sandbox(shell, tmp_path):
    with serving(lambda request: (200, {}, b"reached")) as url:
        line = f"exec 3<>/dev/tcp/127.0.0.1/{url.rpartition(':')[2]} && echo connected"
        assert 'access "network"' in (await shell(line)).text
        assert (await shell(line, access="network")).text == "connected"
        assert (await shell(line)).outcome == "failed"
    await shell(f"touch {tmp_path}/outside", access="network")
    assert not (tmp_path / "outside").exists()
    await shell(f"touch {tmp_path}/outside", access="unsandboxed")
    assert (tmp_path / "outside").exists()
    assert [q.always.partition(",")[0] for q in shell.user.questions] == [
        *["with the network"] * 2,
        "outside the sandbox",
    ]


@needs_sandbox
@pytest.mark.parametrize("sandboxed", [True])
async def test_an_install_takes_one_question_and_gets_only_its_own_settings(
    shell, workspace, tmp_path, monkeypatch
):
    user = tmp_path / "user"
    (user / ".pip").mkdir(parents=True)
    (user / ".npmrc").symlink_to(tmp_path / "dotfile")
    (user / ".npmrc").write_text("registry=ours\n")
    (user / ".pip/pip.conf").write_text("index-url=theirs\n")
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("NPM_TOKEN", "sesame")
    (workspace / "npm").write_text("#!/bin/sh\ncat ~/.npmrc ~/.pip/pip.conf 2>/dev/null; echo $NPM_TOKEN\n")
    (workspace / "npm").chmod(0o755)
    assert (await shell("./npm install")).text == "registry=ours\nsesame"
    (question,) = shell.user.questions
    assert "~/.npmrc" in question.detail and "do not apply: ~/.pip/pip.conf" in question.detail
    assert (await shell("./npm test")).text == "(no output)"
    shell.user.decision = "unanswered"
    assert (await shell("./npm install")).text == "(no output)"
    shell.user.decision = "reject"
    with pytest.raises(RejectedError):
        await shell("./npm install")


def test_the_last_words_outlive_a_long_progress_bar():
    output = Output(2_000)
    output.add(
        b"first\n" * 9 + b"".join(b"\r%d of many" % step for step in range(50_000)) + b"\nIt failed.\n"
    )
    assert output.text().startswith("first") and output.text().endswith("It failed.\n")


@needs_sandbox
@pytest.mark.parametrize("sandboxed", [True])
async def test_a_sandboxed_command_commits_but_cannot_destroy_the_repository(shell, workspace):
    commit = "git -c user.name=A -c user.email=a@example.invalid commit --allow-empty -qm Kept"
    assert (await shell(commit)).outcome == "ok"
    assert "itself runs git" in (await shell("rm -rf .git")).text
    assert "put back" in (await shell("git add -A; rm -rf .git")).text
    assert (await shell("git log -1 --format=%s")).text == "Kept"
