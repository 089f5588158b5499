import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from server import operations
from tools.drivers.commands import NIGHTDESK, git, nightdesk
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.scripts import call


def test_the_demo_learns_a_skill_and_uses_it_even_beside_modules_with_our_names(tmp_path, home):
    for name in ("server.py", "json.py"):
        (tmp_path / name).write_text("raise SystemExit('imported from the folder')\n")
    done = nightdesk(tmp_path, "demo", env={"TMPDIR": str(tmp_path)})
    (project,) = tmp_path.glob("nightdesk-demo-*/project")
    assert "REPLAYS recorded" in done.stdout
    assert "skill(change-shipping-rates)" in done.stdout
    assert "offering change-shipping-rates" in done.stderr
    assert re.search(r"Briefed with the skill change-shipping-rates, \d+ excerpt", done.stderr)
    assert "Origin: review" in git(project / ".nightdesk", "log")
    assert '"europe": 950' in (project / "shipping/rates.py").read_text()
    subprocess.run([sys.executable, "-m", "unittest", "tests.check_prices"], cwd=project, check=True)
    assert not home.exists()


def test_run_streams_the_reply_and_shows_control_characters_instead_of_obeying_them(workspace, tmp_path):
    with ScriptedModel([call("read_file", path="calc.py"), Say("It adds.\x1b]0;title\x07")]) as model:
        done = nightdesk(tmp_path, "-C", workspace, "run", "-", stdin="What is it?", env=model.env())
    assert done.stdout == "It adds.\\x1b]0;title\\x07\n"
    assert "● read_file calc.py" in done.stderr
    assert re.search(r"agent +2 ", nightdesk(tmp_path, "usage", "-C", workspace).stdout)


def test_doctor_names_what_is_missing(workspace, home):
    assert "three ways" in nightdesk(workspace, "doctor", status=1).stdout
    assert not home.exists()
    with ScriptedModel() as model:
        assert "the model answers" in nightdesk(workspace, "doctor", "--ping", env=model.env()).stdout


@pytest.mark.parametrize(
    ("config", "env", "cause"),
    [
        ("aproval = 'auto'", {}, "aproval"),
        ("model = ", {}, "line 1|end of document"),
        ("", {"NIGHTDESK_REVIEW_INTERVAL": "often"}, "NIGHTDESK_REVIEW_INTERVAL"),
    ],
)
def test_a_bad_setting_is_named(workspace, home, config, env, cause):
    home.mkdir()
    (home / "config.toml").write_text(config)
    done = nightdesk(workspace, "run", "Hi.", env=env, status=1)
    assert re.search(cause, done.stderr)
    assert "Traceback" not in done.stderr


def test_config_as_windows_saves_it_is_read_and_the_environment_outranks_it(workspace, home):
    home.mkdir()
    (home / "config.toml").write_bytes(b'\xef\xbb\xbfapproval = "Plan"\r\n\r\nmodel = "file"\r\n')
    env = {"NIGHTDESK_BASE_URL": "http://127.0.0.1:9/v1", "NIGHTDESK_MODEL": "variable"}
    assert re.search("variable at .* mode plan", nightdesk(workspace, "doctor", env=env).stdout)


def test_sessions_follow_a_moved_workspace_but_not_a_copy_or_a_successor(workspace, tmp_path):
    def sessions(folder):
        return len(json.loads(nightdesk(folder, "sessions", "list", "--json").stdout))

    with ScriptedModel() as model:
        nightdesk(workspace, "run", "Hi.", env=model.env())
        assert sessions(shutil.copytree(workspace, tmp_path / "copy")) == 0
        moved = workspace.rename(tmp_path / "moved")
        assert sessions(moved) == 1
    workspace.mkdir()
    assert (sessions(workspace), sessions(moved)) == (0, 1)


def test_subfolders_and_worktrees_share_the_workspace(workspace, tmp_path):
    (workspace / "sub").mkdir()
    git(workspace, "worktree", "add", "-q", tmp_path / "tree")
    for folder in (workspace / "sub", tmp_path / "tree"):
        assert str(workspace / ".nightdesk") in nightdesk(folder, "doctor", status=1).stdout


@pytest.mark.parametrize("command", ["skills list", "sessions search word", "usage"])
def test_commands_without_a_model_import_no_sdk(workspace, command):
    arguments = [sys.executable, "-X", "importtime", NIGHTDESK, *command.split()]
    imports = subprocess.run(arguments, cwd=workspace, capture_output=True, text=True, check=True).stderr
    assert not re.search(r"\| +(openai|anthropic|pygls|git|tree_sitter)$", imports, re.M)


@pytest.mark.parametrize("name", operations.OPERATIONS)
def test_every_operation_declares_its_parameters(name):
    assert hasattr(operations.load(name).params, "__struct_fields__")


def test_a_reader_that_leaves_early_is_not_taken_for_a_broken_model_stream(workspace):
    reading, writing = os.pipe()
    os.close(reading)
    with ScriptedModel() as model, open(writing, "wb") as pipe:
        arguments = {"cwd": workspace, "env": os.environ | model.env(), "stderr": subprocess.PIPE}
        done = subprocess.run([NIGHTDESK, "run", "Hi."], stdout=pipe, **arguments)
    assert (done.returncode, len(model.requests)) == (0, 1), done.stderr


def test_characters_that_the_output_cannot_encode_do_no_harm(workspace):
    with ScriptedModel([Say("a → b")]) as model:
        env = model.env() | {"PYTHONIOENCODING": "iso8859-1"}
        done = subprocess.run(
            [NIGHTDESK, "run", "Hi."], cwd=workspace, env=os.environ | env, capture_output=True
        )
        assert (done.returncode, done.stdout) == (0, b"a ? b\n")
        assert "? git" in nightdesk(workspace, "doctor", env=env).stdout


@pytest.mark.parametrize(
    ("typed", "kept"), [("rate = 10\nfee = 3\n", "rate = 10"), ("rate = 1\nfee = 4", "rate = 2")]
)
def test_an_edit_is_checked_against_what_an_earlier_process_read(workspace, typed, kept):
    (file := workspace / "rates.py").write_text("rate = 1\nfee = 3\n")
    edit = call("edit_file", path="rates.py", old="rate = 1", new="rate = 2")
    with ScriptedModel([call("read_file", path="./rates.py"), Say("Read."), edit]) as model:
        session = json.loads(nightdesk(workspace, "run", "Read.", "--json", env=model.env()).stdout)
        file.write_text(typed)
        nightdesk(workspace, "run", "Edit.", "--yes", "--session", session["sessionId"], env=model.env())
    assert file.read_text().splitlines() == [kept, typed.splitlines()[1]]


def test_a_retry_leaves_no_void_text_in_a_pipe_and_reasoning_is_shown_apart(workspace, model):
    model.script = [Say("Half of", cut=True), Say("The whole.", reasoning="Let me see.")]
    done = nightdesk(workspace, "run", "Hello.", env=model.env())
    assert done.stdout == "The whole.\n" and "Let me see." in done.stderr


def test_continue_takes_the_latest_session_of_this_folder(workspace, model):
    (workspace / "web").mkdir()
    sessions = [
        json.loads(nightdesk(folder, "run", "Hello.", "--json", *flags, env=model.env()).stdout)["sessionId"]
        for folder, flags in [
            (workspace, ["--approval", "plan"]),
            (workspace / "web", []),
            (workspace, ["--continue"]),
        ]
    ]
    assert sessions[2] == sessions[0] != sessions[1] and b"Mode: ask" not in model.requests[-1].raw
    nightdesk(workspace, "run", "Go on.", "--session", sessions[1], env=model.env())
    assert f"The workspace is now {workspace}, not {workspace / 'web'}" in model.requests[-1].last_user
