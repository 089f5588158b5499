"""The same workspace from real VS Code (code-server in Chromium) with the extension."""

import time

import pytest
from playwright.sync_api import expect

from tools.drivers import code_server
from tools.drivers.workbench import PATIENCE
from tools.scripted.model import Say

from ..harness import workspaces
from ..harness.agent import require
from ..harness.nightdesk import own_environment


def vscode(tour):
    env = own_environment(tour.home, tour.model, approval="edits")
    del env["PATH"], env["HOME"]  # the launcher sets its own
    try:
        with code_server.vscode(tour.home / "vscode", tour.model, **env) as code:
            code.visit(tour.root)
            _measure(tour, code)
    except pytest.skip.Exception as missing:
        print(f"  VS Code is skipped: {missing}")


def _measure(tour, code):
    _ask(code, "Ready.")
    prompts = [_ask(code, f"Reply {number}.") for number in range(tour.repeats)]
    tour.record("VS Code: warm prompt to request", "lsp", prompts)

    _find(code)
    tour.record(
        "VS Code: Ctrl+T to the session in the list", "lsp", [_find(code) for _ in range(tour.repeats)]
    )

    code.open(path := "practice/unit0.py")
    _ask(code, "Read.", workspaces.reads(tour.root, 1))
    changes = [{"old": f"REVISION = {n}", "new": f"REVISION = {n + 1}"} for n in range(tour.repeats)]
    _ask(code, "Edited.", [("edit_file", {"path": path} | change) for change in changes])
    require(f"REVISION = {tour.repeats}" in (tour.root / path).read_text(), "The edits were not saved.")
    tour.record("VS Code: edit step, open file", "lsp", tour.model.gaps_ms())


def _ask(code, reply, steps=()):
    """From Enter to the model's request."""
    code.model.play([*(Say(calls=[step]) for step in steps), Say(reply)])
    code.message.fill("Find out why the retry test times out")
    pressed = time.perf_counter()
    code.keys.press("Enter")
    code.replied(reply)
    return (code.model.requests[0].received - pressed) * 1000


def _find(code):
    """From typing a word to its session's standing in the list."""
    hit = code.option("Nightdesk session")
    code.status.focus()
    code.keys.press("Control+t")
    expect(code.box).to_have_value("#")
    expect(hit).to_be_hidden()
    typed = time.perf_counter()
    code.keys.insert_text("tamarillo")
    while not hit.is_visible():  # Playwright's own waits look too seldom
        require(time.perf_counter() < typed + PATIENCE, "Ctrl+T found no session.")
    elapsed = (time.perf_counter() - typed) * 1000
    code.keys.press("Escape")
    return elapsed
