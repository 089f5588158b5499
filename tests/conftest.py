import os
import sys

import pytest
from hypothesis import settings

from server.context.log import SessionLog
from server.core.places import Places
from tests.support.files import Desk
from tools.drivers.commands import git
from tools.scripted.model import ScriptedModel

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home folder, with no keys and no git identity. Gives Nightdesk's own home inside it."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(
            ("NIGHTDESK_", "ANTHROPIC_", "OPENAI_", "GIT_", "XDG_", "CLAUDE_", "CODEX_", "PI_", "HERMES_")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    # As if activated: the sandbox hides /tmp and the home folder, except for what is on PATH.
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    monkeypatch.setenv("NIGHTDESK_HOME", str(folder / "nightdesk"))
    monkeypatch.setenv("NIGHTDESK_LOCAL_PORTS", "0")  # so that no test touches a port that it did not open
    return folder / "nightdesk"


@pytest.fixture
def workspace(tmp_path):
    """A git checkout with one commit."""
    root = tmp_path / "project"
    root.mkdir()
    (root / "calc.py").write_text("def add(a, b):\n    return a + b\n")
    git(root, "init", "-q", "-b", "main")
    git(root, "add", ".")
    git(root, "commit", "-qm", "Start")
    return root


@pytest.fixture
def places(workspace):
    return Places(workspace)


@pytest.fixture
async def log(places):
    log = SessionLog(places)
    yield log
    await log.close()


@pytest.fixture
async def desk(places):
    desk = Desk(places)
    yield desk
    await desk.files.close()


@pytest.fixture
def file(workspace):
    path = workspace / "f.py"
    path.write_text("one = 1\ntwo = 2\nthree = 3\nfour = 4\n")
    return path


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model
