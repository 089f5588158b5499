"""Seeing what a turn changed, and taking it back."""

import pytest

from tools.drivers.neovim import until
from tools.scripted.model import Say
from tools.scripted.scripts import call

LINES = "".join(f"line {number}\n" for number in range(1, 31))
EDITED = LINES.replace("line 3\n", "third\n").replace("line 25\n", "")
ENTRIES = """vim.tbl_map(function(entry)
  return ("%s:%d"):format(vim.fs.basename(vim.fn.bufname(entry.bufnr)), entry.lnum)
end, vim.fn.getqflist())"""


@pytest.fixture
def nvim(start, model, workspace):
    """After two turns: one created new.txt, and one changed long.txt in two places and added other.txt."""
    (workspace / "long.txt").write_text(LINES)
    model.script = [
        call("write_file", path="new.txt", content="New\n"),
        Say("Created."),
        call("read_file", path="long.txt"),
        call("write_file", path="long.txt", content=EDITED),
        call("write_file", path="other.txt", content="Other\n"),
        Say("Edited."),
    ]
    nvim = start("long.txt", env={"NIGHTDESK_APPROVAL": "edits", "NIGHTDESK_REVIEW_INTERVAL": "0"})
    for prompt, reply in [("Create one", "Created."), ("Edit two", "Edited.")]:
        nvim.command(f"Nightdesk ask {prompt}")
        nvim.rests(reply)
    return nvim


def test_hunks_and_files_are_listed_and_reverted_from_the_quickfix_list(nvim, workspace):
    assert "Changed 1 file, +1 -0" in nvim.text("chat") and "Changed 2 files, +2 -2" in nvim.text("chat")
    nvim.command("Nightdesk changes")
    assert [entry.partition(":")[0] for entry in nvim.wait(ENTRIES)] == ["long.txt", "long.txt", "other.txt"]
    nvim.command("Nightdesk revert")
    nvim.until(lambda: len(nvim.lua(ENTRIES)) == 2)
    assert (workspace / "long.txt").read_text() == LINES.replace("line 25\n", "")
    assert "line 3\n" in nvim.text("long.txt")

    nvim.command("Nightdesk changes session")
    nvim.until(lambda: "new.txt:1" in nvim.lua(ENTRIES))
    nvim.lua("vim.fn.search('new.txt')")
    nvim.command("Nightdesk revert file")
    nvim.until(lambda: "new.txt:1" not in nvim.lua(ENTRIES))
    assert not (workspace / "new.txt").exists()


def test_hunks_and_files_are_reverted_in_diff_mode(nvim, workspace):
    nvim.command("10 | Nightdesk diff")
    nvim.sees("third", "after/long.txt")
    assert nvim.lua("vim.wo.diff") and nvim.text("before/long.txt") == LINES.strip()
    nvim.keys("gr")
    nvim.told("did not change this line")
    nvim.keys("]cgr")
    nvim.sees("line 25", "after/long.txt")
    assert (workspace / "long.txt").read_text() == LINES.replace("line 3\n", "third\n")
    nvim.keys("gR")
    nvim.sees("Other", "after/other.txt")
    assert (workspace / "long.txt").read_text() == LINES
    nvim.keys("gR")
    nvim.wait("vim.fn.tabpagenr('$') == 1")
    assert not (workspace / "other.txt").exists()


def test_undo_keeps_typing_and_is_shown_on_resuming_and_redo_takes_it_back(nvim, workspace):
    nvim.keys("12GA mine<Esc>")
    nvim.command("Nightdesk undo")
    nvim.rests("✓ undo")
    assert nvim.text("long.txt") == LINES.replace("line 12", "line 12 mine").strip()
    assert (workspace / "long.txt").read_text() == LINES
    nvim.picks("Create one")
    nvim.command("Nightdesk sessions")
    nvim.until(lambda: "✓ undo" not in nvim.text("chat") and "Restored" in nvim.text("chat"))
    nvim.command("Nightdesk redo")
    nvim.rests("✓ redo")
    assert nvim.text("long.txt") == EDITED.replace("line 12", "line 12 mine").strip()
    assert (workspace / "other.txt").exists()


@pytest.mark.parametrize("command", ["undo", "revert file"])
def test_unsaved_typing_can_be_written_after_the_disk_was_restored_under_it(nvim, workspace, command):
    nvim.keys("12GA mine<Esc>")
    nvim.command(f"Nightdesk {command}")
    nvim.rests("✓ undo") if command == "undo" else nvim.told("Reverted")
    assert (workspace / "long.txt").read_text() == LINES
    assert nvim.lua("vim.api.nvim_get_option_value('autoread', { buf = vim.fn.bufnr('long.txt') })") is None
    nvim.command("sbuffer long.txt | write")
    until(lambda: (workspace / "long.txt").read_text() == LINES.replace("line 12", "line 12 mine"))


def test_undo_does_not_hide_what_another_program_wrote_under_unsaved_typing(nvim, workspace):
    nvim.keys("12GA mine<Esc>")
    nvim.wait("vim.bo.modified")
    (workspace / "long.txt").write_text(EDITED + "theirs\n")
    nvim.run("vim.api.nvim_create_autocmd('FileChangedShell', { command = 'let g:why = v:fcs_reason' })")
    nvim.command("Nightdesk undo")
    nvim.rests("✓ undo")
    assert (workspace / "long.txt").read_text() == LINES + "theirs\n"
    nvim.command("checktime")
    assert nvim.wait("vim.g.why") == "conflict"


@pytest.mark.parametrize("what", ["", "files", "conversation"])
def test_rewind_returns_to_before_a_message_which_goes_back_into_the_input(nvim, model, workspace, what):
    nvim.picks("Edit two")
    nvim.command(f"Nightdesk rewind {what}")
    nvim.sees("Edit two", "input")
    assert (workspace / "long.txt").read_text() == (EDITED if what == "conversation" else LINES)
    assert (workspace / "new.txt").exists()
    assert ("Edited." in nvim.text("chat")) == (what == "files")
    nvim.keys(" again<C-s>")
    nvim.rests("Done.")
    assert "Edit two again" in model.requests[-1].last_user
    assert (b"Edited." in model.requests[-1].raw) == (what == "files")
