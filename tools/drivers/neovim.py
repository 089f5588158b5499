"""A real headless Neovim, driven over its own RPC channel: keys go in as typed, and Lua looks."""

import os
import re
import subprocess
import time
from pathlib import Path

import msgspec

from tools.drivers.commands import NIGHTDESK
from tools.drivers.programs import editor_program

REPOSITORY = Path(__file__).parents[2]
PATIENCE = 45
_PAST_THE_READING_PAUSE = 0.35

_RECORD_NOTICES = """
_G.notices = {}
vim.notify = function(message) table.insert(notices, message) end
"""
_BUFFER_TEXT = """
local suffix = ...
local wins = vim.api.nvim_tabpage_list_wins(0)
local bufs = vim.list_extend(vim.tbl_map(vim.api.nvim_win_get_buf, wins), vim.api.nvim_list_bufs())
for _, buf in ipairs(bufs) do
  if vim.endswith(vim.api.nvim_buf_get_name(buf), "/" .. suffix) then
    return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\\n")
  end
end
return ""
"""
_PICK = """
local words = ...
vim.ui.select = function(items, options, choose)
  _G.offered = vim.tbl_map(options.format_item, items)
  choose(vim.iter(items):find(function(item) return options.format_item(item):find(words, 1, true) end))
end
"""


def until(check, describe=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (result := check()):
        assert time.monotonic() < deadline, f"Waited in vain.\n{describe()}"
        time.sleep(0.03)
    return result


class Neovim:
    def __init__(self, folder, env, *arguments):
        path = os.pathsep.join([str(Path(NIGHTDESK).parent), os.environ["PATH"]])
        screen = "set columns=160 lines=50 noswapfile"
        self._process = subprocess.Popen(
            [editor_program("nvim"), "--embed", "--headless", "-i", "NONE", "--cmd", screen, *arguments],
            cwd=folder,
            env=os.environ | {"PATH": path} | env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.wait("vim.v.vim_did_enter == 1")
        self.run(_RECORD_NOTICES)

    def close(self):
        try:
            messages, notices = self.lua("{ vim.fn.execute('messages'), notices }")
        finally:
            self._process.communicate(msgspec.msgpack.encode([2, "nvim_command", ["qall!"]]), PATIENCE)
        assert not [notice for notice in notices if "LSP[" in notice]
        assert not re.search(r"\bE\d+:|stack traceback|LSP\[", messages), messages

    def call(self, method, *arguments):
        self._process.stdin.write(msgspec.msgpack.encode([0, 1, method, arguments]))
        received = b""
        while chunk := self._process.stdout.read(1 << 20):
            received += chunk
            try:
                _, _, error, result = msgspec.msgpack.decode(received)
            except msgspec.DecodeError:  # not whole yet
                continue
            assert not error, error[1]
            return result
        raise AssertionError("Neovim ended.")

    def run(self, code, *arguments):
        return self.call("nvim_exec_lua", code, arguments)

    def lua(self, expression, *arguments):
        return self.run(f"return {expression}", *arguments)

    def keys(self, keys):
        self.call("nvim_input", keys)

    def command(self, line):
        self.keys(f"<C-\\><C-n>:{line.replace('<', '<lt>')}<CR>")

    def text(self, name):
        return self.run(_BUFFER_TEXT, name)

    def current(self):
        return self.lua("vim.fs.basename(vim.api.nvim_buf_get_name(0))")

    def state(self):
        return self.lua("require('nightdesk').status()")

    def until(self, check):
        def describe():
            return f"{self.text('chat')}\n{self.text('list')}\n{self.lua('_G.notices')}"

        return until(check, describe)

    def wait(self, expression):
        """Gives the value, once it is there and not empty."""
        return self.until(lambda: self.lua(expression))

    def sees(self, words, name="chat"):
        self.until(lambda: words in self.text(name))

    def told(self, words):
        self.until(lambda: any(words in notice for notice in self.lua("notices")))

    def asked(self, words):
        """Wait for a question, and for as long as it takes to read one."""
        self.until(lambda: self.state() == "waiting" and words in self.text("chat").rpartition("\n? ")[2])
        time.sleep(_PAST_THE_READING_PAUSE)

    def allow(self, words):
        self.asked(words)
        self.command("Nightdesk allow")

    def picks(self, words):
        """From now on, choose the first item with these words from any list that is offered."""
        self.run(_PICK, words)

    def rests(self, words):
        self.sees(words)
        self.until(lambda: self.state() == "idle")
