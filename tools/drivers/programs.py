"""The real editors, and what drives them."""

import os
import shutil
from pathlib import Path

import pytest

# Read on import: each test runs with the NIGHTDESK_ variables removed.
_NAMED = os.environ.get("NIGHTDESK_EDITORS")
_PROJECT = Path(__file__).parents[2] / ".tools" / "editors" / "bin"
_FOLDERS = [*([_NAMED] if _NAMED else []), str(_PROJECT), os.environ.get("PATH", "")]


def editor_program(name):
    """The path of `nvim`, `code-server`, `node` or `chromium`. Without it a test skips, or in CI fails."""
    if path := shutil.which(name, path=os.pathsep.join(_FOLDERS)):
        return Path(path).absolute()
    missing = f"{name} is not installed. `make editors` gets it."
    if os.environ.get("CI"):
        pytest.fail(missing, pytrace=False)
    pytest.skip(missing)
