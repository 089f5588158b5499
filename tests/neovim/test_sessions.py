"""What the chat shows of a conversation, while it runs and when it is resumed."""

import os
import signal

from tests.support.learning import write_skill
from tools.drivers.commands import git, nightdesk
from tools.scripted.model import Say
from tools.scripted.scripts import call

CHAT_WINDOW = "vim.fn.bufwinid('nightdesk://*/chat')"
WAITING = "echo $((6 * 7)); until [ -e go ]; do sleep 0.1; done"


def is_folded(nvim, words):
    line = next(number for number, text in enumerate(nvim.text("chat").splitlines(), 1) if words in text)
    return nvim.lua(f"vim.fn.win_execute({CHAT_WINDOW}, 'echon foldclosed({line})')") != "-1"


def test_the_briefing_is_folded_reasoning_is_not_and_a_guessed_price_says_about(start, model, workspace):
    write_skill(workspace / ".nightdesk/skills", "add-zone", "Ask the harbour.\n", "Add a shipping zone.")
    model.script = [Say("Added.", reasoning="The zone is new.\n```\nSo add it.")]
    nvim = start(env={"NIGHTDESK_MODEL": "gemini-of-our-own"})
    nvim.command("Nightdesk ask Add a shipping zone for the islands")
    nvim.rests("Added.")
    assert is_folded(nvim, "Ask the harbour.") and not is_folded(nvim, "┊ So add it.")
    assert "about $" in nvim.lua(f"vim.wo[{CHAT_WINDOW}].statusline")


def test_a_retry_after_steering_takes_away_only_the_void_text(start, model, workspace):
    model.script = [
        Say("A whole reply.", calls=[("shell", {"command": WAITING})]),
        Say("A false start", cut=True),
        Say("The second try."),
    ]
    nvim = start()
    nvim.run("""
        vim.api.nvim_create_autocmd("User", {
          pattern = "NightdeskEvent",
          callback = function(event) _G.steered = _G.steered or event.data.type == "steered" end,
        })
    """)
    nvim.command("Nightdesk ask Go")
    nvim.allow("echo")
    nvim.command("Nightdesk ask Be brief")
    nvim.wait("_G.steered")
    (workspace / "go").touch()
    nvim.rests("The second try.")
    assert "A whole reply." in nvim.text("chat") and "A false start" not in nvim.text("chat")


def test_stopping_keeps_what_a_command_printed(start, model):
    model.script = [call("shell", command=WAITING)]
    nvim = start()
    nvim.command("Nightdesk ask Go")
    nvim.allow("echo")
    nvim.sees("\n42\n")
    nvim.command("Nightdesk cancel")
    nvim.rests("Cancelled.")
    assert "\n42\n" in nvim.text("chat") and "(interrupted)" in nvim.text("chat")


def test_a_new_neovim_shows_a_turn_that_was_cut_short_and_goes_on_in_its_mode(start, model):
    model.script = [Say("Half a thought", stall=60), call("write_file", path="new.txt", content="")]
    first = start()
    first.command("Nightdesk mode plan")
    first.command("Nightdesk ask Think")
    first.sees("Half a thought")
    os.kill(first.lua("vim.api.nvim_get_proc_children(vim.fn.getpid())[1]"), signal.SIGKILL)

    nvim = start()
    nvim.picks("Think")
    nvim.command("Nightdesk sessions")
    nvim.sees("The turn was cut short.\n`go` Continue")
    nvim.wait(f"vim.wo[{CHAT_WINDOW}].winbar:find('mode plan')")
    nvim.command("Nightdesk go")
    nvim.rests("Done.")
    assert "Plan mode" in model.requests[-1].results[-1]


def test_the_mode_and_a_draft_stay_with_their_conversation(start, model):
    model.script = [Say("First."), Say("Second.")]
    nvim = start()
    nvim.command("Nightdesk ask One")
    nvim.rests("First.")
    nvim.command("Nightdesk chat")
    nvim.keys("A draft")
    nvim.command("Nightdesk new")
    assert nvim.text("input") == ""
    nvim.command("Nightdesk ask Two")
    nvim.rests("Second.")
    nvim.command("Nightdesk mode auto")
    nvim.told("mode is auto")
    nvim.picks("One")
    nvim.command("Nightdesk sessions")
    nvim.sees("A draft", "input")
    nvim.wait(f"vim.wo[{CHAT_WINDOW}].winbar:find('mode ask')")


def test_a_session_of_another_worktree_names_its_folder(start, model, workspace, tmp_path):
    git(workspace, "worktree", "add", "-q", str(tmp_path / "side"))
    nightdesk(tmp_path / "side", "run", "Over there", env=model.env())
    nvim = start()
    nvim.picks("Over there")
    nvim.command("Nightdesk sessions")
    nvim.sees(f"It ran in {tmp_path / 'side'}")
    assert nvim.lua("offered")[0].endswith("side)")


def test_a_search_lands_on_the_match_in_a_transcript_that_is_open_and_has_grown(start, model):
    model.script = [Say("A walrus."), Say("A narwhal.\n\nAnd more.")]
    nvim = start()
    for word in ("walrus", "narwhal"):
        nvim.command("Nightdesk ask Name an animal")
        nvim.rests(f"A {word}.")
        nvim.command(f"Nightdesk search {word}")
        nvim.wait(f"vim.fn.getqflist({{ title = 1 }}).title:find('{word}')")
        nvim.keys("<CR>")
        assert word in nvim.lua("vim.api.nvim_get_current_line()")
