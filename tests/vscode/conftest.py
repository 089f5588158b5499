import json
from pathlib import Path

import pytest

from tools.drivers.code_server import vscode
from tools.scripted.model import ScriptedModel
from tools.scripted.ollama import ScriptedOllama

CALCULATOR = "def add(a, b):\n    return a + b\n"


@pytest.fixture(scope="package")
def ollama():
    with ScriptedOllama(context_length=32_768) as server:
        yield server


@pytest.fixture(scope="package")
def running(tmp_path_factory, ollama):
    scratch, extensions = tmp_path_factory.mktemp("vscode"), [Path(__file__).with_name("model_extension")]
    ports = ollama.url.rpartition(":")[2]
    with (
        ScriptedModel() as model,
        vscode(scratch, model, extensions, NIGHTDESK_LOCAL_PORTS=ports) as workbench,
    ):
        (workbench.scratch / "home").mkdir()
        hub = json.dumps(str(workbench.scratch / "hub"))
        # The tests share a workspace, so what one rejects or undoes would start a review in the next.
        (workbench.scratch / "home/config.toml").write_text(f"feedback = false\nhub.repositories = [{hub}]\n")
        workbench.project("project", {"calc.py": CALCULATOR})
        yield workbench


@pytest.fixture
def code(window):
    """In the shared project, with a new session and no open file."""
    if window.root != window.scratch / "project":
        window.visit(window.scratch / "project")
    window.tidy()
    return window


@pytest.fixture
def window(running, request, tmp_path):
    """One VS Code for all the tests, since it is slow to start. It is as the last test left it."""
    failures = request.session.testsfailed
    yield running
    if request.session.testsfailed > failures:
        running.page.screenshot(path=tmp_path / "failure.png")
        running.root = None  # The next test reloads the window.
        if running.page.locator(".tab.dirty").count():
            running.command("File: Revert File")  # or a dialog would fail every later test
