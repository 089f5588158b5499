import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.frontends.lsp.lines import line_edit
from tools.scripted.model import Say
from tools.scripted.scripts import call

OTHER_SERVER = """
local namespace = vim.api.nvim_create_namespace("other")
local function serve()
  return {
    request = function(method, _, answer)
      local capabilities = { hoverProvider = true, definitionProvider = true, textDocumentSync = 1 }
      answer(nil, method == "initialize" and { capabilities = capabilities } or nil)
      return true, 1
    end,
    notify = function(method, params)
      if method == "textDocument/didChange" and params.contentChanges[1].text:find("oops") then
        vim.defer_fn(function()
          local found = { lnum = 1, col = 0, message = "oops is not defined", source = "other" }
          vim.diagnostic.set(namespace, vim.uri_to_bufnr(params.textDocument.uri), { found })
        end, 50)
      end
    end,
    is_closing = function() return false end,
    terminate = function() end,
  }
end
vim.lsp.start({ name = "other", cmd = serve })
"""
APPLY = """
local path, before, first, last, text = ...
vim.cmd("silent edit! ++fileformat=unix " .. vim.fn.fnameescape(path))
local params = { before = before, startLine = first, endLine = last, newText = text, save = true }
params.uri = vim.uri_from_bufnr(0)
return require("nightdesk.edits").apply(nil, params)
"""
DEFAULTS = "{ vim.fn.maparg('K', 'n') ~= '', vim.bo.tagfunc, vim.bo.omnifunc, vim.bo.formatexpr }"


def editing(path, old, new):
    return [call("read_file", path=path), call("edit_file", path=path, old=old, new=new)]


def test_an_edit_keeps_every_other_byte_and_is_one_undo_step(start, model, workspace):
    files = {
        "crlf.txt": "🙂 one\r\né two 🙂\r\nthree\r\n",
        "no-newline.txt": "one\ntwo",
        "crlf-no-newline.txt": "one\r\ntwo",
        "bom.txt": "\ufefftwo\nthree\n",
        "mixed.txt": "zero\r\none\rand\x0c a half\ntwo  \n",
    }
    for name, text in files.items():
        (workspace / name).write_bytes(text.encode())
    model.script = [step for name in files for step in editing(name, "two", "2 🎉")]
    nvim = start("-o", *files, env={"NIGHTDESK_APPROVAL": "edits", "NIGHTDESK_REVIEW_INTERVAL": "0"})
    nvim.command(r"autocmd BufWritePre * %s/e/FORMATTED/e")
    nvim.command("Nightdesk ask Go")
    nvim.rests("Done.")
    for name, text in files.items():
        assert (workspace / name).read_bytes() == text.replace("two", "2 🎉").encode()
        nvim.command(f"execute bufwinnr('^{name}$') 'wincmd w'")
        assert "2 🎉" in nvim.text(name) and not nvim.lua("vim.bo.modified")
        nvim.keys("u")
        assert "two" in nvim.text(name) and nvim.lua("vim.fn.undotree().seq_last") == 1


def test_any_edit_of_any_text_lands_byte_for_byte(start, workspace):
    nvim, file = start(), workspace / "any.txt"
    texts = st.text("ab\n\n\r\x0c🙂", max_size=12)

    @given(texts.filter(bool), texts)
    def check(before, after):
        file.write_bytes(before.encode())
        assert nvim.run(APPLY, str(file), before, *line_edit(before, after))
        assert file.read_bytes() == after.encode()

    check()


def test_unsaved_text_survives_even_if_typed_while_the_question_waits(start, model, workspace):
    calc = workspace / "calc.py"
    original = calc.read_text()
    model.script = [
        *editing("calc.py", "a + b", "b + a"),
        *editing("calc.py", "a + b", "b + a"),
        call("shell", command="cp calc.py seen.py"),
    ]
    nvim = start("calc.py")
    nvim.keys("O# mine<Esc>")
    nvim.command("Nightdesk ask Go")
    nvim.asked("Edit calc.py?")
    assert "# mine" in model.requests[1].results[0]
    nvim.keys("GA  # typed meanwhile<Esc>")
    nvim.command("Nightdesk allow")
    nvim.sees("✗ edit_file")
    assert "a + b  # typed meanwhile" in nvim.text("calc.py")

    nvim.allow("typed meanwhile")
    nvim.asked("cp calc.py")
    edited = "# mine\ndef add(a, b):\n    return b + a  # typed meanwhile"
    assert (nvim.text("calc.py"), calc.read_text()) == (edited, original)
    nvim.keys("u")
    assert nvim.text("calc.py") == edited.replace("b + a", "a + b")
    nvim.keys("<C-r>")
    nvim.command("Nightdesk allow")
    nvim.allow("Save")
    nvim.rests("Done.")
    assert (workspace / "seen.py").read_text() == edited + "\n"


@pytest.mark.parametrize("name", ["calc.py", "new.py"])
def test_a_clean_buffer_shows_what_a_command_wrote(start, model, name):
    model.script = [call("shell", command=f"echo rewritten > {name}")]
    nvim = start(name)
    nvim.command("Nightdesk ask Go")
    nvim.allow("echo")
    nvim.sees("rewritten", name)


def test_other_servers_keep_their_keys_and_their_findings_reach_the_agent(start, model):
    model.script = [Say("Hello."), *editing("calc.py", "a + b", "oops"), Say("Edited."), Say("Fixed.")]
    nvim = start("calc.py", env={"NIGHTDESK_APPROVAL": "edits"})
    untouched = nvim.lua(DEFAULTS)
    nvim.command("Nightdesk ask Hi")
    nvim.rests("Hello.")
    assert nvim.lua("#vim.lsp.get_clients({ bufnr = 0 })") == 1
    assert nvim.lua(DEFAULTS) == untouched
    nvim.run(OTHER_SERVER)
    assert nvim.wait(f"vim.bo.tagfunc ~= '' and {DEFAULTS}")[:2] == [True, "v:lua.vim.lsp.tagfunc"]

    nvim.command("Nightdesk edit Break it")
    nvim.rests("Edited.")
    assert "oops is not defined" in model.requests[-1].results[-1]
    nvim.command("1Nightdesk fix")
    nvim.told("no diagnostic")
    nvim.command("2Nightdesk fix")
    nvim.rests("Fixed.")
    assert "line 2: oops is not defined (other)" in model.requests[-1].last_user
    assert not [notice for notice in nvim.lua("notices") if "encoding" in notice]
