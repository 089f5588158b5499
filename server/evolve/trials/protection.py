"""Which files judge a task rather than solve it. The check always gets these as the task had them."""

import filecmp
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from stat import S_ISREG

Protected = Callable[[PurePosixPath], bool]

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
_NEVER_COPIED = (".git", "__pycache__", ".pytest_cache")


def is_test(path: PurePosixPath) -> bool:
    return any(map(_TEST_FOLDER.fullmatch, path.parts)) or bool(_TEST_FILE.fullmatch(path.name))


def is_test_module(path: PurePosixPath) -> bool:
    """One that a runner can be pointed at, unlike a fixture or a helper."""
    by_place = path.suffix != ".py" and path.parent.name in ("test", "tests", "__tests__")
    return bool(_SOURCE.fullmatch(path.suffix) and (by_place or _TEST_FILE.fullmatch(path.name)))


def is_test_setup(path: PurePosixPath) -> bool:
    return any(map(_SETUP.fullmatch, path.parts))


def protection(
    start: Path, inside: PurePosixPath, check: str, protect: Sequence[str], editable: Sequence[str]
) -> Protected:
    """For paths from the top of a copy. `start` is the task's own copy, and `inside` the workspace in it."""
    scripts = {name for name in _SCRIPT.findall(check) if (start / inside / name).is_file()}
    locked = [*protect, *scripts]

    def named(path: PurePosixPath, globs: Sequence[str]) -> bool:
        return any(fnmatch(str(p), str(inside / glob)) for glob in globs for p in (path, *path.parents))

    def shadows_runner(path: PurePosixPath) -> bool:
        return any(
            entry.parent in (inside, inside / "src")
            and entry.name.partition(".")[0] in _RUNNER_MODULES
            and entry.suffix in ("", ".py", ".pyc", ".so")
            and not (start / entry).exists()
            for entry in (path, *path.parents)
        )

    def protected(path: PurePosixPath) -> bool:
        own = path.relative_to(inside) if path.is_relative_to(inside) else path
        judges = is_test(own) or is_test_setup(own) or named(path, locked) or shadows_runner(path)
        return judges and not named(path, editable)

    return protected


def combine(tests: Path, code: Path, protected: Protected, target: Path) -> None:
    """Make `target` of the protected files of one folder and the other files of another."""
    target.mkdir(exist_ok=True)
    for source, wanted in ((tests, True), (code, False)):
        for path in walk(source):
            if protected(path) == wanted:
                copy_file(source / path, target, path)


def tampering(start: Path, work: Path, protected: Protected) -> list[str]:
    """The protected files that were changed or added."""
    files = (path for path in walk(work) if protected(path) and S_ISREG((work / path).lstat().st_mode))
    return [str(p) for p in files if not ((start / p).is_file() and filecmp.cmp(start / p, work / p))]


def walk(top: Path, folder: PurePosixPath = PurePosixPath()) -> Iterator[PurePosixPath]:  # noqa: B008
    """Files, links and empty folders. No link is followed."""
    with os.scandir(top / folder) as listing:
        entries = [entry for entry in listing if entry.name not in _NEVER_COPIED]
    if not entries and folder.name:
        yield folder
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from walk(top, folder / entry.name)
        elif entry.is_symlink() or entry.is_file():
            yield folder / entry.name


def copy_file(source: Path, target: Path, path: PurePosixPath) -> None:
    """Never over what is there, nor through a link, which could lead out of the copy."""
    destination = target / path
    above = [target / parent for parent in path.parents]
    if not (os.path.lexists(destination) or any(p.is_symlink() or p.is_file() for p in above)):
        destination.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir() and not source.is_symlink():
            destination.mkdir()
        else:
            shutil.copy2(source, destination, follow_symlinks=False)
