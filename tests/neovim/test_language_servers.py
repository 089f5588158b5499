"""The agent uses the user's other language servers: the real ones for TypeScript and Python."""

from typing import NamedTuple

import pytest

from tools.drivers.programs import editor_program
from tools.scripted.model import Say
from tools.scripted.scripts import call

ENABLE = """
local node, program, filetype = ...
local cmd = { node, program, "--stdio" }
vim.lsp.config("real", { cmd = cmd, filetypes = { filetype }, root_markers = { ".git" } })
vim.lsp.enable("real")
"""
UTF8_SERVER = """
local function range(first, last)
  return { start = { line = 0, character = first }, ["end"] = { line = 0, character = last } }
end
local results = {
  initialize = { capabilities = { positionEncoding = "utf-8", renameProvider = true } },
  ["textDocument/rename"] = { changes = {
    [vim.uri_from_bufnr(0)] = { { range = range(8, 11), newText = "new" } },
    [vim.uri_from_fname(vim.fn.getcwd() .. "/closed.txt")] = { { range = range(7, 10), newText = "new" } },
  } },
}
vim.lsp.start({ name = "bytes", cmd = function()
  return {
    request = function(method, params, answer)
      _G.asked_at = params and params.position or _G.asked_at
      answer(nil, results[method])
      return true, 1
    end,
    notify = function() end,
    is_closing = function() return false end,
    terminate = function() end,
  }
end })
"""
ANSWERS_AT_ONCE = """
local params = { edited = { vim.api.nvim_buf_get_name(0) }, settle = ... }
local asking = coroutine.create(require("nightdesk.language.errors").list)
assert(coroutine.resume(asking, vim.fn.getcwd(), params))
return coroutine.status(asking) == "dead"
"""
LOADED = "vim.tbl_map(function(b) return vim.fs.basename(b.name) end, vim.fn.getbufinfo({ bufloaded = 1 }))"


class Language(NamedTuple):
    program: str
    filetype: str
    suffix: str
    definition: str
    user: str
    old_error: str
    parameters: tuple[str, str]


TYPESCRIPT = Language(
    "typescript-language-server",
    "typescript",
    "ts",
    "/* 🙂 */ export function total(a: number) {\n  return a;\n}\n",
    'import { total } from "./prices";\nexport const both = ["🙂", total(1)];\n',
    "export const old: string = 1;\n",
    ("a: number", "a: number, b: number"),
)
PYTHON = Language(
    "pyright-langserver",
    "python",
    "py",
    "def total(a: int):\n    return a\n",
    'from prices import total\n\nboth = ["🙂", total(1)]\n',
    "old: str = 1\n",
    ("a: int", "a: int, b: int"),
)


@pytest.fixture
def serving(start, workspace):
    """Writes a definition and four files that use it, and starts a Neovim that has none of them open."""

    def serving(language, **env):
        files = {f"user{number}.{language.suffix}": language.user for number in range(4)}
        files[f"user0.{language.suffix}"] += language.old_error
        files[f"prices.{language.suffix}"] = language.definition
        for name, text in (files | {"tsconfig.json": "{}"}).items():
            (workspace / name).write_text(text, encoding="utf-8")
        nvim = start(env=env)
        nvim.run(ENABLE, *(str(editor_program(n)) for n in ("node", language.program)), language.filetype)
        return nvim, files

    return serving


@pytest.mark.parametrize("language", [TYPESCRIPT, PYTHON], ids=lambda language: language.filetype)
def test_one_call_renames_in_five_files_and_an_edit_tells_of_errors_in_closed_ones(
    serving, model, workspace, language
):
    nvim, files = serving(language)
    prices, (old, new) = f"prices.{language.suffix}", language.parameters
    model.script = [
        call("symbol", action="rename", path=prices, name="total", new_name="amount"),
        Say("Renamed."),
        call("read_file", path=prices),
        call("edit_file", path=prices, old=old, new=new),
        Say("Edited."),
    ]
    nvim.command("Nightdesk ask Rename it")
    nvim.allow("Edit 5 files")
    nvim.rests("Renamed.")
    for name, text in files.items():
        assert (workspace / name).read_text(encoding="utf-8") == text.replace("total", "amount")
    assert "errors" not in model.requests[-1].results[-1]

    nvim.command("Nightdesk ask Add a parameter")
    nvim.allow(f"Edit {prices}?")
    nvim.rests("Edited.")
    heard = model.requests[-1].results[-1]
    assert [heard.count(f"user{number}.{language.suffix}:") for number in range(4)] == [1, 1, 1, 1], heard
    assert "assignable" not in heard
    assert not set(nvim.lua(LOADED)) & set(files)


def test_references_definition_type_and_the_move_of_a_file(serving, model, workspace):
    nvim, _ = serving(TYPESCRIPT, NIGHTDESK_APPROVAL="edits")
    actions = ("references", "definition", "type")
    model.script = [
        Say(
            calls=[("symbol", {"action": action, "path": "user1.ts", "name": "total"}) for action in actions]
        ),
        call("symbol", action="references", path="calc.py", name="add"),
        call("symbol", action="rename", path="prices.ts", new_name="costs.ts"),
    ]
    nvim.command("Nightdesk ask Look")
    nvim.rests("Done.")
    references, definition, kind, unserved, _ = model.requests[-1].results
    assert "user3.ts:2:" in references and definition.startswith("prices.ts:1:")
    assert "total(a: number): number" in kind and "No language server" in unserved
    assert '"./costs"' in (workspace / "user2.ts").read_text(encoding="utf-8")
    assert (workspace / "costs.ts").exists() and not (workspace / "prices.ts").exists()


def test_a_server_that_counts_bytes_is_understood_in_open_and_closed_files(start, model, workspace):
    (workspace / "open.txt").write_text("🙂 é old\n", encoding="utf-8")
    (workspace / "closed.txt").write_text("日本 old 🙂\n", encoding="utf-8")
    model.script = [call("symbol", action="rename", path="open.txt", name="old", new_name="new")]
    nvim = start("open.txt", env={"NIGHTDESK_APPROVAL": "edits"})
    nvim.run(UTF8_SERVER)
    nvim.command("Nightdesk ask Rename it")
    nvim.rests("Done.")
    assert nvim.lua("asked_at") == {"line": 0, "character": 8}
    assert nvim.text("open.txt") == "🙂 é new"
    assert (workspace / "closed.txt").read_text(encoding="utf-8") == "日本 new 🙂\n"


def test_nothing_waits_without_a_server_that_reports(start):
    nvim = start("calc.py")
    assert nvim.run(ANSWERS_AT_ONCE, False) and nvim.run(ANSWERS_AT_ONCE, True)
    nvim.run(UTF8_SERVER)
    nvim.wait("#vim.lsp.get_clients({ bufnr = 0 }) == 1")
    assert nvim.run(ANSWERS_AT_ONCE, False) and nvim.run(ANSWERS_AT_ONCE, True)


def test_a_hidden_buffer_minds_no_swap_file_and_stays_if_the_user_opens_it(serving, start, model, workspace):
    nvim, _ = serving(PYTHON)
    for each in (start(), nvim):
        each.run("vim.o.swapfile = true")
        each.run("vim.cmd.edit(...)", "calc.py" if each is nvim else "prices.py")
    model.script = [
        call("read_file", path="prices.py"),
        call("edit_file", path="prices.py", old="a\n", new="1\n"),
    ]
    model.script += [call("shell", command="touch ran")]
    nvim.command("Nightdesk ask Go")
    nvim.allow("Edit prices.py?")
    nvim.asked("touch ran")
    assert "return 1" in (workspace / "prices.py").read_text()
    assert {"user1.py", "user2.py"} <= set(nvim.lua(LOADED))
    nvim.command("edit user1.py | edit calc.py")
    nvim.command("Nightdesk allow")
    nvim.rests("Done.")
    assert [name for name in nvim.lua(LOADED) if name.endswith(".py")] == ["calc.py", "user1.py"]
