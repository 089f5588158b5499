from contextlib import ExitStack

import pytest

from tools.drivers.neovim import REPOSITORY, Neovim
from tools.scripted.model import ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel() as served:
        yield served


@pytest.fixture
def start(workspace, model):
    """Starts Neovim in the workspace, by default with the plugin and no configuration."""
    with ExitStack() as stack:

        def start(*arguments, env=None, plugin=True):
            install = ["--clean", "--cmd", f"lua vim.opt.runtimepath:prepend([[{REPOSITORY}]])"]
            nvim = Neovim(workspace, model.env() | (env or {}), *(install if plugin else []), *arguments)
            stack.callback(nvim.close)
            return nvim

        yield start
