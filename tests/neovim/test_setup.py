import re
import shutil
import subprocess

import pytest

from server.app.prompting import MOST_IMAGE_BYTES
from tools.drivers.commands import git
from tools.drivers.neovim import REPOSITORY

PLUGIN = REPOSITORY / "editors/neovim"
MANUAL = (REPOSITORY / "docs/neovim.md").read_text(encoding="utf-8")
LOADED = "vim.fn.matchstrlist(vim.tbl_keys(package.loaded), '^nightdesk.')"


def snippet(holding):
    (found,) = [code for code in re.findall(r"```\w+\n(.*?)```", MANUAL, re.DOTALL) if holding in code]
    return found


@pytest.fixture
def clone(tmp_path):
    """The repository as far as a plugin manager cares, at the place that the manual's snippets name."""
    folder = tmp_path / "user/src/nightdesk"
    for part in ("plugin", "editors/neovim"):
        shutil.copytree(REPOSITORY / part, folder / part)
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(folder, *step)
    return {"HOME": str(tmp_path / "user")}


def test_the_native_package_snippet_and_the_options_work(start, clone, tmp_path, workspace):
    subprocess.run(snippet("pack/"), shell=True, check=True, env=clone | {"PATH": "/usr/bin:/bin"})
    (tmp_path / "init.lua").write_text(snippet("position =") + snippet("<Plug>") + snippet("statusline"))
    nvim = start("-u", str(tmp_path / "init.lua"), env=clone, plugin=False)
    assert nvim.lua(LOADED) == []
    nvim.keys("\\nc")
    nvim.keys("Hello<C-s>")
    nvim.rests("Done.")
    assert "idle" in nvim.lua("vim.api.nvim_eval_statusline(vim.go.statusline, {}).str")
    assert "mode edits" in nvim.lua("vim.wo[vim.fn.win_getid(1)].winbar")
    nvim.command("help nightdesk-options")
    assert nvim.current() == "nightdesk.txt"
    nvim.command("checkhealth nightdesk")
    report = nvim.wait("vim.bo.filetype == 'checkhealth' and table.concat(vim.fn.getline(1, '$'), '\\n')")
    assert "OK git" in report


def test_the_lazy_spec_names_a_folder_whose_own_plugin_files_are_enough(start, clone):
    """What lazy.nvim does with a spec: add its folder to 'runtimepath', and source its plugin/ files."""
    nvim, spec = start("--clean", env=clone, plugin=False), snippet("{ dir")
    nvim.run(f"""
        local spec = {spec}
        local folder = vim.fs.normalize(spec.dir)
        vim.opt.runtimepath:append(folder)
        for _, file in ipairs(vim.fn.glob(folder .. "/plugin/**/*.lua", false, true)) do
          vim.cmd.source(file)
        end
    """)
    assert nvim.lua("vim.fn.getcompletion('Nightdesk se', 'cmdline')") == ["search", "sessions"]


def test_opening_a_file_starts_nothing_and_takes_no_key(start):
    keys = "vim.tbl_map(function(map) return map.lhs end, vim.api.nvim_get_keymap(''))"
    nvim, plain = start("calc.py"), start("--clean", plugin=False)
    assert {key for key in nvim.lua(keys) if not key.startswith("<Plug>(nightdesk-")} == set(plain.lua(keys))
    nvim.wait("package.loaded['nightdesk.config'] ~= nil")
    assert nvim.lua("{ #vim.lsp.get_clients(), require('nightdesk').status() }") == [0, ""]


def test_the_help_is_indexed_and_names_every_subcommand(start, tmp_path):
    nvim = start()
    nvim.run("vim.cmd.helptags(...)", str(shutil.copytree(PLUGIN / "doc", tmp_path / "doc")))
    tags = (PLUGIN / "doc/tags").read_text()
    assert tags == (tmp_path / "doc/tags").read_text()
    for name in nvim.lua("vim.fn.getcompletion('Nightdesk ', 'cmdline')"):
        assert f":Nightdesk-{name}\t" in tags and f"`{name}" in MANUAL


def test_mistakes_are_named(start, workspace):
    nvim = start("calc.py", env={"NIGHTDESK_PROVIDER": "", "NIGHTDESK_BASE_URL": "", "NIGHTDESK_API_KEY": ""})
    for options, message in [
        ({"widht": 3}, "widht is not an option"),
        ({"cmd": "nightdesk"}, "cmd must be a list"),
        ({"cmd": ["no-such-program"]}, "is not a program"),
        ({"cmd": ["git", "--no-such-option"]}, "The server did not start"),
    ]:
        nvim.run("vim.g.nightdesk = ...", options)
        nvim.command("Nightdesk usage")
        nvim.told(message)
    nvim.run("vim.g.nightdesk = nil")
    (workspace / "large.png").write_bytes(bytes(MOST_IMAGE_BYTES + 1))
    for line, message in [
        ("explain this", 'no subcommand "explain"'),
        ("trial", "Give the name of a skill"),
        ("trial a b", '"b" is not expected'),
        ("trial a --count many", "--count needs a number"),
        ("trial a --check 'make", "quote is not closed"),
        ("image calc.py", "is not a PNG"),
        ("image large.png", "is larger than"),
        ("undo", "No conversation is open"),
        ("mode reckless", "reckless"),
    ]:
        nvim.command(f"Nightdesk {line}")
        nvim.told(message)
    nvim.command("Nightdesk ask A long question")
    nvim.sees("A long question", "input")
    nvim.sees("ANTHROPIC_API_KEY")
    assert not (workspace / ".nightdesk").exists()
