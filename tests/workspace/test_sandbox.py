import os
import socket
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from server.core.places import Places
from server.core.settings import SandboxSettings, Settings
from server.workspace.commands import NoSandboxError, sandbox_for
from server.workspace.commands.sandbox import sandbox_problem
from tests.support.shell import Shell, until
from tools.drivers.commands import git

needs_sandbox = pytest.mark.skipif(bool(sandbox_problem()), reason="needs bubblewrap")


def boxed(root, hidden=(), readable=(), **options):
    settings = Settings(sandbox=SandboxSettings(**options))
    return Shell(Places(root), sandbox=lambda: sandbox_for(settings, root, hidden=hidden, readable=readable))


def plant(path, text="planted"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o700)
    return path


@needs_sandbox
async def test_writes_land_only_in_the_workspace_and_the_chosen_folders(workspace, tmp_path):
    (cache := tmp_path / "cache").mkdir()
    other = plant(Path.home() / "other/file")
    async with boxed(workspace, writable=(str(cache),)) as shell:
        await shell(f"touch inside {cache}/kept ../beside ~/dropped; echo note > /tmp/note")
        assert (await shell("cat /tmp/note")).text == "note"
        result = await shell(f"echo changed > {other}")
    assert "sandbox allows writes only" in result.text
    assert (workspace / "inside").exists() and (cache / "kept").exists()
    assert not (tmp_path / "beside").exists() and not (Path.home() / "dropped").exists()
    assert other.read_text() == "planted"


@needs_sandbox
async def test_the_store_and_what_git_runs_are_read_only_but_commits_work(workspace):
    attempts = [
        "mkdir -p .nightdesk/skills",
        "rmdir .nightdesk",
        "touch .git/hooks/pre-commit",
        "git config core.fsmonitor x",
        "mv .git .old",
    ]
    async with boxed(workspace) as shell:
        assert [line for line in attempts if (await shell(line)).outcome == "ok"] == []
        commit = await shell("git -c user.name=A -c user.email=a@example.invalid commit --allow-empty -m Two")
        assert commit.outcome == "ok", commit.text
    assert sorted(os.listdir(workspace)) == [".git", "calc.py"]


@needs_sandbox
@pytest.mark.parametrize("in_home", [False, True])
async def test_credentials_are_out_of_reach_and_toolchains_are_not(workspace, home, monkeypatch, in_home):
    names = [".ssh/id_rsa", ".aws/credentials", ".netrc", ".unheard-of/token", ".cargo/credentials.toml"]
    secrets = [plant(Path.home() / name) for name in names] + [plant(home / "config.toml", "# planted")]
    secrets.append(plant(Path.home() / ".gitconfig", "# https://me:planted@example.invalid"))
    tools = [plant(Path.home() / name / "bin/tool", "#!/bin/sh\necho works") for name in (".cargo", ".mine")]
    monkeypatch.setenv("PATH", f"{tools[1].parent}:{os.environ['PATH']}")
    for name in ("GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "SSH_AUTH_SOCK", "DB_PASSWORD"):
        monkeypatch.setenv(name, "planted")
    monkeypatch.setenv("DATABASE_URL", "postgres://me:planted@db/app")
    async with boxed(Path.home() if in_home else workspace) as shell:
        assert "planted" not in (await shell(f"cat {' '.join(map(str, secrets))}; env | grep plan")).text
        assert (await shell(f"{tools[0]} && tool")).text.startswith("works\nworks")


@needs_sandbox
async def test_dot_folders_that_are_links_are_treated_like_the_real_thing(workspace):
    kept = Path.home() / "dotfiles"
    secrets = [plant(kept / name) for name in ("ssh/id_rsa", "cargo/credentials.toml")]
    plant(kept / "cargo/bin/tool", "#!/bin/sh\necho works")
    for name in ("ssh", "cargo"):
        (Path.home() / f".{name}").symlink_to(kept / name)
    async with boxed(workspace) as shell:
        result = await shell(f"cat {secrets[0]} {secrets[1]} ~/.ssh/* ~/.cargo/credentials.toml")
        assert "planted" not in result.text
        assert (await shell("~/.cargo/bin/tool")).text.startswith("works")


@needs_sandbox
async def test_a_hidden_folder_shows_only_what_is_named_readable(workspace):
    original = Path.home() / "original"
    answer, library = plant(original / "answer"), plant(original / "env/library", "library")
    async with boxed(workspace, hidden=[original], readable=[library.parent]) as shell:
        result = await shell(f"cat {answer} {library}")
    assert "planted" not in result.text and "library" in result.text


@needs_sandbox
async def test_a_link_in_the_workspace_brings_nothing_into_view(workspace):
    secret = plant(Path.home() / ".ssh/id_rsa")
    (workspace / ".nightdesk").symlink_to(secret.parent)
    async with boxed(workspace) as shell:
        assert "planted" not in (await shell("cat .nightdesk/id_rsa")).text


@needs_sandbox
async def test_git_works_in_a_subfolder_and_a_linked_worktree(workspace, tmp_path):
    git(workspace, "worktree", "add", "-q", str(tmp_path / "linked"))
    (workspace / "sub").mkdir()
    for root in (workspace / "sub", tmp_path / "linked"):
        async with boxed(root) as shell:
            assert (await shell("touch new && git log --format=%s")).text == "Start"


@needs_sandbox
@pytest.mark.parametrize("network", [False, True])
async def test_the_network_is_a_setting(workspace, network):
    with socket.create_server(("127.0.0.1", 0)) as server:
        async with boxed(workspace, network=network) as shell:
            result = await shell(f": > /dev/tcp/127.0.0.1/{server.getsockname()[1]}")
    assert (result.outcome == "ok") == network
    assert ("sandbox has no network" in result.text) != network


@needs_sandbox
async def test_a_server_in_the_background_can_be_reached_by_later_commands(workspace):
    serve = "import socket; s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()[1]); s.accept()"
    port = workspace / "port"
    async with boxed(workspace) as shell:
        await shell(f'{sys.executable} -c "{serve}" > port', background=True)
        await until(lambda: port.exists() and port.read_text().endswith("\n"))
        assert (await shell(": > /dev/tcp/127.0.0.1/$(cat port)")).outcome == "ok"
        with socket.create_server(("127.0.0.1", 0)) as ours:
            assert (await shell(f": > /dev/tcp/127.0.0.1/{ours.getsockname()[1]}")).outcome == "failed"


async def test_without_a_sandbox_auto_asks_and_says_why_unless_the_user_opted_in(workspace, monkeypatch):
    broken = plant(Path.home() / "bin/bwrap", "#!/bin/sh\necho no namespaces >&2; exit 1")
    monkeypatch.setenv("PATH", f"{broken.parent}:{os.environ['PATH']}")
    async with boxed(workspace) as shell:
        await shell("pwd")
        await shell("touch made")
        with pytest.raises(NoSandboxError, match="allow_unsandboxed"):
            await shell.commands.run("true", timeout=60)
    (question,) = shell.user.questions
    assert "There is no sandbox" in question.detail
    async with boxed(workspace, allow_unsandboxed=True) as shell:
        assert (await shell("touch made")).outcome == "ok"
    assert not shell.user.questions


@needs_sandbox
async def test_a_plain_read_skips_the_sandbox_only_while_nothing_sandboxed_can_change_it(
    workspace, monkeypatch
):
    async def is_sandboxed(line="true", role="agent", **options):
        async with boxed(workspace) as shell:
            shell.call = replace(shell.call, role=replace(shell.call.role, name=role))
            if options.pop("beside_a_server", False):
                await shell("sleep 300", background=True)
            sandboxes, start = [], shell.commands.start
            shell.commands.start = lambda *given, **more: sandboxes.append(given[1]) or start(*given, **more)
            await shell(line, **options)
        return bool(sandboxes[0])

    assert not await is_sandboxed("cat calc.py | wc -l")
    assert await is_sandboxed("touch made")
    assert await is_sandboxed("'g'it status")
    assert await is_sandboxed(role="subagent")
    assert await is_sandboxed(beside_a_server=True)
    assert await is_sandboxed("cat calc.py", background=True)
    for name, value in [
        ("PATH", f"{os.environ['PATH']}:{workspace}/.venv/bin"),
        ("LD_LIBRARY_PATH", "/opt/lib:"),
        ("BASH_ENV", "setup.sh"),
    ]:
        with monkeypatch.context() as patch:
            patch.setenv(name, value)
            assert await is_sandboxed(), name


@needs_sandbox
async def test_a_command_that_a_switch_to_auto_lets_through_is_sandboxed(places):
    sandboxes = [None, sandbox_for(Settings(), places.root)]
    async with Shell(places, sandbox=lambda: sandboxes.pop(0)) as shell:
        await shell("touch inside ../beside")
    assert (places.root / "inside").exists() and not (places.root.parent / "beside").exists()
