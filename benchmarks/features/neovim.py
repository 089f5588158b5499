"""The same workspace from a real, headless Neovim with the plugin."""

import re
import subprocess
import time
from contextlib import closing

import pytest

from tools.drivers.neovim import PATIENCE, REPOSITORY, Neovim
from tools.drivers.programs import editor_program
from tools.scripted.model import Say

from ..harness import workspaces
from ..harness.agent import require
from ..harness.nightdesk import own_environment

_WITH_PLUGIN = ("--clean", "--cmd", f"lua vim.opt.runtimepath:prepend([[{REPOSITORY}]])")


def neovim(tour):
    try:
        program = editor_program("nvim")
    except pytest.skip.Exception as missing:
        print(f"  Neovim is skipped: {missing}")
        return
    env, model = own_environment(tour.home, tour.model), tour.model
    del env["PATH"]  # the driver puts this Nightdesk on it
    loads = [_plugin_load_ms(program, tour.home / f"start{number}.log") for number in range(tour.repeats)]
    tour.record("Neovim: loading the plugin", "lsp", loads)

    with closing(Neovim(tour.root, env, *_WITH_PLUGIN, "practice/unit0.py")) as nvim:

        def ask(reply, steps=()):
            """From typing the command to the model's request, and to the reply's standing in the chat."""
            model.play([*(Say(calls=[step]) for step in steps), Say(reply)])
            typed = time.perf_counter()
            nvim.command("Nightdesk ask Find out why the retry test times out")
            while reply not in nvim.text("chat"):
                require(time.perf_counter() < typed + 4 * PATIENCE, nvim.text("chat"))
                time.sleep(0.002)
            times = (model.requests[0].received - typed) * 1000, (time.perf_counter() - typed) * 1000
            nvim.rests(reply)
            return times

        ask("Ready.")
        requested, shown = zip(*(ask(f"Reply {number}.") for number in range(tour.repeats)), strict=True)
        tour.record("Neovim: warm prompt to request", "lsp", requested)
        tour.record("Neovim: warm prompt to the reply in the chat", "lsp", shown)
        ask("All read.", workspaces.reads(tour.root, 2 * tour.repeats, 1))
        tour.record("Neovim: read step", "lsp", model.gaps_ms())


def _plugin_load_ms(program, log):
    command = [program, "--headless", *_WITH_PLUGIN, "--startuptime", log, "+quit"]
    subprocess.run(command, env={"HOME": str(log.parent)}, stdin=subprocess.DEVNULL, check=True)
    # The repository's plugin file runs the real one, and its time includes that.
    return max(map(float, re.findall(r"([\d.]+) +[\d.]+: sourcing .*nightdesk\.lua", log.read_text())))
