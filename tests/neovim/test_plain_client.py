"""Any LSP client will do: here is Neovim's own, without the plugin."""

from tools.scripted.model import Say
from tools.scripted.scripts import call

CLIENT = """
_G.questions = {}
vim.ui.select = function(actions, options, choose)
  table.insert(questions, options.prompt)
  vim.schedule(function() choose(actions[1], 1) end)
end
local id = vim.lsp.start({ name = "nightdesk", cmd = { "nightdesk", "lsp" }, root_dir = vim.fn.getcwd() })
_G.client = vim.lsp.get_client_by_id(id)
"""
ASK = """
client:exec_cmd({ command = "nightdesk.ask", arguments = { { prompt = ... } } }, {}, function(failure, result)
  _G.answer = failure or result
end)
"""


def test_ask_approve_and_search(start, model, workspace):
    (workspace / "note.txt").write_bytes("one\r\n🙂 two 🙂\r\n".encode())
    model.script = [
        call("read_file", path="note.txt"),
        call("edit_file", path="note.txt", old="two", new="2"),
        Say("It is a numeral now."),
    ]
    nvim = start("--clean", "note.txt", plugin=False)
    nvim.run(CLIENT)
    nvim.wait("client.initialized")
    nvim.run(ASK, "Spell the walrus count with digits")
    answer = nvim.wait("_G.answer")
    assert (answer["stop"], answer["text"]) == ("done", "It is a numeral now.")
    assert "Edit note.txt?" in nvim.lua("table.concat(questions) .. table.concat(notices)")
    assert nvim.text("note.txt") == "one\n🙂 2 🙂"
    nvim.command("write")
    nvim.until(lambda: (workspace / "note.txt").read_bytes() == "one\r\n🙂 2 🙂\r\n".encode())

    nvim.run("vim.lsp.buf.workspace_symbol('walrus')")
    nvim.wait("vim.fn.getqflist()")
    nvim.command("cfirst")
    assert "walrus" in nvim.lua("vim.api.nvim_get_current_line()")
    assert nvim.lua("vim.fn.exists(':Nightdesk')") == 0
