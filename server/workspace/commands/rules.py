"""What the user has allowed for good. The file is private, so a workspace cannot bring its own."""

import re
import shlex
from pathlib import Path

import msgspec

from ...core.errors import NightdeskError
from ...core.files import write_atomically
from ...core.places import Places
from ...core.shell_syntax import parse
from .read_only import is_literal

_VERSION = 1
_TEST_RUNNER = re.compile(r"(\S*/)?(uv run )?(python[\d.]* -m )?pytest( |$)|(npx )?(jest|vitest|rspec)( |$)")


class Stored(msgspec.Struct):
    version: int = _VERSION
    allow: dict[str, list[str]] = {}
    """By kind of approval."""


class Rules:
    def __init__(self, places: Places) -> None:
        self._places = places

    def allows(self, kind: str, rule: str) -> bool:
        try:
            return rule in self._read().allow.get(kind, [])
        except NightdeskError:
            return False

    def add(self, kind: str, rule: str) -> None:
        from filelock import FileLock

        with FileLock(self._places.create_private() / "approvals.lock", timeout=5):
            stored = self._read()
            stored.allow[kind] = sorted({*stored.allow.get(kind, []), rule})
            write_atomically(self._file(), msgspec.json.format(msgspec.json.encode(stored)) + b"\n")

    def _file(self) -> Path:
        return self._places.private / "approvals.json"

    def _read(self) -> Stored:
        try:
            fields = msgspec.json.decode(self._file().read_text(encoding="utf-8-sig"), type=dict)
            if fields.get("version") != _VERSION:
                raise NightdeskError(f"{self._file()} was written by another version of Nightdesk.")
            return msgspec.convert(fields, Stored)
        except FileNotFoundError:
            return Stored()
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise NightdeskError(f"{self._file()} cannot be read: {error}.") from error


def command_rule(line: str, root: Path) -> str:
    """The rule that covers a command line, in the words that the user is shown.

    A rule is a whole line and never a prefix, so there is nothing to stretch. The one freedom is which of
    the workspace's tests a test runner is given.
    """
    script = parse(line)
    if script and len(script.commands) == 1 and not script.operators and is_literal(script.commands[0]):
        words = script.commands[0].words
        texts = [word.text for word in words]
        if _TEST_RUNNER.match(shlex.join(texts)) and not any(word.globs for word in words):
            while len(texts) > 1 and _names_tests(texts[-1], root) and _takes_no_value(texts[-2]):
                texts.pop()
            if len(texts) < len(words):
                return f"{shlex.join(texts)} with any tests in this workspace"
    return f"exactly: {line.strip(' ')}"


def _names_tests(argument: str, root: Path) -> bool:
    try:
        path = (root / argument.partition("::")[0]).resolve(strict=True)
    except (OSError, ValueError, RuntimeError):
        return False
    return argument[:1] not in "-@" and argument != "pytest" and path.is_relative_to(root)


def _takes_no_value(argument: str) -> bool:
    """After `--basetemp`, a path is not a test but a folder to delete."""
    return bool(re.fullmatch(r"[^-].*|-[qvxs]+|--[\w-]+=.*", argument))
