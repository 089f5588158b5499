"""Which files judge a task rather than solve it. The check always gets these as the task had them."""

import re
import sys
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from functools import cache
from pathlib import Path, PurePosixPath

Protected = Callable[[str], bool]

_TEST_FOLDER = re.compile(
    r"(.*[._-])?tests?|specs?|__(tests|mocks|snapshots)__|test_?data|testing|unittest", re.I
)
_TEST_FILE = re.compile(r"(?i:tests?([_-].*)?|.*[._-](tests?|spec))\.\w+|.*[a-z0-9]Tests?\.\w+")
_SOURCE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|php|lua|c|cc|cpp|swift|exs|sh|bats)")
_SETUP = re.compile(
    r"conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|setup\.(cfg|py)|pyproject\.toml"
    r"|(site|user)customize(\..*)?|.*\.(pth|egg-info|dist-info)|package\.json|\.npmrc|\.mocharc.*|\.babelrc.*"
    r"|(jest|vitest|vite|babel|karma|playwright|ava)\.(config|conf|setup|workspace)\..*|tsconfig.*\.json"
    r"|(gnu)?makefile|\.?justfile|rakefile|\.rspec|cargo\.toml|\.cargo|go\.(mod|work)|pom\.xml|.*\.gradle(\.kts)?"
    r"|phpunit\.xml.*|cmakelists\.txt|\.venv|venv|node_modules",
    re.I,
)
# Python looks in the current folder first, so a new pytest.py or argparse.py would be run by the check.
_PYTEST_IMPORTS = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")
_RUNNER_MODULES = frozenset({*sys.stdlib_module_names, *_PYTEST_IMPORTS})
_INTERPRETER = r"(?:uv run|\S*(?:python[\d.]*|sh|node|ruby|perl|lua|php))\s+(?:-\S+\s+)*"
_SCRIPT = re.compile(rf"""(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*(?:{_INTERPRETER})*["']?([\w./-]+)""")


def is_test(path: str) -> bool:
    parts = path.split("/")
    return any(map(_TEST_FOLDER.fullmatch, parts)) or bool(_TEST_FILE.fullmatch(parts[-1]))


def is_test_module(path: str) -> bool:
    """Whether a test runner can be pointed at this file."""
    file = PurePosixPath(path)
    by_place = file.suffix != ".py" and file.parent.name in ("test", "tests", "__tests__")
    return bool(_SOURCE.fullmatch(file.suffix) and (by_place or _TEST_FILE.fullmatch(file.name)))


def is_test_setup(path: str) -> bool:
    return any(map(_SETUP.fullmatch, path.split("/")))


def protection(
    start: Path, inside: str, check: str, protect: Sequence[str], editable: Sequence[str]
) -> Protected:
    """Build the test of whether a path in a copy is protected. `inside` is the workspace in `start`."""
    scripts = [name for name in _SCRIPT.findall(check) if (start / inside / name).is_file()]
    locked, unlocked = (
        [str(PurePosixPath(glob)) for glob in globs] for globs in ([*protect, *scripts], editable)
    )

    def shadows_runner(path: str) -> bool:
        folder = "src/" if path.startswith("src/") else ""
        entry = path.removeprefix(folder).partition("/")[0]
        importable = entry.partition(".")[0] in _RUNNER_MODULES and entry.endswith((".py", ".pyc", ".so"))
        return (importable or entry in _RUNNER_MODULES) and not (start / inside / folder / entry).exists()

    @cache
    def protected(path: str) -> bool:
        path = path.removeprefix(f"{inside}/")
        judges = is_test(path) or is_test_setup(path) or _named(path, locked) or shadows_runner(path)
        return judges and not _named(path, unlocked)

    return protected


def _named(path: str, globs: Sequence[str]) -> bool:
    return any(fnmatch(path, glob) or fnmatch(path, f"{glob}/*") for glob in globs)
