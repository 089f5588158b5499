"""Words the rule that "always" keeps for a command. Two lines are covered alike if they get the same words.

A rule is never a prefix, so there is nothing to stretch. A test runner or a build tool keeps its program and
options, and only what it works on may vary. Any other line is covered exactly.
"""

import re
import shlex
from pathlib import Path

from ...core.shell_syntax import Command, Word, parse
from ...guard.secrets.files import is_secret_file
from .read_only import is_literal

_LAUNCHER = (
    r"(?:(?:uv|poetry|pdm|pipenv|hatch) run |(?:bundle|pnpm|npm) exec |(?:npx|bunx|pnpm|yarn) )?"
    r"(?:[^\s']*/)?(?:(?:python[\d.]*|py) -m )?"
)
_SCRIPT = r"(?:npm|pnpm|yarn|bun) (?:run )?"
# To these, a word that is no path only picks tests by name. To others it may be a subcommand.
_TAKES_NAMES = r"(?:node|tsx)(?: --[\w=-]+)* --test|cargo (?:test|nextest run)|jest|vitest run|bun test"
_TESTS = re.compile(
    rf"{_LAUNCHER}(?:(?P<names>{_TAKES_NAMES})|pytest|unittest|vitest|mocha|ava|tap|jasmine|rspec|phpunit|pest"
    rf"|busted|bats|prove|ctest|{_SCRIPT}test(?::[\w:-]+)?"
    r"|(?:go|deno|dotnet|mix|swift|dart|flutter|zig|rails|playwright|(?:python[\d.]* )?manage\.py) test"
    r"|(?<=/)(?:run[_-]?)?tests?(?:\.sh|\.py)?)(?= |$)"
)
_BUILDS = re.compile(
    rf"{_LAUNCHER}(?:tsc|eslint|mypy|pyright|flake8|pylint|ruff check|rubocop|shellcheck|javac|node --check"
    r"|py_compile|go (?:build|vet)|deno (?:check|lint)|dotnet build|cmake --build)(?= |$)"
)
_HAS_TARGETS = re.compile(rf"(?:[^\s']*/)?(?:{_SCRIPT}|(?:make|ninja|just|rake|cargo|gradlew?|mvnw?|sbt) )")
_USUAL_TARGETS = ("test", "build", "check", "lint", "compile")
_PICKS_BY_NAME = re.compile(r"-k|-t|-run|-Dtest|--(?:grep|filter|tests|test-name-pattern|testNamePattern)")
_TAKES_NO_VALUE = re.compile(
    r"[^-].*|-[qvxs]+|--?[\w-]+=.*|--|-race|--(?:verbose|quiet|silent|coverage|runInBand|run|ci|release|lib"
    r"|strict|noEmit|no-header|no-cov|lf|ff)"
)
_TRIMS_OUTPUT = re.compile(r"\s*\|\s*(?:head|tail)(?: -n)?(?: -?\d+)?\s*\Z")
_ANY_TESTS = "with any tests in this workspace"


def exact_rule(line: str) -> str:
    return f"exactly: {line.strip(' ')}"


def covering_rules(line: str, root: Path) -> list[str]:
    """Every rule that covers a command line, the widest first, in the words that the user is shown."""
    script = parse(untrimmed := _TRIMS_OUTPUT.sub("", line))
    if not script or not script.commands or not all(map(is_literal, script.commands)):
        return [exact_rule(line)]
    *before, command = script.commands
    joint, folder = untrimmed[before[0].end : command.start].strip() if before else "", root
    if len(before) == 1 and script.operators == {"&&"} and joint == "&&" and _is_cd(before[0]):
        folder, joint = root / before[0].words[1].text, f"cd {shlex.quote(before[0].words[1].text)} && "
    elif before or script.operators:
        return [exact_rule(line)]
    return [*(joint + rule for rule in _general_rules(command.words, folder, root)), exact_rule(line)]


def _is_cd(command: Command) -> bool:
    return len(command.words) == 2 and command.words[0].text == "cd" and not command.words[1].globs


def _general_rules(words: list[Word], folder: Path, root: Path) -> list[str]:
    texts = [word.text for word in words]
    joined = shlex.join(texts)
    tests = _TESTS.match(joined)
    if not (tool := tests or _BUILDS.match(joined) or _HAS_TARGETS.match(joined)):
        return []
    start = len(tool[0].split())
    varying = _test_filters(texts, start) if tool.re is not _BUILDS else set()
    paths = {
        at
        for at in range(start, len(words))
        if tool.re is not _HAS_TARGETS
        and (at == start or _TAKES_NO_VALUE.fullmatch(texts[at - 1]))
        and _is_in_workspace(words[at], folder, root, or_name=bool(tests and tests["names"]))
    }
    if any(word.globs for at, word in enumerate(words) if at not in paths):
        return []
    fixed = [text for at, text in enumerate(texts) if at not in varying | paths]
    if fixed[-1] == "--":
        fixed.pop()
    if tool.re is _HAS_TARGETS:
        return _target_rules(fixed, start)
    if not tests:
        return [f"{shlex.join(fixed)} with any files in this workspace"]
    while len(texts) - 1 in paths:
        texts.pop()
    return [f"{shlex.join(kept)} {_ANY_TESTS}" for kept in (fixed, texts)]


def _target_rules(words: list[str], start: int) -> list[str]:
    """`make test` stands for `make build` too, but never for `make deploy`."""
    targets = [word for word in words[start:] if not re.fullmatch(r"-j\d*|-[qs]|--(quiet|silent)", word)]
    if not targets or not set(targets) <= set(_USUAL_TARGETS):
        return []
    *most, last = _USUAL_TARGETS
    return [f"{shlex.join(words[:start])} {', '.join(most)} or {last}"]


def _test_filters(texts: list[str], start: int) -> set[int]:
    """The places of options that pick tests by name, and of their values."""
    found: set[int] = set()
    for at in range(start, len(texts)):
        option, is_joined, value = texts[at].partition("=")
        value = value if is_joined else "".join(texts[at + 1 : at + 2])
        is_option = _PICKS_BY_NAME.fullmatch(option) and (option != "-t" or "unittest" not in texts)
        is_free = at == start or _TAKES_NO_VALUE.fullmatch(texts[at - 1])
        if is_option and is_free and re.fullmatch(r"[\w^*(][^/\\=]*", value):
            found |= {at} if is_joined else {at, at + 1}
    return found


def _is_in_workspace(word: Word, folder: Path, root: Path, *, or_name: bool) -> bool:
    """Whether it names a file or folder there, perhaps with a test, a line or a pattern after it."""
    name = re.sub(r"::.*|(:\d+)+$|/\.\.\.$", "", word.text)
    if word.globs:
        name = re.sub(r"(/\*\*)?/[\w.-]*\*[\w.-]*\.\w+$", "", name)
    if name[:1] in "-@" or is_secret_file(word.text) or re.search(r"[*?[]", name):
        return False
    try:
        path = (folder / name).resolve()
        exists = path.exists() or (folder / f"{'/'.join(name.split('.')[:2])}.py").exists()  # as a module
    except (OSError, ValueError, RuntimeError):
        return False
    is_name = or_name and bool(re.fullmatch(r"\w[\w./-]*", name))
    return (exists or is_name) and path.is_relative_to(root) and not is_secret_file(path)
