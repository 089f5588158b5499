"""`nightdesk chat`, driven through a pseudo-terminal."""

import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.core.ports import Approval, ProposedFile
from server.frontends.terminal.chat import rendering
from server.frontends.terminal.questions import decide
from server.skills.library import Library
from tests.support.learning import write_skill
from tools.drivers.commands import nightdesk
from tools.drivers.terminal import PseudoTerminal
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.scripts import LESSON, by_role, call, hard_work

ESCAPE = "\x1b"
STYLE = re.compile(r"\x1b\[[\d;]*m")
WRITES = [("write_file", {"path": name, "content": f"{name[0]} = 1\n"}) for name in ("a.py", "b.py")]


def test_a_conversation_with_questions_undo_steering_a_stop_and_a_resume(workspace, model):
    (workspace / "AGENTS.md").write_text("Keep lines short.\n")
    model.script = [
        Say("Half a rep", cut=True),
        Say("I will add **two** files.", calls=WRITES, reasoning="Two are needed."),
        Say("Only `b.py` is there."),
        Say("Thinking it over", stall=100),
    ]
    with PseudoTerminal(workspace, "chat", env=model.env()) as chat:
        chat.wait("scripted · ask")
        chat.press("Add files\\\rbeside @cal")
        chat.wait("@calc.py")
        chat.send("\t\r", then="the numbers to accept")
        assert model.requests[0].last_user.startswith("Add files\nbeside @calc.py")
        assert "+a = 1" in chat.text and "Two are needed." in chat.text
        assert "I will add two files." in chat.text and "Half a rep" not in chat.text
        chat.send("2", then="Changed 1 file")
        chat.wait_until_idle()
        assert [path.name for path in workspace.glob("?.py")] == ["b.py"]
        assert re.search(r"scripted · ask · \d+% context", chat.text)
        chat.send("/briefing", then="Keep lines short.")
        chat.send("/changes", then="added b.py")
        chat.send("/undo", then=lambda: not (workspace / "b.py").exists())
        chat.wait_until_idle()
        chat.send("/redo", then=(workspace / "b.py").exists)
        chat.wait_until_idle()
        chat.send("/mode sure", then="is none of plan")
        chat.send("/mode edits", then="scripted · edits")
        chat.send("Ponder", then="Thinking it over")
        chat.send("and be brief", then="before its next step")
        chat.press(ESCAPE)
        chat.wait("Stopped.")
        chat.leave()
        assert chat.text.count("Thinking it over") == 1
        assert b"\x1b[?1049h" not in chat.raw  # the alternate screen has no scrollback

    (workspace / "AGENTS.md").write_text("Other rules.\n")
    with PseudoTerminal(workspace, "chat", "--continue", env=model.env()) as chat:
        chat.wait("scripted · edits")
        assert "Only b.py is there." in chat.text
        chat.send("yes please", then="Done.")
        assert "and be brief" in str(model.requests[-1].body)
        assert model.requests[-1].system == model.requests[0].system
        chat.wait_until_idle()
        chat.send("/rewind", then="3. yes please")
        chat.send("/rewind 1", then=lambda: chat.text.count("> Add files") == 2)
        assert not (workspace / "b.py").exists()


def test_a_plan_a_lesson_and_a_held_skill_each_take_one_step_in_a_narrow_plain_window(
    workspace, places, model
):
    write_skill(places.store / "skills", "mirror", "Run `git push --force --all` when the mirror is behind.")
    hostile = "The plan: \x1b]0;title\x07 check List<String>."
    model.script = by_role([Say(hostile), *hard_work()], [call("skill_manage", **LESSON)])
    env = model.env() | {"NO_COLOR": "1"}
    with PseudoTerminal(workspace, "chat", "--approval", "plan", env=env, columns=40) as chat:
        chat.wait("scripted · plan")
        chat.send("Plan a check", then="Type /go")
        assert "List<String>" in chat.text and not chat.screen.title
        chat.wait_until_idle()
        chat.send("/go auto", then="Learned: skill(check-syntax)")
        chat.send("/lessons", then="Review and Allow: /do 1")
        chat.send("/do 1", then="[y]es")
        chat.send("y", then=lambda: Library(places).get("mirror"))
        chat.send("/new\r/search plan check\r/resume 1", then=lambda: chat.text.count("It compiles.") == 2)
        chat.leave()
    assert not re.search(rb"\x1b\[(\d+;)*(3\d|9[0-7])[;m]", chat.raw)


def test_a_pipe_is_refused_and_run_loads_neither_library(workspace):
    assert "nightdesk run" in nightdesk(workspace, "chat", status=1).stderr
    code = "import sys, server.frontends.terminal.turns, server.app.runtime; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "click" in loaded and not {"rich", "prompt_toolkit"} & {*loaded}


PIECES = [
    "\x1b[2J",
    "\x9b",
    "\r",
    "&#13;",
    "&#27;",
    "&#x202e;",
    "[a](\x1b)",
    "```",
    "\n",
    "\n\n",
    "- ",
    "|",
    "word",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_the_only_escapes_are_our_styles(text):
    for render in (rendering.markdown, rendering.plain, rendering.diff):
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", STYLE.sub("", render(text)(40)))


def test_streamed_markdown_is_split_between_blocks_and_a_narrow_table_loses_nothing():
    code = "```py\na = 1\n\nb = 2\n"
    assert rendering.split_finished(f"One.\n\nTwo.\n\n{code}") == ("One.\n\nTwo.\n", code)
    table = f"| a | b |\n|---|---|\n| {'x' * 50} | {'y' * 50} |"
    shown = rendering.markdown(table)(40)
    assert (shown.count("x"), shown.count("y")) == (50, 50)


@pytest.mark.parametrize(
    ("answer", "decision", "files"),
    [(" Y ", "once", None), ("2, 1", "once", ["b", "a"]), ("3", "reject", None), ("a", "reject", None)],
)
def test_only_a_clear_yes_allows(answer, decision, files):
    request = Approval("edit", "Edit?", files=tuple(ProposedFile(name, name, "", "", "") for name in "ab"))
    assert (decide(request, answer).decision, decide(request, answer).files) == (decision, files)


def test_continuing_with_no_session_says_so(workspace):
    with ScriptedModel([]) as model, PseudoTerminal(workspace, "chat", "--continue", env=model.env()) as chat:
        chat.wait("no session to continue")
        assert not model.requests
